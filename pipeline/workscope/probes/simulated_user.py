"""The user who gives a task away one shard at a time."""

from collections.abc import Mapping, Sequence

from workscope.probes.dialogue import Dialogue, Helper
from workscope.probes.scorers import numbers


def next_shard(
    user: Helper | None, messages: Sequence[Mapping[str, str]], untold: Sequence[str]
) -> Dialogue[tuple[int, str]]:
    """Which of `untold` comes next, and in what words. Without a model, and at the start, the first as written."""
    if user is None or not messages:
        return 0, untold[0]
    facts = {str(number): shard for number, shard in enumerate(untold, start=1)}
    fields = {"fact": {"type": "string", "enum": list(facts)}, "message": {"type": "string"}}
    turn = yield from user.ask("user", {"conversation": list(messages), "untold_facts": facts}, fields)
    shard, message = facts[turn["fact"]], turn["message"].strip()
    # A rewording that loses a figure would make the task unsolvable, and the model under test would get the blame.
    faithful = message and set(numbers(shard)) <= set(numbers(message))
    return int(turn["fact"]) - 1, message if faithful else shard
