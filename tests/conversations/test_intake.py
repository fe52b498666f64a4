import os
import zipfile
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest

from support.intake import chat, column, graph_item, lines, take, take_content, texts, transcripts, write
from workscope.conversations.intake import waiting_inbox_files
from workscope.conversations.ledger import stored_inputs, stored_rejections
from workscope.errors import UserError
from workscope.study.folder import StudyFolder
from workscope.study.shards import read_all_rows, read_rows, shard_names, text_path
from workscope.tables.stored import ConversationRows


def counts(record):
    return record.added, record.grown, record.known


def stored_bytes(study):
    return {path: path.read_bytes() for path in study.store.rglob("*") if path.is_file()}


def test_a_broken_line_is_rejected_once_and_its_neighbours_kept(study):
    content = lines(chat("a")) + '{"messages": [private words\n\n' + lines(chat(), 7, chat("b")) + '{"messages": [{"ro'
    record = take_content(study, content)
    assert (record.records, record.taken, record.rejected) == (6, 2, 4)
    assert "cut off" in record.warnings[0]
    assert counts(take_content(study, content)) == (0, 0, 2)
    take_content(study, content, "a copy")
    rejected = stored_rejections(study)
    assert rejected["position"].to_list() == [2, 4, 5, 7]
    assert "private" not in rejected.write_csv()
    assert stored_inputs(study) == [record]
    ConversationRows.validate(read_rows(study, "000001"))


def test_a_corrected_file_clears_its_rejections(study):
    take_content(study, lines(chat("a")) + "{broken}\n")
    take_content(study, lines(chat("a"), chat("b")))
    assert stored_rejections(study).is_empty()


@pytest.mark.parametrize("drop_text", [False, True])
def test_growth_replaces_in_place_and_an_older_export_adds_nothing(study, drop_text):
    study = study.with_settings({"reading.shard_size": 1})
    old = lines(chat("q", "a", id="x"), chat("other", id="y"))
    take_content(study, old)
    hashes, untouched = column(study, "content_hash"), text_path(study, "000002").stat().st_ino
    if drop_text:
        text_path(study, "000001").unlink()
    assert counts(take_content(study, lines(chat("q", "a", "more", id="x", feedback="up")))) == (0, 1, 0)
    assert counts(take_content(study, old)) == (0, 0, 2)
    assert texts(study) == [["q", "a", "more"], ["other"]]
    assert column(study, "shard") == ["000001", "000002"]
    assert (column(study, "user_turns"), column(study, "feedback")) == ([2, 1], ["up", None])
    assert column(study, "content_hash")[0] != hashes[0]
    assert text_path(study, "000002").stat().st_ino == untouched


def test_different_conversations_are_all_kept(study):
    records = [
        chat("q", "a", id="x"),
        chat("q", "b", id="x"),
        chat("same", id="z", user_id="u1"),
        chat("same", id="z", user_id="u2"),
        chat("hi", user_id="u1"),
        chat("hi", user_id="u2"),
        chat("hi", user_id="u2", timestamp="2025-01-01"),
        chat("mail a@example.org"),
        chat("mail b@example.org"),
    ]
    assert counts(take_content(study, lines(*records, records[0]))) == (9, 0, 1)
    assert counts(take_content(study, lines(*reversed(records)))) == (0, 0, 9)
    ids = column(study, "conversation_id")
    assert len(set(ids)) == 9
    assert ids[:2] == ["x", "x~2"]


def test_ids_and_hashes_do_not_depend_on_the_key(study, tmp_path):
    other = StudyFolder.open(tmp_path / "other", create=True)
    for each in (study, other):
        take_content(each, lines(chat("q", user_id="u"), chat("q", user_id="v"), chat("r", id="ana@example.org/1")))
    for name in ("conversation_id", "content_hash", "prompt_hash"):
        assert column(study, name) == column(other, name)
    assert column(study, "user_hash") != column(other, "user_hash")


def test_another_key_is_refused(study, monkeypatch):
    take_content(study, lines(chat("q")))
    monkeypatch.setenv("WORKSCOPE_HASH_KEY", "another")
    with pytest.raises(UserError, match="hash key"):
        take_content(study, lines(chat("q")))


def test_a_new_pattern_redacts_what_is_stored_and_counts_nothing_twice(study):
    content = lines(chat("Falcon plan", "ok", team="Falcon"), chat("plain", id="p"))
    take_content(study, content)
    hashes, changes = column(study, "content_hash"), {"privacy.patterns": ["Falcon"]}
    assert counts(take_content(study.with_settings(changes), content)) == (0, 0, 2)
    assert texts(study) == [["[redacted] plan", "ok"], ["plain"]]
    assert column(study, "slice:team") == ["[redacted]", None]
    assert column(study, "content_hash") == hashes
    assert counts(take_content(study, content)) == (0, 0, 2)


