from datetime import date

import pytest

from support.intake import chat, column, graph_item, lines, take, take_content, texts, write
from workscope.conversations.forgetting import (
    conversations_to_forget,
    forget_conversations,
    inbox_files_holding_forgotten,
)
from workscope.conversations.ledger import stored_rejections
from workscope.conversations.people import read_people, store_people
from workscope.conversations.population import study_population
from workscope.errors import UserError
from workscope.study.folder import StudyFolder


def exclusions(study, **settings):
    changes = {f"population.{name}": value for name, value in settings.items()}
    return study_population(study.with_settings(changes, save=False))["exclusion"].to_list()


def test_selection_by_date_and_field(study):
    assert exclusions(study, max_per_user=1, include={"country": "Peru"}) == []
    times = ["2025-01-31T23:59:59Z", "2025-02-01", "2025-02-28T23:59:59Z", "2025-03-01", None]
    countries = ["Peru", "peru", "Chile", None, "Peru"]
    take_content(study, lines(*(chat("q", timestamp=t, country=c) for t, c in zip(times, countries, strict=True))))
    assert exclusions(study) == [None] * 5
    by_date = exclusions(study, since=date(2025, 2, 1), until=date(2025, 2, 28))
    assert by_date == ["before 2025-02-01", None, None, "after 2025-02-28", "no date"]
    assert [reason is None for reason in exclusions(study, include={"Country": "PERU"})] == [1, 1, 0, 0, 1]
    assert [reason is None for reason in exclusions(study, exclude={"country": ["Chile"]})] == [1, 1, 0, 1, 1]
    with pytest.raises(UserError, match=r"contry.*country"):
        exclusions(study, include={"contry": "Peru"})


def test_the_cap_per_user_is_seeded_keyless_and_stable(study, tmp_path):
    first = lines(*(chat(f"q{n}", user_id="heavy" if n < 20 else None) for n in range(25)))
    other = StudyFolder.open(tmp_path / "other", create=True)
    for each in (study, other):
        take_content(each, first)
    chosen = exclusions(study, max_per_user=3)
    assert (chosen[:20].count(None), chosen[20:]) == (3, [None] * 5)
    assert exclusions(other, max_per_user=3) == chosen
    assert exclusions(other.with_settings({"seed": 1}), max_per_user=3) != chosen
    take_content(study, lines(*(chat(f"new {n}", user_id="heavy") for n in range(40))))
    assert exclusions(study, max_per_user=3) == chosen + ["over the cap per user"] * 40


def test_templates_collapse_and_greetings_do_not(study):
    template = "You write prompts for an image generator. " * 4
    prompts = [
        template + "A cat",
        template.upper() + "A dog",
        "Translate invoice 17, please",
        "translate invoice 4 please",
    ]
    take_content(study, lines(*map(chat, prompts), chat("hi", "Hello", "Fix my tap"), chat("hi", "Hello", "A poem")))
    kept = [reason is None for reason in exclusions(study, max_per_template=1)]
    assert (sum(kept[:2]), sum(kept[2:4]), kept[4:]) == (1, 1, [True, True])


def test_people_join_earlier_conversations_by_id_or_address(study, tmp_path):
    users = [{"user_id": "007"}, {"user_id": "BO@example.org"}, {"user_id": "x", "email": "bo@example.org"}]
    take_content(study, lines(*(chat("q", **user) for user in users), chat("q", user_id="7", department="Own")))
    table = (
        "Employee ID;E-Mail;Full Name;Department;Title\n007;al@example.org;Al Ng;Legal;Clerk\n8;bo@example.org;Bo;IT;\n"
    )
    store_people(study, write(tmp_path / "people.csv", table))
    assert study_population(study).select("^slice:.*$").to_dict(as_series=False) == {
        "slice:department": ["Legal", "IT", "IT", "Own"],
        "slice:job_title": ["Clerk", None, None, None],
    }
    assert "example" not in read_people(study).write_csv()
    with pytest.raises(UserError, match="rows 2 and 3"):
        store_people(study, write(tmp_path / "people.csv", "user,team\na,x\na,y\n"))


def test_the_forgotten_do_not_come_back(study, tmp_path):
    people = write(tmp_path / "people.csv", "user_id,email,team\nu1,al@example.org,A\nu2,bo@example.org,B\n")
    store_people(study, people)
    held = write(study.inbox / "a", lines(chat("one", user_id="u1"), chat("two", id="c", user_id="u2"), chat("three")))
    write(study.inbox / "b", lines(chat("stays", user_id="u2")))
    take(study)
    request = (["c", column(study, "conversation_id")[2]], ["AL@example.org"])
    assert conversations_to_forget(study, *request).height == 3
    forget_conversations(study, *request)
    store_people(study, people)
    assert read_people(study)["slice:team"].to_list() == ["B", "B"]
    assert inbox_files_holding_forgotten(study) == [held]
    back = [chat("new", user_id="u1"), chat("two", "grown", id="c", user_id="u2"), chat("three", "grown")]
    take_content(study, lines(*back))
    assert texts(study) == [["stays"]]
    assert stored_rejections(study)["reason"].to_list() == ["it was forgotten on request"] * 3


def test_a_forgotten_users_graph_replies_are_not_kept(study):
    forget_conversations(study, [], ["u1"])
    items = [graph_item("s", 2, "aiResponse", "Dear Al"), graph_item("s", 1, "userPrompt", "Write")]
    record = take_content(study, {"value": items})
    assert texts(study) == []
    assert (record.taken, record.added, record.rejected) == (0, 0, 2)
