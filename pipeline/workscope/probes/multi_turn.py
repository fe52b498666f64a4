"""The multi-turn probe of Laban et al. (arXiv 2505.06120): one task, told at once or in pieces."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from workscope.probes.attempts import answer_by_model, answer_by_rule
from workscope.probes.dialogue import Dialogue, Helper, Sampling, bulleted, prompt, seeded
from workscope.probes.scorers import SCORERS
from workscope.probes.simulated_user import next_shard
from workscope.probes.tasks import Task
from workscope.probes.trials import Ending, Trial

SHUFFLED = "shuffled"
"""CONCAT with all but the first shard in another order. It serves to check new shards."""


@dataclass(frozen=True)
class MultiTurnSetup:
    sampling: Sampling
    user_model: str | None = None
    judge_model: str | None = None

    def __str__(self) -> str:
        user = f"user played by {self.user_model}" if self.user_model else "shards in order"
        return f"{user}, judged by {self.judge_model or 'rule'}, {self.sampling}"


def multi_turn_dialogues(
    tasks: Sequence[Task], conditions: Sequence[str], runs: int, setup: MultiTurnSetup
) -> dict[Trial, Dialogue[Ending]]:
    return {
        Trial(condition, task.task_id, repetition=sample): _Conversation(task, sample, setup).under(condition)
        for task in tasks
        for sample in range(1, runs + 1)
        for condition in conditions
    }


class _Conversation:
    """The condition is no part of a request's sample, so RECAP continues SHARDED's own run and pays for one turn."""

    def __init__(self, task: Task, sample: int, setup: MultiTurnSetup) -> None:
        self.task, self.setup = task, setup
        self.seed = seeded(setup.sampling.seed, task.task_id, sample)
        self.messages: list[dict[str, str]] = []
        self.outcome, self.cut_off = "no_answer", False

    def under(self, condition: str) -> Dialogue[Ending]:
        intent, *details = self.task.shards
        if condition == "full":
            yield from self._turn(self.task.question)
        elif condition in ("concat", SHUFFLED):
            order = _reordered(details, self.seed) if condition == SHUFFLED else details
            yield from self._turn(bulleted([intent, *order]))
        else:
            yield from self._in_pieces(repeating=condition == "snowball")
            if condition == "recap" and self.outcome != "correct":
                yield from self._turn(f"To sum up, here is all that I have told you:\n{bulleted(self.task.shards)}")
        return Ending(self.outcome, self.messages, cut_off=self.cut_off)

    def _in_pieces(self, *, repeating: bool) -> Dialogue[None]:
        user = Helper(self.setup.user_model, self.seed, temperature=1.0) if self.setup.user_model else None
        untold = list(self.task.shards)
        told: list[str] = []
        while untold and self.outcome != "correct":
            position, words = yield from next_shard(user, self.messages, untold)
            del untold[position]
            yield from self._turn(f"So far I have said:\n{bulleted(told)}\n\n{words}" if repeating and told else words)
            told.append(words)

    def _turn(self, words: str) -> Dialogue[None]:
        self.messages.append({"role": "user", "content": words})
        asked = "\n".join(message["content"] for message in self.messages if message["role"] == "user")
        reply = yield from self.setup.sampling.ask(prompt("assistant"), self.messages, self.seed)
        self.messages.append({"role": "assistant", "content": reply.text or "(No reply.)"})
        self.cut_off |= reply.problem == "cut_off"
        if self.setup.judge_model and reply.text:
            answer = yield from answer_by_model(Helper(self.setup.judge_model), asked, reply.text)
        else:
            answer = answer_by_rule(self.task, asked, reply.text)
        if answer is not None:
            self.outcome = "correct" if SCORERS[self.task.scorer].is_right(answer, self.task.expected) else "wrong"


def _reordered(shards: list[str], seed: int) -> list[str]:
    draw, order = random.Random(seed), list(shards)
    while order == shards and len(set(shards)) > 1:
        draw.shuffle(order)
    return order
