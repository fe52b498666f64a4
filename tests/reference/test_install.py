import io
import shutil
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from support.commands import workscope
from workscope.cli.reference import offer_install_once
from workscope_reference import download, sources
from workscope_reference.cache import downloads_folder, official_archive
from workscope_reference.edition import EDUCATION_LEVELS, SCHEMAS, load_edition, official_installed
from workscope_reference.errors import ReferenceDataError
from workscope_reference.install import install_official
from workscope_reference.official import build_official

BLS_FILES = ["oesm23nat.zip", "occupation.xlsx", "nem-onet-to-soc-crosswalk.xlsx", "soc_structure_2018.xlsx"]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(f"db_29_1_text/{name}", content)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def onet_files(shared):
    return {path.name: path.read_bytes() for path in (shared / "reference/db_29_1_text").iterdir()}


@pytest.fixture(scope="module")
def files(shared, onet_files):
    found = {path.name: path.read_bytes() for path in (shared / "reference").rglob("*.*")}
    return {**found, "db_29_1_text.zip": zipped(onet_files)}


@pytest.fixture(scope="module")
def readings(files):
    return {source: source.read(files[source.name], downloaded=True) for source in sources.SOURCES}


@pytest.fixture(scope="module")
def complete(readings):
    return build_official(readings)


@pytest.fixture(autouse=True)
def mirror(files, tmp_path, monkeypatch):
    """A loopback server that every download goes to. `faults` maps a name to a status, other bytes, or a mishap."""
    state = SimpleNamespace(faults={}, requests=[], agents=set(), finished=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            state.requests.append(name)
            state.agents.add(self.headers["User-Agent"])
            answer = state.faults.get(name, files[name])
            if answer == "silence":
                state.finished.wait()
            elif isinstance(answer, int):
                self.send_error(answer)
            else:
                body = files[name] if answer == "cut off" else answer
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body[:100] if answer == "cut off" else body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("WORKSCOPE_REFERENCE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("WORKSCOPE_CACHE", str(tmp_path / "cache"))
        yield state
        state.finished.set()
        server.shutdown()


def assert_same_tables(edition, expected):
    for table in SCHEMAS:
        assert_frame_equal(getattr(edition, table), getattr(expected, table))


def test_installing_from_a_folder_contacts_no_one(shared, mirror, complete):
    result = workscope("reference", "install", "--from", shared / "reference")
    assert result.returncode == 0, result.stderr
    assert "785 occupations" in result.stdout and "May 2023" in result.stdout
    assert mirror.requests == []
    edition = load_edition()
    assert (edition.name, edition.caveats) == ("official", ())
    assert_same_tables(edition, complete)


def test_the_complete_edition_has_the_publishers_figures(complete):
    assert {table: dict(getattr(complete, table).schema) for table in SCHEMAS} == SCHEMAS
    assert (complete.occupations.height, complete.weights.height) == (785, 13_698)
    assert (complete.occupations["employment"].sum(), complete.total_employment) == (149_809_020, 151_853_870)
    assert set(complete.occupations["education"]) == set(EDUCATION_LEVELS)
    by_code = complete.occupations.rows_by_key("soc_code", named=True, unique=True)
    assert by_code["15-1252"]["minor_title"] == "Computer Occupations"
    assert by_code["45-3031"]["employment"] is None
    assert by_code["27-2011"]["mean_wage"] is None  # Actors have only an hourly wage.
    assert complete.published_metrics.filter(pl.col("share") > 0.0005)["side"].value_counts(sort=True).rows() == [
        ("user", 127),
        ("ai", 87),
    ]


def test_refused_downloads_leave_a_partial_edition_that_files_fetched_by_hand_complete(mirror, files, complete):
    mirror.faults = dict.fromkeys(BLS_FILES, 403)
    result = workscope("reference", "install")
    assert result.returncode == 3
    for words in ("https://www.bls.gov/oes/special-requests/oesm23nat.zip", "--contact", str(downloads_folder())):
        assert words in result.stderr
    partial = load_edition()
    assert_frame_equal(partial.weights, complete.weights)
    assert partial.occupations["education"].null_count() == 785
    assert "May 2025" in partial.caveats[0] and "no typical education" in partial.caveats[0]
    assert any("May 2025" in line for line in partial.sources)

    for name in BLS_FILES[1:]:
        (downloads_folder() / name).write_bytes(files[name])
    mirror.faults, mirror.requests = {}, []
    assert workscope("reference", "install", "--contact", "me@example.org").returncode == 0
    assert mirror.requests == ["oesm23nat.zip"]
    assert "workscope (me@example.org)" in mirror.agents
    assert_same_tables(load_edition(), complete)


def test_bad_downloads_are_not_kept(mirror, files):
    mirror.faults = {
        "db_29_1_text.zip": "cut off",
        "occupation.xlsx": b"<!DOCTYPE html><p>Access denied",
        "physical_tasks.csv": files["physical_tasks.csv"].replace(b"False", b"True", 1),
    }
    installation = install_official()
    problems = {source.name: problem for source, problem in installation.problems.items()}
    assert problems.keys() == mirror.faults.keys()
    assert "web page" in problems["occupation.xlsx"] and "checksum" in problems["physical_tasks.csv"]
    assert not {path.name for path in downloads_folder().iterdir()} & problems.keys()
    assert_frame_equal(installation.edition.weights, load_edition("bundled").weights)
    assert "weighs all tasks equally" in installation.edition.caveats[0]


def test_a_silent_server_is_waited_for_once_and_nothing_is_installed(mirror, files, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.5)
    mirror.faults = dict.fromkeys(files, "silence")
    result = workscope("reference", "install")
    assert result.returncode == 2 and "https://www.onetcenter.org/" in result.stderr
    assert len(mirror.requests) <= 1
    assert not official_installed()


def test_a_refused_or_interrupted_install_leaves_the_last_edition(shared, tmp_path, monkeypatch):
    install_official(shared / "reference/occupation.xlsx")
    before = official_archive().read_bytes()
    (tmp_path / "occupation.xlsx").write_text("Not a workbook")
    (tmp_path / "empty").mkdir()
    for place, words in (("occupation.xlsx", "not an Excel"), ("empty", "has none of"), ("absent", "does not exist")):
        result = workscope("reference", "install", "--from", tmp_path / place)
        assert result.returncode == 2 and words in result.stderr

    def fail(frame, path):
        raise OSError("The disk is full")

    monkeypatch.setattr(pl.DataFrame, "write_parquet", fail)
    with pytest.raises(OSError, match="disk is full"):
        install_official(shared / "reference/oesm23nat.zip")
    assert official_archive().read_bytes() == before


@pytest.mark.parametrize(
    ("place", "credit", "total"),
    [("newer/oesm24nat.zip", "May 2024", 154_187_380), ("newer/national_M2025_dl.xlsx", "May 2025", 155_495_730)],
)
def test_another_year_of_wages_replaces_the_one_installed(shared, place, credit, total):
    install_official(shared / "reference/oesm23nat.zip")
    install_official(shared / "other-releases" / place)
    edition = install_official(shared / "reference/soc_structure_2018.xlsx").edition
    assert edition.total_employment == total
    assert any(credit in line for line in edition.sources)


def test_older_workbooks_give_the_same_weights(shared, readings, complete):
    older = {
        source: source.read((shared / "other-releases/older" / source.name).read_bytes())
        for source in (sources.EDUCATION, sources.CROSSWALK)
    }
    edition = build_official({**readings, **older})
    assert_frame_equal(edition.weights, complete.weights)
    assert (edition.occupations["education"] == complete.occupations["education"]).mean() > 0.98
    assert any("2022" in line for line in edition.sources)


def test_frequency_rows_in_task_ratings_change_nothing(onet_files, readings):
    lines = onet_files["Task Ratings.txt"].replace(b"n/a\tn/a\tn/a\r", b"N\t08/2023\tIncumbent\r").splitlines(True)
    frequencies = [
        line.replace(b"\tRT\tn/a", b"\tFT\t%d" % category)
        for line in lines
        if b"\tRT\t" in line
        for category in range(1, 8)
    ]
    assert len(frequencies) > 100_000
    reading = sources.ONET.read(
        zipped({**onet_files, "Task Ratings.txt": b"".join([lines[0], *frequencies, *lines[1:]])})
    )
    assert_frame_equal(reading.tables["tasks"], readings[sources.ONET].tables["tasks"])


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("Read Me.txt", lambda text: text.replace(b"29.1", b"30.3"), "it is O.NET 30.3"),
        ("IWA Reference.txt", lambda text: text.replace(b".I01", b".a"), "not the 332"),
        ("Task Ratings.txt", lambda text: b"".join(text.splitlines(True)[:20_000]), "lacks many IM ratings"),
        ("Task Ratings.txt", lambda text: text.replace(b"4.52", b"4,52"), "'4,52' is not a number"),
        ("Tasks to DWAs.txt", lambda text: text.replace(b"DWA ID", b"DWA"), "DWAs.txt, it lacks .* 'DWA ID'"),
    ],
)
def test_an_unusable_onet_database_is_refused(onet_files, name, change, words):
    with pytest.raises(ReferenceDataError, match=words):
        sources.ONET.read(zipped({**onet_files, name: change(onet_files[name])}))


