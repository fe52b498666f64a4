"""Labelling through files in OpenAI's batch format, for a site with no connection or an offline runner."""

from collections import deque
from contextlib import suppress
from pathlib import Path

import polars as pl

from workscope.errors import StoppedEarly, UserError
from workscope.labelling import registry
from workscope.labelling.asking import answer_redactor
from workscope.labelling.plan import adopt_label_set, plan_labelling
from workscope.labelling.shard import read_transcripts
from workscope.llm.batch_files import (
    Receipt,
    exported_files,
    may_overwrite,
    output_lines,
    stop_awaiting_exports,
    store_output,
)
from workscope.llm.endpoint import Endpoint
from workscope.llm.ledger import open_ledger
from workscope.progress import notice
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import register
from workscope.study.run_options import RunOptions


def export_requests(study: StudyFolder, population: pl.DataFrame, options: RunOptions) -> dict[str, int]:
    """Write every request that has no answer to `options.export_to`. Returns how many each file holds."""
    if study.settings.labelling.label_set:
        raise UserError("labelling.label_set in study.toml pins the labels, so nothing is labelled. Remove it first.")
    if study.settings.labelling.labeller == "cascade":
        raise UserError("The cascade learns from each answer, so it cannot go through files. Use --labeller llm.")
    if not may_overwrite(Path(options.export_to or "")):
        raise UserError(f"{options.export_to} exists, and is not an earlier export of requests. Give -o another name.")
    label_set = registry.active_label_set(study)
    work = plan_labelling(study, population, label_set, options)
    adopt_label_set(study, population, label_set, work, relabel=options.relabel)
    labeller = registry.open_labeller(study, options)
    with open_ledger(study) as ledger:
        if repeated := stop_awaiting_exports(ledger):
            notice(f"{repeated:,} requests of an earlier export have no answer yet. Run only the new file.")
        for (shard,), part in work.group_by("shard", maintain_order=True):
            with suppress(StoppedEarly):
                deque(labeller.label(read_transcripts(study, str(shard), part)), maxlen=0)
        register(study, label_set)
        return {path: count for _, path, count in exported_files(ledger, options.run_id)}


def import_answers(study: StudyFolder, path: Path) -> Receipt:
    if not path.is_file():
        raise UserError(f"There is no file {path}. Name the output file of a batch.")
    with open_ledger(study) as ledger:
        receipt = store_output(Endpoint(study), ledger, output_lines(path), answer_redactor(study))
    if not (receipt.batches or receipt.known):
        if receipt.foreign:
            raise UserError(f"{path} answers no request that this study exported. Check --study.")
        raise UserError(f"{path} holds no batch output: JSON Lines, each line with `custom_id` and `response`.")
    return receipt
