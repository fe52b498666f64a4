import polars as pl
import pytest

from support.annotated import EDIT, PROGRAM, answers_of, write_csv
from workscope.errors import UserError
from workscope.study.table_files import write_table_file
from workscope.validation.annotators import Annotators, add_answers, remove_annotator
from workscope.validation.label_files import read_label_files
from workscope.validation.ratings import as_label_file
from workscope.validation.store import read_part
from workscope_reference.edition import load_edition

ROWS = pl.DataFrame({"conversation_id": ["a", "b", "-c"], "content_hash": ""})
ACTIVITIES = load_edition("bundled").activities
MATCHES, COMPLETED = "conversation_id annotator kind side iwa_id scope", "conversation_id annotator kind completed"


def read(*paths, stored=(), **options):
    return read_label_files(paths, ROWS, ACTIVITIES, Annotators(answers_of(*stored)), **options)


def test_files_of_each_shape_become_one_answer_per_conversation_and_annotator(tmp_path):
    title = ACTIVITIES.filter(iwa_id=PROGRAM)["title"].item()
    matches = write_csv(
        tmp_path / "m.csv",
        MATCHES,
        ["a", "Ana", "human", "user", EDIT.lower(), "Moderate"],
        ["a", "ana", "Human", "User goal", title, ""],
        ["a", "Ana", "human", "ai", "NA", "NA"],
    )
    completed = write_csv(tmp_path / "c.csv", COMPLETED, ["a", "ANA", "human", "FALSE"], ["b", "Ana", "human", ""])
    labels = read(matches, completed)
    expected = {"conversation_id": "a", "annotator": "Ana", "user": {EDIT: 3, PROGRAM: None}, "ai": {}}
    assert labels.answers.equals(answers_of(expected | {"completion": "not_full"}))
    assert labels.blank_rows == 1


def test_every_row_at_fault_is_named(tmp_path):
    faults = {
        "the study has no conversation 'z'": ["z", "ana", "human", "user", EDIT, 3],
        "'4.A.9' is not an activity": ["a", "ana", "human", "user", "4.A.9", 3],
        "scope is '7'": ["a", "ana", "human", "user", PROGRAM, 7],
        "side is blank": ["a", "ana", "human", "", EDIT, 3],
        "kind is blank": ["a", "ben", "", "user", EDIT, 3],
        "'bot' is already an annotator of kind model": ["a", "Bot", "human", "user", EDIT, 3],
        "the report uses 'labeller'": ["a", "labeller", "model", "user", EDIT, 3],
        "the annotator needs a name": ["a", "", "human", "user", EDIT, 3],
        f"this annotator has already given {EDIT} another scope": ["a", "ana", "human", "user", EDIT, 4],
        "this annotator gives side user of this conversation both": ["a", "ana", "human", "user", "", ""],
        "there is a scope but no activity": ["b", "ana", "human", "user", "", 2],
    }
    path = write_csv(tmp_path / "m.csv", MATCHES, ["a", "ana", "human", "user", EDIT, 3], *faults.values())
    with pytest.raises(UserError, match="11 rows are at fault, so nothing was stored") as raised:
        read(path, stored=[{"conversation_id": "a", "annotator": "bot", "kind": "model"}])
    for row, fault in enumerate(faults, start=3):
        assert f"m.csv, row {row}: {fault}" in str(raised.value)


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("conversation_id annotator completed", [["a", "ana", "true"]], "has no column kind"),
        ("conversation_id annotator kind verdict", [["a", "ana", "human", "good"]], "no column of labels"),
        (
            "conversation_id annotator kind side task use",
            [["a", "ana", "human", "ai", EDIT, "work"]],
            "none named iwa_id",
        ),
        (COMPLETED, [], "no labels in"),
        (COMPLETED, [["a", "ana", "human", "maybe"]], "row 2: completed is 'maybe'; it must be true or false"),
        (COMPLETED, [["a", "ana", "human", "yes"], ["a", "ana", "human", "no"]], "row 3: .* another completion"),
        (f"{COMPLETED} content_hash", [["a", "ana", "human", "yes", "old"]], "has changed since the sheet"),
        (COMPLETED, [[f"z{number}", "ana", "human", "yes"] for number in range(23)], "also rows 22, 23, 24"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, header, rows, message):
    with pytest.raises(UserError, match=message):
        read(write_csv(tmp_path / "labels.csv", header, *rows))


def test_unknown_conversations_are_left_out_only_when_asked(tmp_path):
    path = write_csv(tmp_path / "c.csv", COMPLETED, ["a", "ana", "human", "1"], ["z", "ana", "human", "0"])
    labels = read(path, skip_unknown=True)
    assert (labels.answers["completion"].to_list(), labels.unknown_rows) == (["full"], 1)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_exported_labels_come_back_the_same(tmp_path, ending):
    answers = answers_of(
        {"conversation_id": "-c", "annotator": "@ana", "user": {EDIT: 0, PROGRAM: None}, "ai": {}, "use": "study"},
        {"conversation_id": "a", "annotator": "bot", "kind": "model", "completion": "not_full"},
    )
    write_table_file(as_label_file(answers).lazy(), tmp_path / f"out.{ending}")
    assert read(tmp_path / f"out.{ending}").answers.equals(answers)


def test_a_later_file_replaces_only_what_it_answers_and_an_annotator_can_be_removed(study):
    add_answers(study, answers_of({"conversation_id": "a", "user": {EDIT: 3}, "ai": {EDIT: 3}, "use": "work"}))
    add_answers(study, answers_of({"conversation_id": "a", "user": {}}, {"conversation_id": "a", "annotator": "ben"}))
    assert remove_annotator(study, "Ben") == 1
    assert read_part(study, "answers").equals(
        answers_of({"conversation_id": "a", "user": {}, "ai": {EDIT: 3}, "use": "work"})
    )
    with pytest.raises(UserError, match="Its annotators are: ana"):
        remove_annotator(study, "ben")
