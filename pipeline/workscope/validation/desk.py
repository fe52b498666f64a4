"""Handing conversations to several annotators at once, and keeping each step of their answers."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from workscope.errors import UserError
from workscope.study.folder import StudyFolder
from workscope.study.results import require_results
from workscope.tables.columns import polars_schema
from workscope.tables.validation import NOT_FULL, Answers
from workscope.tables.vocabulary import SIDES, Completion, Use
from workscope.validation.annotators import KEYS, Annotators
from workscope.validation.queues import is_current, open_queues, read_transcript
from workscope.validation.store import VERSION, Part, changing, read_part, write_part
from workscope_reference.guide import activity_guide

Queue = Literal["sample", "review"]
State = Literal["draft", "done", "skipped"]

PARTS: dict[Queue, Part] = {"sample": "answers", "review": "corrections"}
SHARED_EVERY = 5
"""Everyone labels every fifth conversation of the sample, which measures agreement between people."""

# A label file may have answered only part of a conversation.
_WHOLE = (pl.col("state") == "done") & pl.all_horizontal(pl.col(*SIDES, "completion").is_not_null())


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    iwa_id: str
    scope: int | None = Field(default=None, ge=0, le=5)


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user: list[Choice] | None = None
    ai: list[Choice] | None = None
    completion: Completion | None = None
    use: Use | None = None

    def is_complete(self) -> bool:
        sides = (self.user, self.ai)
        scoped = all(side is not None and all(choice.scope is not None for choice in side) for side in sides)
        return scoped and self.completion is not None and self.use is not None


@dataclass(frozen=True)
class Desk:
    study: StudyFolder
    queues: dict[str, pl.DataFrame]
    activities: pl.DataFrame

    @classmethod
    def open(cls, study: StudyFolder) -> Self:
        results = require_results(study)
        activities = activity_guide().join(results.edition.activities.select("iwa_id", "title"), on="iwa_id")
        return cls(study, open_queues(study, results), activities.sort("iwa_id"))

    def people(self) -> list[str]:
        return self._everyone().filter(kind="human")["annotator"].unique().sort().to_list()

    def admit(self, name: str) -> str:
        return Annotators(self._everyone()).admit(name, "human")

    def progress(self, annotator: str | None = None) -> dict[str, dict[str, int]]:
        whole = {queue: self._answers(queue).filter(_WHOLE) for queue in PARTS}
        return {
            queue: {
                "size": self.queues[queue].height,
                "done": answers["conversation_id"].n_unique(),
                "yours": int(answers["annotator"].eq_missing(annotator).sum()),
            }
            for queue, answers in whole.items()
        }

    def next(self, queue: Queue, annotator: str) -> dict[str, Any] | None:
        """Reserve and show their unfinished conversation, or the first free one, or one that another has left open."""
        with changing(self.study):
            answers, mine = self._answers(queue), pl.col("annotator") == annotator

            def having(condition: pl.Expr) -> pl.Expr:
                return pl.col("conversation_id").is_in(answers.filter(condition)["conversation_id"].implode())

            draft, skipped = pl.col("state") == "draft", pl.col("state") == "skipped"
            shared = pl.col("position") % SHARED_EVERY == 0 if queue == "sample" else pl.lit(False)
            turn = (
                pl.when(having(mine & draft))
                .then(0)
                .when(shared | ~having(_WHOLE | draft))
                .then(1)
                .when(~having(_WHOLE))
                .then(2)
            )
            waiting = self.queues[queue].filter(~having(mine & (_WHOLE | skipped))).with_columns(turn=turn)
            for entry in waiting.drop_nulls("turn").sort("turn", maintain_order=True).iter_rows(named=True):
                if shown := self._shown(queue, annotator, entry):
                    if answers.filter(mine, conversation_id=entry["conversation_id"]).is_empty():
                        self._write(queue, annotator, entry, Answer(**shown["answer"]), "draft")
                    return shown
        return None

    def previous(self, queue: Queue, annotator: str, before: str | None) -> dict[str, Any] | None:
        """The last conversation ahead of `before` in the queue that this annotator has seen."""
        earlier = self.queues[queue]
        if before is not None:
            earlier = earlier.head(earlier["conversation_id"].index_of(before) or 0)
        seen = self._answers(queue).filter(annotator=annotator)
        entries = earlier.join(seen, on="conversation_id", how="semi", maintain_order="left").reverse()
        return next(filter(None, (self._shown(queue, annotator, row) for row in entries.iter_rows(named=True))), None)

    def save(self, queue: Queue, annotator: str, conversation_id: str, answer: Answer, state: State) -> None:
        for side in (answer.user or [], answer.ai or []):
            ids = [choice.iwa_id for choice in side]
            if len(set(ids).intersection(self.activities["iwa_id"])) < len(ids):
                raise UserError("An activity is unknown or given twice. Reload the page.")
        if state == "done" and not answer.is_complete():
            raise UserError("The answer is not complete: it needs both sides, each scope, completion and use.")
        entries = self.queues[queue].filter(conversation_id=conversation_id).to_dicts()
        with changing(self.study):
            if not (entries and is_current(self.study, entries[0])):
                raise UserError("This conversation has changed, or has left the queue. Reload the page to go on.")
            self._write(queue, annotator, entries[0], answer, state)

    def _everyone(self) -> pl.DataFrame:
        return pl.concat(read_part(self.study, part) for part in PARTS.values())

    def _answers(self, queue: Queue) -> pl.DataFrame:
        people = read_part(self.study, PARTS[queue]).filter(kind="human")
        return people.join(self.queues[queue], on=VERSION, how="semi")

    def _shown(self, queue: Queue, annotator: str, entry: dict[str, Any]) -> dict[str, Any] | None:
        """In the sample, nothing here comes from the labeller or from another annotator."""
        messages = read_transcript(self.study, entry)
        if messages.is_empty():
            return None
        answer: dict[str, Any] = {"state": "draft"}
        shown = {"conversation_id": entry["conversation_id"], "messages": messages.select("role", "text").to_dicts()}
        if queue == "review":
            matches = entry["matches"]
            shown |= {"reason": entry["reason"] or entry["problem"], "cited": matches}
            answer |= {name: entry[name] for name in ("completion", "use")}
            for side in SIDES:
                answer[side] = [
                    {key: it[key] for key in ("iwa_id", "scope")} for it in matches if it["side"] == side
                ] or None
        for own in (
            self._answers(queue).filter(annotator=annotator, conversation_id=entry["conversation_id"]).to_dicts()
        ):
            answer = own | ({"completion": None} if own["completion"] == NOT_FULL else {})
        return shown | {"state": answer["state"], "answer": {name: answer.get(name) for name in Answer.model_fields}}

    def _write(self, queue: Queue, annotator: str, entry: dict[str, Any], answer: Answer, state: State) -> None:
        facts = {**{name: entry[name] for name in VERSION}, "annotator": annotator, "kind": "human", "state": state}
        new = pl.DataFrame([facts | answer.model_dump()], schema=polars_schema(Answers))
        others = read_part(self.study, PARTS[queue]).join(new, on=KEYS, how="anti", maintain_order="left")
        write_part(self.study, PARTS[queue], pl.concat([others, new]))