def test_tasks_without_a_flag_are_counted_in_a_caveat(readings):
    flags = readings[sources.PHYSICAL_TASKS]
    fewer = type(flags)({"physical": flags.tables["physical"].filter(~pl.col("task_id").is_in([8823, 8824]))})
    assert build_official({**readings, sources.PHYSICAL_TASKS: fewer}).caveats[0].startswith("2 tasks have no")


def test_the_first_releases_files_are_not_mistaken_for_the_current(shared, tmp_path):
    shutil.copy(shared / "other-releases/working-with-ai-v1.0/soc_metrics.csv", tmp_path)
    with pytest.raises(ReferenceDataError, match="another release"):
        install_official(tmp_path / "soc_metrics.csv")


@pytest.mark.parametrize(("terminal", "answer", "questions"), [(False, True, 0), (True, False, 1), (True, True, 1)])
def test_the_install_is_offered_once_and_only_on_a_terminal(terminal, answer, questions, mirror, files, monkeypatch):
    asked = []
    mirror.faults = dict.fromkeys(files, 503)
    for stream in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, stream, type("Stream", (io.StringIO,), {"isatty": lambda self: terminal})())
    monkeypatch.setattr("typer.confirm", lambda question, **options: asked.append(question) or answer)
    offer_install_once()
    offer_install_once()
    assert len(asked) == questions
    assert len(mirror.requests) == (len(sources.SOURCES) if terminal and answer else 0)
