"""Exports of some days each, which cut a conversation in different places."""

from datetime import UTC, datetime
from itertools import permutations

import pytest

from support.intake import chat, column, lines, take, take_content, texts, write
from workscope.conversations.forgetting import forget_conversations
from workscope.study.shards import text_path

WHOLE = [f"message {number}" for number in range(8)]


def window(start, end, user="ana"):
    rows = (
        f"c1,{user},{['user', 'assistant'][n % 2]},message {n},2025-03-0{n + 1}T10:00:00Z\n" for n in range(start, end)
    )
    return "conversation_id,user_id,role,text,timestamp\n" + "".join(rows)


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("windows", list(permutations([(0, 6), (2, 8), (3, 6)])))
def test_overlapping_windows_make_one_conversation_in_any_order(study, tmp_path, windows, together):
    paths = [write(tmp_path / f"{number}.csv", window(*span)) for number, span in enumerate(windows)]
    for inputs in [paths] if together else [[path] for path in paths]:
        take(study, *inputs)
    again = take(study, *paths, write(tmp_path / "whole.jsonl", lines(chat(*WHOLE, id="c1"))))
    assert [record.known for record in again] == [1, 1, 1, 1]
    assert texts(study) == [WHOLE]
    assert (column(study, "user_turns"), column(study, "timestamp")) == ([4], [datetime(2025, 3, 1, 10, tzinfo=UTC)])


def test_windows_join_after_the_text_is_dropped(study):
    take_content(study, window(0, 4))
    text_path(study, "000001").unlink()
    assert take_content(study, window(2, 8)).grown == 1
    assert (texts(study), column(study, "user_turns")) == ([WHOLE[2:]], [4])


@pytest.mark.parametrize("other", [window(4, 8), window(2, 8, user="ben")])
def test_an_id_alone_joins_nothing(study, other):
    take_content(study, window(0, 4))
    assert take_content(study, other).added == 1


@pytest.mark.parametrize("span", [(0, 4), (4, 8)])
def test_a_forgotten_conversation_does_not_come_back_through_another_window(study, span):
    take_content(study, window(2, 6))
    forget_conversations(study, ["c1"], [])
    assert take_content(study, window(*span)).taken == 0
