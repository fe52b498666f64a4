from datetime import UTC, datetime, timedelta

import pytest

from support.chats import chat, write_chats
from workscope.conversations.intake import take_in
from workscope.conversations.population import study_population
from workscope.errors import StoppedEarly, UserError
from workscope.labelling.labeller import Label
from workscope.labelling.plan import adopt_label_set, plan_labelling
from workscope.labelling.shard import label_shard
from workscope.publishing.retention import drop_expired_text
from workscope.study.label_sets import LabelSet
from workscope.study.run_options import RunOptions
from workscope.study.shards import read_messages

PAID = LabelSet(labeller="llm", model="first", version="1")
FREE = LabelSet(labeller="embedded", model="local", version="1")


class Scripted:
    """Gives each conversation in turn the next status, and pauses when they run out."""

    def __init__(self, *statuses):
        self.statuses = statuses

    def label(self, transcripts):
        for transcript, status in zip(transcripts, self.statuses, strict=False):
            yield Label(transcript.conversation_id, status, "llm")
        if len(self.statuses) < len(transcripts):
            raise StoppedEarly("out of money")


def add(study, chats):
    take_in(study, RunOptions(inputs=(str(write_chats(study.root.parent / "chats.jsonl", chats)),)))


def plan(study, label_set=PAID, **options):
    return plan_labelling(study, study_population(study), label_set, RunOptions(**options))


def planned(study, **options):
    return plan(study, **options).select("conversation_id", "attempt").rows()


def label(study, *statuses):
    return label_shard(study, PAID, Scripted(*statuses), "000001", plan(study), lambda count: None)


def test_only_new_and_failed_conversations_are_planned_and_failures_not_for_ever(study):
    add(study, map(chat, range(5)))
    assert label(study, "labelled", "failed", "refused", "needs_review").model_dump() == {
        "answered": 4,
        "failed": 1,
        "stopped": "out of money",
    }
    assert planned(study) == [("chat-1", 2), ("chat-4", 1)]
    label(study, "failed", "labelled")
    label(study, "failed")
    assert planned(study) == []
    assert planned(study, retry_failed=True) == [("chat-1", 4), ("chat-2", 2)]


def test_a_grown_conversation_is_labelled_again(study):
    add(study, [chat(0), chat(1)])
    label(study, "labelled", "labelled")
    add(study, [{"id": "chat-1", "messages": chat(1)["messages"] + chat(2)["messages"]}])
    assert planned(study) == [("chat-1", 1)]


def test_a_pilot_is_seeded_and_lies_within_a_larger_one(study):
    add(study, map(chat, range(100)))
    small, large = set(planned(study, limit=10)), set(planned(study, limit=30))
    assert (len(small), len(large)) == (10, 30)
    assert small < large
    assert small != set(planned(study)[:10])
    assert small != set(planned(study.with_settings({"seed": 1}), limit=10))


def adopt(study, label_set, relabel=False):
    adopt_label_set(study, study_population(study), label_set, plan(study, label_set), relabel=relabel)


def test_each_change_of_model_says_how_much_it_would_relabel(study):
    add(study, map(chat, range(3)))
    adopt(study, PAID)
    label(study, "labelled", "labelled")
    other = LabelSet(labeller="llm", model="second", version="1")
    for _ in range(2):
        with pytest.raises(UserError, match=r"relabel 2 conversations.*--relabel"):
            adopt(study, other)
        adopt(study, other, relabel=True)
        adopt(study, other)
        adopt(study, PAID)
    adopt(study, FREE)


def test_labels_whose_text_is_gone_are_not_left_behind_unasked(study):
    add(study, map(chat, range(3)))
    adopt(study, PAID)
    label(study, "labelled", "labelled")
    drop_expired_text(study.with_settings({"privacy.drop_text_once_labelled": True}), PAID, datetime.now(UTC))
    with pytest.raises(UserError, match="2 conversations would drop out"):
        adopt(study, FREE)


def test_text_is_dropped_once_labelled_or_when_old(study):
    def with_text():
        return set(read_messages(study, "000001")["conversation_id"])

    add(study, map(chat, range(3)))
    label(study, "labelled", "needs_review")
    now = datetime.now(UTC)
    assert drop_expired_text(study, PAID, now + timedelta(days=999)) == 0
    study = study.with_settings({"privacy.drop_text_once_labelled": True, "privacy.keep_text_days": 7})
    drop_expired_text(study, PAID, now + timedelta(days=6))
    assert with_text() == {"chat-1", "chat-2"}
    drop_expired_text(study, PAID, now + timedelta(days=7))
    assert with_text() == set()
    assert planned(study) == []
