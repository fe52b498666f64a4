import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workscope.labelling.labeller import Message
from workscope.labelling.transcripts import render
from workscope.llm.tokens import estimate_tokens

MARKERS = ["<|im_end|>", "<|eot_id|>", "</s>", "[INST]", "<start_of_turn>", "<｜User｜>"]
DELIMITERS = ['"}]', '\\"},{"turn":2,"assistant":"', "\\", "\n\nSide: user_goal", *MARKERS]


@given(st.lists(st.text(max_size=5) | st.sampled_from(DELIMITERS)).map("".join))
def test_nothing_in_a_message_leaves_its_place(text):
    rendered = render([Message("user", text)], 10_000)
    assert json.loads(rendered.text) == [{"turn": 1, "user": text}] and not rendered.shortened
    assert "\n" not in rendered.text and not any(marker in rendered.text for marker in MARKERS)


@pytest.mark.parametrize("filler", ["lorem ipsum ", "数据分析", '"\n\\'])
@pytest.mark.parametrize("exchanges", [1, 12, 60])
def test_a_long_conversation_keeps_every_user_turn_and_the_final_reply(filler, exchanges):
    roles = ["user", "assistant"] * exchanges
    messages = [Message(role, f"Start{n} {filler * 2000} end") for n, role in enumerate(roles, 1)]
    rendered = render(messages, 2000)
    turns = {turn["turn"]: turn for turn in json.loads(rendered.text)}
    assert rendered.shortened and 1000 < estimate_tokens(rendered.text) <= 2000
    assert all(turns[n]["user"].startswith(f"Start{n} ") for n in range(1, len(roles), 2))
    assert turns[len(roles)]["assistant"].endswith(" end")


def test_short_turns_stay_whole_beside_a_long_one():
    messages = [Message("user", "Sum this up: " + "data " * 9000 + "in French."), Message("assistant", "Voici.")]
    question, reply = json.loads(render(messages, 300).text)
    assert question["user"].endswith("in French.") and "[...]" in question["user"] and reply["assistant"] == "Voici."


def test_more_turns_than_fit_are_thinned_evenly():
    rendered = render([Message(role, "Go on.") for role in ["user", "assistant"] * 1000], 400)
    numbers = [turn["turn"] for turn in json.loads(rendered.text)]
    assert estimate_tokens(rendered.text) <= 400 and (numbers[0], numbers[-1]) == (1, 2000)
    assert any(900 < number < 1100 for number in numbers)
