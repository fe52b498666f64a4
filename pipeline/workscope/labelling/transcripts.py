"""A conversation as a model sees it: JSON, so that nothing in it can leave its place, and fitted to a token limit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import orjson

from workscope.labelling.labeller import Message
from workscope.llm.tokens import estimate_tokens, first_tokens, last_tokens

GAP = " [...] "
_TURN_OVERHEAD, _GAP_TOKENS, _FEWEST_TOKENS = 12, 4, 8
_REPLY_WEIGHT, _USER_WEIGHT, _FINAL_REPLY_WEIGHT = 1, 2, 4
# A local server reads its chat template's markers, such as <|im_end|> or [INST], even inside a JSON string.
_TEMPLATE_MARKER = re.compile(
    r"<(?=[|｜]|/?s>|/?think>|[be]os>|<|/?\w+_\w+>|\w+\|>)|\[(?=/?(?:INST|SYS|TOOL_|AVAILABLE_))"
)


class Rendered(NamedTuple):
    text: str
    shortened: bool


def render(messages: Sequence[Message], limit: int) -> Rendered:
    """Within about `limit` tokens, keep the start and end of every user turn and of the final reply, then the rest."""
    turns = dict(enumerate(messages, 1))
    whole = _as_json(turns)
    if len(whole) <= limit or (len(whole) <= 17 * limit and estimate_tokens(whole) <= limit):
        return Rendered(whole, False)
    room = limit
    while (size := estimate_tokens(text := _as_json(_fitted(turns, room)))) > limit and room > 0:
        room = min(room - 1, room * limit // size)  # Escapes take room too.
    return Rendered(text, True)


def _as_json(turns: dict[int, Message]) -> str:
    text = orjson.dumps([{"turn": number, message.role: message.text} for number, message in turns.items()]).decode()
    return _TEMPLATE_MARKER.sub(lambda marker: f"\\u{ord(marker[0]):04x}", text)


def _fitted(turns: dict[int, Message], room: int) -> dict[int, Message]:
    final_reply = max((number for number, message in turns.items() if message.role == "assistant"), default=0)
    weights = {
        number: _FINAL_REPLY_WEIGHT if number == final_reply else _USER_WEIGHT if role == "user" else _REPLY_WEIGHT
        for number, (role, _) in turns.items()
    }
    most_turns = max(room // (_TURN_OVERHEAD + _FEWEST_TOKENS), 2)
    if len(weights) > most_turns // 2:
        weights = {number: weight for number, weight in weights.items() if weight != _REPLY_WEIGHT}
    if len(weights) > most_turns:  # Hundreds of turns: keep evenly spaced ones.
        numbers = list(weights)
        kept = {numbers[step * (len(numbers) - 1) // (most_turns - 1)] for step in range(most_turns)} | {final_reply}
        weights = {number: weight for number, weight in weights.items() if number in kept}

    # Short turns stay whole; what they leave is shared by weight among the longer ones.
    sizes = {number: estimate_tokens(first_tokens(turns[number].text, room + 1)) for number in weights}
    room, weight_left, fitted = room - _TURN_OVERHEAD * len(weights), sum(weights.values()), {}
    for number in sorted(weights, key=lambda number: sizes[number] / weights[number]):
        role, text = turns[number]
        share = max(room * weights[number] // weight_left, _FEWEST_TOKENS)
        if sizes[number] > share:
            tail = (share - _GAP_TOKENS) // 3
            text = first_tokens(text, share - _GAP_TOKENS - tail) + GAP + last_tokens(text, tail)
        fitted[number] = Message(role, text)
        room, weight_left = room - min(sizes[number], share), weight_left - weights[number]
    return dict(sorted(fitted.items()))