def test_only_harmless_fields_become_slices_and_nothing_personal_is_stored(study):
    personal = {"email": "ana@example.org", "userName": "Anabel", "hashed_ip": "f00d", "title": "Anabel's raise"}
    plain = {"Cost Centre": 7, "status": "closed", "App": "Word", "desk": "call 415-555-0132", "tags": ["a"]}
    take_content(
        study, lines(chat("I am ana@example.org", id="ana@example.org-1", user_id="ana77", **personal, **plain))
    )
    rows = read_all_rows(study)
    assert rows.select("^slice:.*$").row(0, named=True) == {
        "slice:app": "Word",
        "slice:cost_centre": "7",
        "slice:input_status": "closed",
        "slice:desk": "call [phone]",
    }
    everything = repr(rows.rows()) + repr(transcripts(study))
    assert not [word for word in ("ana@", "ana77", "Anabel", "f00d") if word in everything]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("[]", "no conversation"),
        ("Dear diary, is this my secret?\nIt is.\n", "not in a known format"),
        (b"\x00\x01\x02" * 50, "not text"),
        (lines(chat()), "no message from a user"),
        (lines({"Operation": "CopilotInteraction", "CopilotEventData": {}}), "Purview.*aiInteraction"),
        ("RecordId,Operation,AuditData\n1,CopilotInteraction,{}\n", "Purview"),
    ],
)
def test_a_useless_named_file_is_an_error(study, content, message):
    with pytest.raises(UserError, match=message) as caught:
        take_content(study, content)
    assert "secret" not in str(caught.value)
    assert stored_inputs(study) == []


def test_a_missing_input_stops_all_before_anything_is_stored(study, tmp_path):
    with pytest.raises(UserError, match="no file or folder"):
        take(study, write(tmp_path / "good", lines(chat("q"))), tmp_path / "missing")
    assert shard_names(study) == []


def test_folders_and_globs_go_on_past_a_bad_file(study, tmp_path):
    write(tmp_path / "in[1]/a.jsonl", lines(chat("a")))
    write(tmp_path / "in[1]/deep/b.jsonl", lines(chat("b")))
    write(tmp_path / "in[1]/notes.txt", "nothing here")
    assert [(r.added, r.rejected) for r in take(study, tmp_path / "in[1]")] == [(1, 0), (1, 0), (0, 1)]
    assert [r.known for r in take(study, tmp_path / "in*/**/*.jsonl")] == [1, 1]


def test_the_inbox_is_read_once_and_a_refused_file_again_after_a_setting_changes(study):
    good = write(study.inbox / "good.jsonl", lines(chat("q")))
    odd = write(study.inbox / "odd.csv", "Frage,Antwort\nWie?,So.\n")
    for name in (".hidden.jsonl", "big.jsonl.crdownload"):
        write(study.inbox / name, lines(chat("not yet")))
    assert waiting_inbox_files(study) == [good, odd]
    assert [record.taken for record in take(study)] == [1, 0]
    os.utime(good, (1, 1))
    before = stored_bytes(study)
    assert (waiting_inbox_files(study), take(study), stored_bytes(study)) == ([], [], before)
    assert waiting_inbox_files(study.with_settings({"reading.shard_size": 7}, save=False)) == []
    study = study.with_settings({"reading.columns.prompt": "Frage", "reading.columns.response": "Antwort"})
    assert waiting_inbox_files(study) == [odd]
    take(study)
    assert texts(study) == [["q"], ["Wie?", "So."]]
    assert stored_rejections(study).is_empty()


def test_only_inbox_files_that_were_read_whole_are_removed(study):
    write(study.inbox / "whole", lines(chat("a"), chat()))
    write(study.inbox / "broken", lines(chat("b")) + "{oops}\n")
    take(study.with_settings({"privacy.remove_inbox_files": True}))
    assert [path.name for path in study.inbox.iterdir()] == ["broken"]


def test_feedback_only_inputs_give_thumbs_and_never_take_a_conversation_out_of_the_shares(study):
    take_content(study, lines(chat("a", id="a")))
    take_content(study, lines(chat("a", id="a", feedback=-1), chat("b", feedback="👍🏽")), feedback_only=True)
    write(study.inbox / "feedback-only/c.jsonl", lines(chat("c", feedback=True)))
    take(study)
    assert column(study, "feedback_only") == [False, True, True]
    assert column(study, "feedback") == ["down", "up", "up"]


