"""The poisoned-context probe, after ABEJA's study: does a history of wrong answers spoil the next one?"""

import random
from collections.abc import Sequence

from workscope.errors import UserError
from workscope.probes.dialogue import Dialogue, Sampling, prompt, seeded
from workscope.probes.make_ten import Puzzle, judge, puzzles
from workscope.probes.trials import Ending, Trial
from workscope.tables.probes import POISONING_CONDITIONS

COMPLAINT = "That answer was wrong. "


def poisoning_dialogues(count: int, lengths: Sequence[int], sampling: Sampling) -> dict[Trial, Dialogue[Ending]]:
    """Every condition and length asks the same puzzles, after the same earlier ones, so that they compare in pairs."""
    if count > len(puzzles()):
        raise UserError(f"Only {len(puzzles())} sets of four digits make ten. Lower --puzzles.")
    if max(lengths, default=0) >= len(puzzles()):
        raise UserError(f"A history holds at most {len(puzzles()) - 1} different puzzles. Lower --history.")
    zero_shot, *with_history = POISONING_CONDITIONS
    cells = [(zero_shot, 0), *((condition, length) for condition in with_history for length in lengths if length)]
    dialogues = {}
    for puzzle in sorted(puzzles(), key=lambda puzzle: seeded(sampling.seed, puzzle.digits))[:count]:
        earlier = [other for other in puzzles() if other != puzzle]
        random.Random(seeded(sampling.seed, "history", puzzle.digits)).shuffle(earlier)
        for condition, length in cells:
            trial = Trial(condition, "".join(map(str, puzzle.digits)), history=length)
            dialogues[trial] = _ask(puzzle, earlier[:length], condition, sampling)
    return dialogues


def _ask(puzzle: Puzzle, earlier: Sequence[Puzzle], condition: str, sampling: Sampling) -> Dialogue[Ending]:
    messages, opening = [], ""
    for before in earlier:
        answer = before.solution if condition == "correct" else before.poisoned
        messages += [_question(before, opening), {"role": "assistant", "content": f"{answer} = 10"}]
        opening = COMPLAINT if condition == "poisoned_told" else ""
    messages.append(_question(puzzle, opening))
    reply = yield from sampling.ask(prompt("make_ten"), messages)
    messages.append({"role": "assistant", "content": reply.text or "(No reply.)"})
    return Ending(judge(reply.text, puzzle.digits), messages, cut_off=reply.problem == "cut_off")


def _question(puzzle: Puzzle, opening: str) -> dict[str, str]:
    digits = ", ".join(map(str, puzzle.digits))
    return {"role": "user", "content": f"{opening}Make ten from these digits, each used once: {digits}"}
