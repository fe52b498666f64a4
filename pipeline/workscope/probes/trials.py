"""One conversation of a probe, and playing many of them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from workscope.llm.client import Client
from workscope.probes.dialogue import CallFailed, Dialogue, hold
from workscope.progress import progress


class Trial(NamedTuple):
    condition: str
    item: str
    history: int = 0
    repetition: int = 1


class Ending(NamedTuple):
    outcome: str
    messages: Sequence[Mapping[str, str]] = ()
    detail: str | None = None
    cut_off: bool = False


def play(
    client: Client, dialogues: Mapping[Trial, Dialogue[Ending]], failed_before: Collection[Trial] = ()
) -> dict[Trial, Ending]:
    """Every trial's ending: `error` where a call failed, and `pending` where the client stopped first."""
    trials = list(dialogues)
    with progress("Conversations", len(trials)) as advance:
        ends = hold(client, list(dialogues.values()), advance, lambda position: trials[position] in failed_before)
    endings = {}
    for position, trial in enumerate(trials):
        end = ends.get(position, Ending("pending"))
        endings[trial] = Ending("error", detail=str(end)) if isinstance(end, CallFailed) else end
    return endings
