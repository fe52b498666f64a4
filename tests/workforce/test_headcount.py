import polars as pl
import pytest

from support.evidence import conversation, evidence_of
from workscope.analysis.workforce import workforce_table
from workscope.conversations.redaction import Redactor
from workscope.errors import UserError
from workscope.study.table_files import write_table_file
from workscope.workforce.headcount import read_headcount
from workscope_reference.edition import load_edition


@pytest.fixture
def read(tmp_path):
    def read(text, name="heads.csv"):
        if text:
            (tmp_path / name).write_text(text, encoding="utf-8")
        return read_headcount(tmp_path / name, load_edition("bundled").occupations, Redactor([]))

    return read


def test_titles_are_matched_by_name_spelling_and_meaning(read):
    titles = ["Sr. Software Engineer II", "Head of Sales", "Actuary", "Acountant", "Rechtsanwalt", "Zzyzx Qwerty"]
    jobs = read("Job Title,Employees\n" + "".join(f"{title},1\n" for title in titles))
    assert jobs["soc_code"].to_list() == ["15-1252", "11-2022", "15-2011", "13-2011", "23-1011", None]
    assert jobs["matched_by"].to_list() == ["name", "name", "name", "spelling", "meaning", "unmatched"]


def test_a_code_beats_a_title_in_any_of_its_usual_forms(read):
    jobs = read("title,SOC,heads\nNurse,15-1252.00,1\nA,151253,1\nB,13-1023,1\n,55-3016,1\n")
    assert jobs["soc_code"].to_list() == ["15-1252", "15-1253", "13-1020", None]
    assert jobs["job_title"][-1] == "55-3016"


def test_the_exported_matches_can_be_corrected_and_passed_back(read, tmp_path):
    jobs = read("department,job title,headcount\nIT,Developer,4\nIT,Nurse,2\n")
    write_table_file(jobs.with_columns(pl.col("soc_code").replace("29-1141", "15-1232")).lazy(), tmp_path / "jobs.xlsx")
    assert read(None, "jobs.xlsx").select("job_title", "soc_code", "headcount").rows() == [
        ("Developer", "15-1252", 4),
        ("Nurse", "15-1232", 2),
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,200", "3"], [1200, 3]),
        (["1.200", "2,5"], [1200, 2.5]),
        (["1.200", "2.5"], [1.2, 2.5]),
        (["1 200", "0"], [1200, 0]),
    ],
)
def test_numbers_are_read_in_the_column_s_own_style(read, cells, expected):
    assert read(f"title;fte\nNurse;{cells[0]}\nLawyer;{cells[1]}\n")["headcount"].to_list() == expected


def test_a_roster_counts_its_rows(read):
    assert read("employee id,title\n1,Nurse\n2,Nurse\n3,Lawyer\n")["headcount"].to_list() == [2, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title,heads\nNurse,1.200\n", "row 2: the headcount '1.200'"),
        ("title,heads\nNurse,3\nLawyer,\n", "row 3: the headcount ''"),
        ("soc,heads\nNov-21,3\n", "turned it into a date"),
        ("title,Mitarbeiter\nNurse,30\n", "Rename it to headcount"),
        ("department,heads\nIT,3\n", "job_title or a soc_code"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_adoption_is_judged_against_the_published_scores():
    # Published: programmers 0.4 and movers 0.1, so 60 active users are due as 48 to IT and 12 to the depot.
    jobs = pl.DataFrame(
        {
            "department": ["IT", "Depot", "Depot", "Canteen"],
            "soc_code": ["15-0001", "53-0001", None, "27-0001"],
            "headcount": [100.0, 75.0, 25.0, 10.0],
        }
    )
    users = [conversation({"code": 3}, {"code": 3}, user_number=user) for user in [*range(60), *range(20)]]
    evidence = evidence_of(users)
    evidence.conversations.insert_column(0, pl.Series("department", ["it "] * 20 + ["DEPOT"] * 40 + ["it "] * 20))
    rows = {row["department"]: row for row in workforce_table(jobs, evidence, evidence.overall).to_dicts()}
    figures = ("score", "matched_share", "users_per_head", "conversations_per_user", "expected_users")
    assert [rows["IT"][name] for name in figures] == pytest.approx([0.75, 1, 0.2, 2, 48])
    assert [rows["Depot"][name] for name in figures] == pytest.approx([0, 0.75, 0.4, 1, 12])
    assert [rows[name]["adoption"] for name in ("IT", "Depot", "Canteen")] == ["lags", "leads", None]
    assert "No conversation names this department" in rows["Canteen"]["note"]


def test_subtotals_are_not_people(read):
    rows = ["A,Nurse,10", "A Total,,10", "Total Rewards,Lawyer,2", "Total Rewards,Subtotal,2", "Total for B,,2"]
    assert read("department,title,heads\n" + "\n".join(rows) + "\n")["headcount"].to_list() == [10, 2]