def test_a_crash_at_any_write_is_made_good_by_the_next_run(tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    def run(name, crash_at):
        study = StudyFolder.open(tmp_path / name, create=True).with_settings({"reading.shard_size": 2})
        write(study.inbox / "1", {"value": [graph_item("s", 5, "userPrompt", "later")]})
        take(study)
        write(study.inbox / "2", {"value": [graph_item("s", 1, "userPrompt", "earlier")]})
        write(study.inbox / "3", lines(*(chat(f"q{n}") for n in range(3))) + "{oops}\n")
        replace, calls = Path.replace, []

        def dying(path, target):
            calls.append(path)
            if len(calls) == crash_at:
                raise Killed
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            patch.setattr(Path, "unlink", lambda *_, **__: None)  # A killed process cleans up nothing.
            with suppress(Killed):
                take(study)
        take(study)
        files = sorted(path.name for path in (study.store / "text").iterdir())
        rows = read_all_rows(study).select(pl.col("content_hash", "shard")).rows()
        return len(calls), (transcripts(study), rows, stored_rejections(study).rows(), files)

    writes, expected = run("calm", 0)
    assert expected[0]["s"] == [("user", "earlier"), ("user", "later")]
    for crash_at in range(1, writes + 1):
        assert run(str(crash_at), crash_at)[1] == expected


def test_warnings_are_shown_once_for_each_kind(study, tmp_path, capsys):
    for name in "abc":
        write(tmp_path / "exports" / f"{name}.jsonl", lines(chat(name, timestamp="soon")))
    write(tmp_path / "exports" / "d.csv", "prompt,response,date\nq,a,03/04/2025\n")
    take(study, tmp_path / "exports")
    time, dates = capsys.readouterr().err.splitlines()
    assert time.endswith("a.jsonl: A time could not be read and was left blank. Other files with this warning: 2.")
    assert "d.csv" in dates
    assert "--date-order" in dates


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_archive_may_hold_one_name_twice(study, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for prompt in ("first", "second"):
            archive.writestr("chats.jsonl", lines(chat(prompt)))
    take(study, tmp_path / "export.zip")
    assert texts(study) == [["first"], ["second"]]


def test_a_corrected_column_replaces_what_the_file_gave(study, capsys):
    content = "prompt,response,Who,When\nq1,a,ann,2025-03-01\nq2,a,bob,2025-03-02\n"
    take_content(study, content)
    take_content(study, lines(chat("another file")), "other")
    take_content(study.with_settings({"reading.columns": {"user": "Who", "timestamp": "When"}}), content)
    assert texts(study) == [["another file"], ["q1", "a"], ["q2", "a"]]
    assert [time and time.day for time in column(study, "timestamp")] == [None, 1, 2]
    assert "ann" not in read_all_rows(study).drop("marks").write_csv()
    assert "2 conversations that differ are replaced" in capsys.readouterr().err


def test_a_corrected_date_order_replaces_only_what_it_changes(study):
    content = "id,prompt,response,date\nx,q1,a,03/04/2025\ny,q2,a,05/05/2025\n"
    take_content(study.with_settings({"reading.date_order": "day-first"}), content)
    record = take_content(study.with_settings({"reading.date_order": "month-first"}), content)
    assert counts(record) == (1, 0, 1)
    assert [f"{time:%b %d}" for time in column(study, "timestamp")] == ["May 05", "Mar 04"]


def test_settings_under_which_a_file_cannot_be_read_lose_nothing(study):
    content = "Frage,Antwort\nq,a\n"
    take_content(study.with_settings({"reading.columns": {"prompt": "Frage"}}, save=False), content)
    with pytest.raises(UserError):
        take_content(study, content)
    assert texts(study) == [["q"]]


def test_a_first_row_is_shown_but_not_stored(study, tmp_path, capsys):
    write(tmp_path / "exports" / "good.jsonl", lines(chat("q")))
    write(tmp_path / "exports" / "headless.csv", "Ann Lee,Fire Carl,Done\nBo,Hire Di,Done\n")
    take(study, tmp_path / "exports")
    assert "Fire Carl" in capsys.readouterr().err
    assert "--column" in stored_rejections(study)["reason"][0]
    assert "Carl" not in stored_rejections(study).write_csv() + repr(stored_inputs(study))


@pytest.mark.parametrize(
    "reply", [{"response": "a"}, {"response": {"choices": [{"message": {"role": "assistant", "content": "a"}}]}}]
)
def test_a_reply_that_is_logged_beside_the_messages_is_read(study, reply):
    take_content(study, lines(chat("q") | reply))
    assert texts(study) == [["q", "a"]]
