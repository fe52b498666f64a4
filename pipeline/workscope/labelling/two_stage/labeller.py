"""Labelling each conversation with a summary, blocks of verdicts for each side, and a judgement of completion."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import polars as pl

from workscope.errors import UserError
from workscope.labelling import asking
from workscope.labelling.encoder import REPOSITORY, Vectors, load_encoder
from workscope.labelling.labeller import Label, Match, Transcript
from workscope.labelling.prompts import load_prompt, with_guidance
from workscope.labelling.transcripts import Rendered, render
from workscope.labelling.two_stage import form
from workscope.labelling.two_stage.ordering import nearest_first
from workscope.llm.client import Client
from workscope.llm.request import Request
from workscope.llm.tokens import estimate_tokens
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet
from workscope.study.run_options import RunOptions
from workscope.tables.vocabulary import SIDES, Side
from workscope_reference.edition import INSTALL_COMMAND, load_edition, official_installed
from workscope_reference.guide import activity_guide

NAME = "two-stage"
BLOCK = 20
PROMPTS = ("two_stage_summary", "two_stage_judge", "two_stage_completion")
MAX_ANSWER_TOKENS = 400
_USUAL_SUMMARY_TOKENS, _USUAL_COMPLETION_TOKENS, _TOKENS_A_VERDICT, _USUAL_SHORTLIST = 110, 50, 4, 40
_FIXED_TOKENS = 1200 + 2 * MAX_ANSWER_TOKENS
_CONVERSATIONS_AT_ONCE = 500


def describe(study: StudyFolder) -> LabelSet:
    settings, prompts = study.settings.llm, [load_prompt(name) for name in PROMPTS]
    version = "/".join(prompt.version for prompt in prompts)
    return asking.label_set(
        settings, NAME, version, [prompt.text for prompt in prompts], settings.shortlist, REPOSITORY
    )


def open_labeller(study: StudyFolder, options: RunOptions) -> "TwoStageLabeller":
    if not official_installed():
        raise UserError(f"The two-stage labeller judges O*NET's official titles. Run `{INSTALL_COMMAND}` first.")
    return TwoStageLabeller(study, asking.open_client(study, options))


@dataclass
class _Case:
    """A conversation on its way to a label."""

    transcript: Transcript
    rendered: Rendered
    sentences: dict[Side, list[str]] = field(default_factory=dict)
    outcome: dict[str, Any] = field(default_factory=dict)
    matches: list[Match] = field(default_factory=list)
    answers_due: int = 0
    problem: str | None = None


class TwoStageLabeller:
    def __init__(self, study: StudyFolder, client: Client) -> None:
        self._settings, self._client, self._account = study.settings.llm, client, describe(study).id
        texts = (with_guidance(load_prompt(name).text, self._settings.guidance) for name in PROMPTS)
        self._summary_prompt, self._judge_prompt, self._completion_prompt = texts
        # Without the official edition, only `foresee` is reached: the guide's names stand in for the titles.
        guide = activity_guide().with_columns(title=pl.col("name"))
        activities = (load_edition("official").activities if official_installed() else guide).sort("iwa_id")
        self._ids, self._titles = activities["iwa_id"].to_list(), activities["title"].to_list()

    def label(self, transcripts: Sequence[Transcript]) -> Iterator[Label]:
        for start in range(0, len(transcripts), _CONVERSATIONS_AT_ONCE):
            yield from self._label_some(transcripts[start : start + _CONVERSATIONS_AT_ONCE], refit=0)
        self._client.raise_if_unanswered()

    def foresee(self, transcript: Transcript) -> list[tuple[Request, int]]:
        """The calls that a conversation takes, each with the usual length of its answer; the order is a stand-in."""
        case = self._case(transcript, refit=0)
        order = range(_USUAL_SHORTLIST if self._settings.shortlist else len(self._ids))
        blocks = [request for side in SIDES for request in self._blocks(case, side, order)]
        return [
            (self._summary(case), _USUAL_SUMMARY_TOKENS),
            *((request, _TOKENS_A_VERDICT * len(request.tag[2]) + 1) for request in blocks),
            (self._completion(case), _USUAL_COMPLETION_TOKENS),
        ]

    def _label_some(self, transcripts: Sequence[Transcript], refit: int) -> Iterator[Label]:
        self._client.inspect()
        title_vectors = _title_vectors(tuple(self._titles))  # First: a missing encoder must show before any cost.
        cases = [self._case(transcript, refit) for transcript in transcripts]
        yield from self._ask(map(self._summary, cases))
        yield from self._ask(call for case in cases if case.sentences for call in self._judging(case, title_vectors))
        too_long = []
        for case in cases:
            if case.problem == "too_long" and refit < asking.REFITS:
                too_long.append(case.transcript)
            elif case.problem:
                yield asking.failure(case.transcript, NAME, case.problem, case.rendered.shortened)
        if too_long:
            yield from self._label_some(too_long, refit + 1)

    def _ask(self, requests: Iterable[Request]) -> Iterator[Label]:
        """Enter each answer in its case, and yield the label of each case that this makes whole."""
        for request, answer in self._client.answers(requests):
            case, step, block = request.tag
            try:
                text = asking.whole_text(answer)
                if step == "summary":
                    case.sentences = form.read_summary(text)
                    continue
                if step == "completion":
                    case.outcome = form.read_completion(text)
                else:
                    scopes = zip(block, form.read_verdicts(text, len(block)), strict=True)
                    case.matches += [Match(step, self._ids[row], scope) for row, scope in scopes if scope is not None]
            except asking.Unusable as problem:
                case.problem = min(case.problem or str(problem), str(problem))  # Whatever the order of arrival.
                continue
            case.answers_due -= 1
            if not case.answers_due:
                name, matches, shortened = (
                    case.transcript.conversation_id,
                    sorted(case.matches),
                    case.rendered.shortened,
                )
                yield Label(name, labelled_by=NAME, matches=matches, shortened=shortened, **case.outcome)

    def _case(self, transcript: Transcript, refit: int) -> _Case:
        fixed = _FIXED_TOKENS + estimate_tokens(self._settings.guidance)
        limit = asking.transcript_limit(self._settings, self._client.endpoint.context_tokens, fixed, refit)
        return _Case(transcript, render(transcript.messages, limit))

    def _judging(self, case: _Case, title_vectors: Vectors) -> list[Request]:
        requests = [self._completion(case)]
        for side, sentences in case.sentences.items():
            order = nearest_first(title_vectors, load_encoder().embed(sentences), shortlist=self._settings.shortlist)
            requests += self._blocks(case, side, order)
        case.answers_due = len(requests)
        return requests

    def _summary(self, case: _Case) -> Request:
        return self._request(case, "summary", self._summary_prompt, form.SUMMARY, form.read_summary)

    def _completion(self, case: _Case) -> Request:
        return self._request(case, "completion", self._completion_prompt, form.COMPLETION, form.read_completion)

    def _blocks(self, case: _Case, side: Side, order: Sequence[int]) -> Iterator[Request]:
        for start in range(0, len(order), BLOCK):
            block = order[start : start + BLOCK]
            read = partial(form.read_verdicts, count=len(block))
            yield self._request(case, side, self._judge_prompt, form.verdicts_schema(len(block)), read, block)

    def _request(
        self,
        case: _Case,
        step: Any,
        prompt: str,
        schema: Mapping[str, Any],
        read: Callable[[str], object],
        block: Sequence[int] = (),
    ) -> Request:
        content = case.rendered.text
        if block:
            listed = "\n".join(f"{number} {self._titles[row]}" for number, row in enumerate(block, 1))
            content += f"\n\nSide: {asking.SIDE_FIELDS[step]}\n{listed}"
        tag = (case, step, block)
        return asking.request_about(
            case.transcript, self._account, prompt, content, schema, MAX_ANSWER_TOKENS, read, tag
        )


@cache
def _title_vectors(titles: tuple[str, ...]) -> Vectors:
    return load_encoder().embed(titles)
