"""Labelling each conversation with one structured call."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import orjson

from workscope.conversations.redaction import OWN_PLACEHOLDER
from workscope.labelling import asking
from workscope.labelling.labeller import Label, Transcript
from workscope.labelling.prompts import load_prompt
from workscope.labelling.single_call import form
from workscope.labelling.transcripts import render
from workscope.llm.client import Client
from workscope.llm.request import Request
from workscope.llm.tokens import estimate_tokens
from workscope.progress import notice
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet
from workscope.study.run_options import RunOptions

NAME = "llm"
MAX_ANSWER_TOKENS = 500
USUAL_ANSWER_TOKENS = 150
"""A reason and about six matches."""
_ROOM_WORTH_THE_DESCRIPTIONS = 2000


def describe(study: StudyFolder) -> LabelSet:
    settings = study.settings.llm
    text = form.instructions(settings.guidance, names_only=False)
    return asking.label_set(settings, NAME, load_prompt(form.PROMPT).version, text, form.schema())


def open_labeller(study: StudyFolder, options: RunOptions, *, account: str | None = None) -> "SingleCallLabeller":
    """`account` books the cost to another label set, such as a cascade's."""
    return SingleCallLabeller(study, asking.open_client(study, options), account)


class SingleCallLabeller:
    def __init__(self, study: StudyFolder, client: Client, account: str | None = None) -> None:
        self._settings, self._client, self._account = study.settings.llm, client, account or describe(study).id
        self._told_of_names_only = False

    def label(self, transcripts: Sequence[Transcript]) -> Iterator[Label]:
        for refit in range(asking.REFITS + 1):
            too_long = []
            for request, answer in self._client.answers(self.request(each, refit) for each in transcripts):
                transcript, shortened = request.tag
                if answer.problem == "too_long" and refit < asking.REFITS:
                    too_long.append(transcript)
                    continue
                try:
                    fields = form.read_answer(asking.whole_text(answer), len(transcript.messages))
                except asking.Unusable as problem:
                    yield asking.failure(transcript, NAME, str(problem), shortened)
                else:
                    yield Label(transcript.conversation_id, labelled_by=NAME, shortened=shortened, **fields)
            if not (transcripts := too_long):
                break
        self._client.raise_if_unanswered()

    def foresee(self, transcript: Transcript) -> list[tuple[Request, int]]:
        """The calls that a conversation takes, each with the usual length of its answer."""
        return [(self.request(transcript), USUAL_ANSWER_TOKENS)]

    def request(self, transcript: Transcript, refit: int = 0) -> Request:
        context, guidance = self._client.endpoint.context_tokens, self._settings.guidance
        if context is None:
            names_only = refit > 0
        else:
            names_only = asking.transcript_room(context, _fixed_tokens(guidance, False)) < _ROOM_WORTH_THE_DESCRIPTIONS
        if names_only and not self._told_of_names_only:
            self._told_of_names_only = True
            notice(f"The context of {self._settings.model} is small, so it gets the activities' names alone.")
        limit = asking.transcript_limit(self._settings, context, _fixed_tokens(guidance, names_only), refit)
        rendered = render(transcript.messages, limit)
        request = asking.request_about(
            transcript,
            self._account,
            form.instructions(guidance, names_only=names_only),
            rendered.text,
            form.schema(),
            MAX_ANSWER_TOKENS,
            partial(form.read_answer, turns=0),
            (transcript, rendered.shortened),
        )
        return replace(request, redacted_since=any(OWN_PLACEHOLDER in each.text for each in transcript.messages))


@cache
def _fixed_tokens(guidance: str, names_only: bool) -> int:
    text = form.instructions(guidance, names_only=names_only) + orjson.dumps(form.schema()).decode()
    return estimate_tokens(text) + 2 * MAX_ANSWER_TOKENS
