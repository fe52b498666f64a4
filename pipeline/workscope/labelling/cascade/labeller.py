"""`--labeller cascade`, set up from what the study already holds."""

from functools import partial

import polars as pl

from workscope.errors import UserError
from workscope.labelling.cascade.checks import read_checks, store_checks
from workscope.labelling.embedded import labeller as embedded
from workscope.labelling.labeller import Label, Labeller, Match, Transcript
from workscope.labelling.shard import read_transcripts
from workscope.labelling.single_call import labeller as single_call
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet, current_labels, label_set_folder
from workscope.study.run_options import RunOptions
from workscope.study.shards import read_all_rows

CAVEAT = (
    "Where the cascade's local model answered, its completion and scope are unchecked. The table cascade_shares "
    "corrects the shares by the LLM's random checks; the scores use the labels as given."
)


def describe(study: StudyFolder) -> LabelSet:
    teacher = single_call.describe(study)
    return LabelSet(
        labeller="cascade", model=teacher.model, version=teacher.version, caveats=(*teacher.caveats, CAVEAT)
    )


def open_labeller(study: StudyFolder, options: RunOptions) -> Labeller:
    from workscope.labelling.cascade.routing import MOST_LESSONS, CascadeLabeller

    if options.batch:
        raise UserError(
            "The cascade learns from each round of answers, so it cannot wait for a batch. Leave out --batch."
        )
    label_set = describe(study)
    teacher = single_call.open_labeller(study, options, account=label_set.id)
    folder = label_set_folder(study, label_set)
    checks = read_checks(folder)
    lessons = _lessons(study, label_set, checks.tail(MOST_LESSONS))
    return CascadeLabeller(
        teacher, study.settings.cascade, study.settings.seed, checks, lessons, partial(store_checks, folder)
    )


def _lessons(study: StudyFolder, label_set: LabelSet, checks: pl.DataFrame) -> list[tuple[Transcript, Label]]:
    """Encoded again from the stored text, so that nothing of a text outlives it."""
    rows = read_all_rows(study).join(checks, on=["conversation_id", "content_hash"], how="semi")
    taught = current_labels(study, label_set, rows).filter(pl.col("labelled_by") != embedded.NAME, status="labelled")
    labels = {
        row["conversation_id"]: Label(
            row["conversation_id"],
            "labelled",
            row["labelled_by"],
            [Match(**match) for match in row["matches"]],
            row["completion"],
            row["use"],
        )
        for row in taught.iter_rows(named=True)
    }
    return [
        (transcript, labels[transcript.conversation_id])
        for (shard,), part in rows.join(taught, on="conversation_id", how="semi").group_by("shard", maintain_order=True)
        for transcript in read_transcripts(study, str(shard), part)
    ]
