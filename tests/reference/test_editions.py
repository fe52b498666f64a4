import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from workscope_reference.cache import official_archive
from workscope_reference.edition import SCHEMAS, Edition, load_edition, official_installed
from workscope_reference.errors import ReferenceDataError
from workscope_reference.guide import activity_guide
from workscope_reference.soc import infer_crosswalk, minor_code
from workscope_reference.weights import activity_weights, weigh_tasks


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKSCOPE_CACHE", str(tmp_path / "cache"))


def test_the_guide_names_every_activity_briefly_and_distinctly():
    guide = activity_guide()
    assert guide.height == guide["name"].n_unique() == guide["description"].n_unique() == 332
    assert guide["iwa_id"].is_sorted()
    for iwa_id, name, description, gwa_id, _ in guide.rows():
        assert re.fullmatch(re.escape(gwa_id) + r"\.I\d\d", iwa_id)
        assert 2 <= len(name.split()) <= 5 < len(description.split()) <= 16


def test_the_guide_has_onets_ids(shared):
    onet = pl.read_csv(shared / "reference/db_29_1_text/IWA Reference.txt", separator="\t", quote_char=None)
    assert activity_guide()["iwa_id"].to_list() == onet["IWA ID"].to_list()


def test_the_bundled_edition_is_whole_and_says_what_it_lacks():
    edition = load_edition()
    assert edition.name == "bundled"
    assert {table: dict(getattr(edition, table).schema) for table in SCHEMAS} == SCHEMAS
    assert edition.activities.rows() == activity_guide().drop("description").rows()
    assert set(edition.weights["soc_code"]) == set(edition.occupations["soc_code"])
    assert set(edition.weights["iwa_id"]) == set(edition.activities["iwa_id"])
    assert edition.occupations["minor_title"].null_count() == 0
    assert 0.97 < edition.occupations["employment"].sum() / edition.total_employment < 1
    for words in ("education", "task text", "counter and telephone", "workscope reference install"):
        assert words in edition.caveats[0]


def test_a_saved_edition_loads_unchanged(tmp_path):
    edition = load_edition("bundled")
    edition.save(tmp_path / "snapshot")
    loaded = Edition.load(tmp_path / "snapshot")
    assert (loaded.caveats, loaded.sources) == (edition.caveats, edition.sources)
    assert loaded.total_employment == edition.total_employment
    for table in SCHEMAS:
        assert_frame_equal(getattr(loaded, table), getattr(edition, table))


def test_an_absent_or_damaged_official_edition_names_the_command():
    assert not official_installed()
    with pytest.raises(ReferenceDataError, match=r"not installed.*workscope reference install"):
        load_edition("official")
    official_archive().parent.mkdir(parents=True)
    official_archive().write_bytes(b"PK cut off")
    with pytest.raises(ReferenceDataError, match=r"damaged.*workscope reference install"):
        load_edition()
    with pytest.raises(ReferenceDataError, match="Choose auto, bundled or official"):
        load_edition("offical")


def test_weights_follow_the_recipe():
    tasks = pl.DataFrame(
        [
            ("a.00", "A", "x", 3.0, 50.0, False),  # 2^3 x 0.5 = 4
            ("a.00", "A", "x", 4.0, 100.0, True),  # 16, physical
            ("a.00", "A", "y", None, None, False),  # Unrated beside rated tasks: 0
            ("a.01", "A", "x", None, None, None),  # Nothing in a.01 is rated: 1
        ],
        schema=["onet_code", "soc_code", "iwa_id", "importance", "relevance", "physical"],
        orient="row",
    )
    assert activity_weights(weigh_tasks(tasks)).rows() == [("A", "x", 21.0, 5.0), ("A", "y", 0.0, 0.0)]


def test_codes_fall_into_their_groups_and_combinations():
    minor = pl.select(minor_code(pl.lit(pl.Series(["15-1252", "15-2011", "31-1120", "51-5112"])))).to_series()
    assert minor.to_list() == ["15-1200", "15-2000", "31-1100", "51-5100"]
    crosswalk = infer_crosswalk(["21-1011.00", "21-1012.00", "45-3031.00"], ["21-1012", "21-1018", "21-1019"])
    assert crosswalk["soc_code"].to_list() == ["21-1018", "21-1012", "45-3031"]
