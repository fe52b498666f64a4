from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from support.annotated import EDIT, READ, REASON, SCRIPTED
from workscope.study.label_sets import read_labels
from workscope.study.shards import read_all_rows, read_messages, read_rows, text_path, write_shard
from workscope.validation.desk import Answer, Desk
from workscope.validation.store import finished, forget_human_labels, human_folder, read_part, with_corrections
from workscope_dashboards.annotation.app import create_app
from workscope_dashboards.serving import protect

WHOLE = {"user": [{"iwa_id": READ, "scope": 2}], "ai": [], "completion": "partial", "use": "study"}


@pytest.fixture
def desk(scripted):
    return Desk.open(scripted)


@pytest.fixture
def client(desk):
    app = create_app(desk)
    protect(app)
    return app.test_client()


def label_next(desk, name, queue="sample", state="done"):
    conversation_id = desk.next(queue, name)["conversation_id"]
    desk.save(queue, name, conversation_id, Answer(**WHOLE), state)
    return conversation_id


def test_annotators_at_once_share_every_fifth_conversation_and_lose_nothing_while_a_run_holds_the_study(desk):
    with desk.study.writing("a long run"), ThreadPoolExecutor(3) as pool:
        work = [pool.submit(lambda name: [label_next(desk, name) for _ in range(5)], name) for name in "abc"]
        assert [len(set(one.result(timeout=120))) for one in work] == [5, 5, 5]
    stored = read_part(desk.study, "answers").filter(state="done").join(desk.queues["sample"], on="conversation_id")
    assert stored.height == 15
    assert {5} <= set(stored.filter(pl.col("position").is_duplicated())["position"]) <= {5, 10}


def test_the_sample_is_blind_and_a_draft_survives_a_restart_without_counting(desk):
    for _ in range(4):
        label_next(desk, "ana")
    fifth = label_next(desk, "ana", state="draft")
    blind = desk.next("sample", "ben")
    assert blind["conversation_id"] == fifth
    assert set(blind) == {"conversation_id", "messages", "state", "answer"}
    assert set(blind["answer"].values()) == {None}
    resumed = Desk.open(desk.study).next("sample", "ana")
    assert (resumed["conversation_id"], resumed["answer"]) == (fifth, WHOLE)
    assert finished(read_part(desk.study, "answers"), read_all_rows(desk.study)).height == 4


def test_what_one_skips_goes_to_another_and_can_be_revisited(desk):
    skipped = label_next(desk, "ana", state="skipped")
    current = desk.next("sample", "ana")["conversation_id"]
    assert desk.next("sample", "ben")["conversation_id"] == skipped != current
    assert desk.previous("sample", "ana", current)["conversation_id"] == skipped
    assert desk.previous("sample", "ana", skipped) is None


def test_a_correction_overrides_the_labeller_until_the_conversation_grows(desk):
    shown = desk.next("review", "ana")
    assert (shown["reason"], shown["cited"][0]["turn"]) == (REASON, 2)
    assert shown["answer"]["user"] == [{"iwa_id": EDIT, "scope": 3}]
    labels = read_labels(desk.study, SCRIPTED, "000001")
    assert with_corrections(desk.study, labels).equals(labels)
    label_next(desk, "ana", "review")
    (row,) = with_corrections(desk.study, labels).filter(conversation_id="c120").to_dicts()
    assert (row["status"], row["labelled_by"], row["completion"], row["reason"]) == (
        "labelled",
        "correction",
        "partial",
        None,
    )
    assert [(match["side"], match["iwa_id"], match["scope"]) for match in row["matches"]] == [("user", READ, 2)]
    grown = labels.with_columns(content_hash=pl.lit("another"))
    assert with_corrections(desk.study, grown).equals(grown)


def test_forgetting_leaves_no_trace_and_an_open_page_cannot_bring_one_back(desk, client):
    study, gone = desk.study, [label_next(desk, "ana"), label_next(desk, "ana", "review")]
    kept, stays = label_next(desk, "ana"), ~pl.col("conversation_id").is_in(gone)
    write_shard(study, "000001", read_rows(study, "000001").filter(stays), read_messages(study, "000001").filter(stays))
    forget_human_labels(study, gone)
    late = {"annotator": "ana", "queue": "sample", "conversation_id": gone[0], "answer": WHOLE, "state": "done"}
    assert "left the queue" in client.post("/api/save", json=late).json["error"]
    held = {id for path in human_folder(study).iterdir() for id in pl.read_parquet(path)["conversation_id"]}
    assert held.isdisjoint(gone)
    assert read_part(study, "answers")["conversation_id"].to_list() == [kept]
    assert desk.next("sample", "ben")["conversation_id"] not in gone
    text_path(study, "000001").unlink()
    assert desk.next("review", "ben") is None


def test_bad_and_cross_site_requests_store_nothing(desk, client):
    good = {"annotator": "ana", "queue": "sample", "conversation_id": "c000", "answer": WHOLE, "state": "done"}
    for change in (
        {"annotator": " "},
        {"conversation_id": "c120"},
        {"queue": "frame"},
        {"answer": WHOLE | {"use": None}},
        {"answer": WHOLE | {"ai": [{"iwa_id": "made up", "scope": 1}]}},
        {"answer": WHOLE | {"ai": [{"iwa_id": READ, "scope": 6}]}},
        {"answer": WHOLE | {"ai": WHOLE["user"] * 2}},
    ):
        assert client.post("/api/save", json=good | change).status_code == 400
    assert client.post("/api/save", json=good, headers={"Origin": "http://localhost:1"}).status_code == 403
    assert client.post("/api/save", data="{}", content_type="text/plain").status_code == 415
    assert read_part(desk.study, "answers").is_empty()
    assert client.post("/api/save", json=good).status_code == 200
    assert read_part(desk.study, "answers").height == 1
