"""What a run would call and cost, worked out with no key and no connection."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from workscope.labelling import asking, registry
from workscope.labelling.labeller import Transcript
from workscope.labelling.plan import pilot, plan_labelling
from workscope.labelling.shard import read_transcripts
from workscope.labelling.single_call.labeller import SingleCallLabeller
from workscope.labelling.two_stage.labeller import TwoStageLabeller
from workscope.llm import dialect, tokens
from workscope.llm.endpoint import Endpoint
from workscope.llm.request import Keyed, Request, Usage
from workscope.llm.spending import answers_held
from workscope.study.folder import SETTINGS_FILE, StudyFolder
from workscope.study.run_options import RunOptions

PAID_LABELLERS: dict[str, type[SingleCallLabeller | TwoStageLabeller]] = {
    "llm": SingleCallLabeller,
    "two-stage": TwoStageLabeller,
}
SECONDS_A_CALL, SECONDS_AN_OUTPUT_TOKEN = 1.0, 0.015
USUAL_REASONING_TOKENS = 500
_CALLS_TO_COUNT = 4000


@dataclass(frozen=True)
class Estimate:
    conversations: int
    calls: int
    usage: Usage
    dollars: float | None
    most_dollars: float | None
    """If nothing were cached and every answer ran to its limit."""
    seconds: float


@contextmanager
def scratch_copy(root: Path, changes: Mapping[str, Any]) -> Iterator[StudyFolder]:
    """A throwaway copy of a study, or a new one, into which inputs can be read without the study keeping them."""
    with tempfile.TemporaryDirectory(prefix="workscope-estimate-") as folder:
        copy = Path(folder)
        if (root.expanduser() / SETTINGS_FILE).exists():
            study = StudyFolder.open(root)
            with study.writing("workscope estimate"):
                shutil.copyfile(study.settings_file, copy / SETTINGS_FILE)
                for part in (study.store, study.inbox, study.root / "hash.key"):
                    if part.is_dir():
                        shutil.copytree(part, copy / part.name, copy_function=_link_or_copy)
                    elif part.exists():
                        shutil.copy(part, copy)
        yield StudyFolder.open(copy, create=True).with_settings({**changes, "privacy.remove_inbox_files": False})


def _link_or_copy(source: str, target: str) -> None:
    # Parquet files are replaced and inbox files only read, so a link cannot let a change through.
    if source.endswith(".parquet") or "inbox" in Path(target).parts:
        try:
            return Path(target).symlink_to(source)
        except OSError:
            pass
    shutil.copy2(source, target)
    return None


def work_for(study: StudyFolder, population: pl.DataFrame, name: str, options: RunOptions) -> tuple[str, pl.DataFrame]:
    """The id of the label set that this labeller would make, and what it would be given."""
    changes = {"labelling.labeller": name, "labelling.label_set": None}
    label_set = registry.active_label_set(study.with_settings(changes, save=False))
    return label_set.id, plan_labelling(study, population, label_set, options)


def transcripts_of(study: StudyFolder, work: pl.DataFrame) -> Iterator[Transcript]:
    for (shard,), part in work.group_by("shard", maintain_order=True):
        yield from read_transcripts(study, str(shard), part)


def foreseen_bodies(study: StudyFolder, name: str, work: pl.DataFrame) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each conversation's id, with the body of its first call."""
    client = asking.open_client(study, RunOptions(stored_answers_only=True))
    labeller = PAID_LABELLERS[name](study, client)
    for transcript in transcripts_of(study, work):
        request, _ = labeller.foresee(transcript)[0]
        yield transcript.conversation_id, client.endpoint.body(Keyed("", study.settings.llm.model, request))


def estimate(study: StudyFolder, population: pl.DataFrame, name: str, options: RunOptions) -> Estimate:
    """Calls are counted over all the work; tokens over a seeded sample of it, where it is large."""
    client = asking.open_client(study, RunOptions(stored_answers_only=True))
    labeller, endpoint = PAID_LABELLERS[name](study, client), client.endpoint
    account, work = work_for(study, population, name, options)
    calls_each, held = len(labeller.foresee(Transcript("", []))), answers_held(study, account)
    distinct = work.unique(["content_hash", "attempt"], keep="first", maintain_order=True)
    due = [max(calls_each - held.get(row, 0), 0) for row in distinct.select("content_hash", "attempt").iter_rows()]
    unanswered = distinct.filter(pl.Series(due, dtype=pl.Int64) > 0)

    sample = pilot(unanswered, _CALLS_TO_COUNT // calls_each, study.settings.seed)
    counted = [
        _count(endpoint, request, answer_tokens)
        for transcript in transcripts_of(study, sample)
        for request, answer_tokens in labeller.foresee(transcript)
    ]
    calls, settings, tariff = sum(due), study.settings.llm, endpoint.tariff(study.settings.llm.model)
    if not counted:
        return Estimate(work.height, 0, Usage(), 0.0, 0.0, 0.0)
    scale = calls / len(counted)
    inputs, cached, _, outputs = (round(sum(part) * scale) for part in zip(*(row[0] for row in counted), strict=True))
    first_prefix = counted[0][0].cached_tokens  # The first call writes what the others read.
    seconds = max(
        (calls * SECONDS_A_CALL + outputs * SECONDS_AN_OUTPUT_TOKEN) / min(endpoint.concurrency, calls),
        60 * calls / (settings.requests_per_minute or float("inf")),
        60 * (inputs + scale * sum(row[1] for row in counted)) / (settings.tokens_per_minute or float("inf")),
    )
    dollars = most_dollars = None
    if tariff:
        warming = tariff.dollars(Usage(first_prefix, 0, first_prefix)) - tariff.dollars(
            Usage(first_prefix, first_prefix)
        )
        dollars = warming + scale * sum(tariff.dollars(row[0]) for row in counted)
        most_dollars = scale * sum(row[2] for row in counted)
    usage = Usage(inputs, max(cached - first_prefix, 0), 0, outputs)
    return Estimate(work.height, calls, usage, dollars, most_dollars, seconds)


def _count(endpoint: Endpoint, request: Request, answer_tokens: int) -> tuple[Usage, int, float]:
    """A call's expected usage, the limit on its output, and the bound on its cost."""
    call = Keyed("", endpoint.settings.model, request)
    prefix, limit = tokens.prefix_tokens(request), endpoint.most_output_tokens(call)
    cached = prefix if prefix >= dialect.FEWEST_CACHED_TOKENS else 0
    outputs = answer_tokens + (USUAL_REASONING_TOKENS if limit > request.max_tokens else 0)
    return Usage(tokens.input_tokens(request), cached, 0, outputs), limit, endpoint.most_dollars(call) or 0.0
