"""`workscope validate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workscope.cli.options import DEFAULT_STUDY, StudyOption
from workscope.errors import StoppedEarly, UserError
from workscope.progress import notice

if TYPE_CHECKING:
    from workscope.study.folder import StudyFolder


def validate(
    labels: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[LABELS]...", help="Label files (CSV, xlsx or Parquet) to store.", show_default=False),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every row, as JSON.")] = False,
    skip_unknown: Annotated[
        bool, typer.Option("--skip-unknown", help="Leave out rows about conversations that the study lacks.")
    ] = False,
    remove: Annotated[
        str | None, typer.Option(metavar="NAME", help="First remove this annotator's labels and corrections.")
    ] = None,
    study: StudyOption = DEFAULT_STUDY,
) -> None:
    """Store annotators' labels, and report how far the labeller agrees with them."""
    from workscope.study.folder import StudyFolder
    from workscope.study.results import require_results
    from workscope.study.run_options import RunOptions
    from workscope.validation import report
    from workscope.validation.annotators import remove_annotator

    folder = StudyFolder.open(study)
    if folder.settings.scoring.metrics == "published":
        raise UserError("This study scores the paper's published metrics, so it has no labeller to validate.")
    require_results(folder)
    if remove:
        notice(f"Removed what {remove} gave for {remove_annotator(folder, remove):,} conversations.")
    if labels:
        _store(folder, labels, skip_unknown)

    from workscope.orchestration.runs import refresh

    try:
        results = refresh(folder, RunOptions(publish_only=True))
    except StoppedEarly as stop:  # As when the labeller has changed since the last run.
        raise StoppedEarly(f"{stop} The annotators' labels are kept: run `workscope run`, then validate.") from stop
    given = results.table("given_labels").select("conversation_id").unique()
    statuses = results.table("conversations").join(given, on="conversation_id", how="semi")["status"]
    if left_out := statuses.filter(statuses != "labelled").value_counts().sort("status").rows():
        counts = ", ".join(f"{count:,} {status}" for status, count in left_out)
        notice(f"Conversations that have annotators' labels but not the labeller's are left out: {counts}.")
    if as_json:
        print(json.dumps(report.as_json(results), indent=2))
    else:
        print(report.as_text(results, folder.settings.validation.kappa_floor))


def _store(study: "StudyFolder", paths: list[Path], skip_unknown: bool) -> None:
    from workscope.study.results import require_results
    from workscope.study.shards import read_all_rows
    from workscope.validation.annotators import Annotators, add_answers
    from workscope.validation.label_files import read_label_files
    from workscope.validation.store import read_part

    activities, annotators = require_results(study).edition.activities, Annotators(read_part(study, "answers"))
    read = read_label_files(paths, read_all_rows(study), activities, annotators, skip_unknown=skip_unknown)
    add_answers(study, read.answers)
    conversations, names = (read.answers[name].n_unique() for name in ("conversation_id", "annotator"))
    notice(f"Stored labels of {conversations:,} conversations by {names:,} annotator{'s' * (names != 1)}.")
    for count, why in (
        (read.blank_rows, "hold no label"),
        (read.unknown_rows, "name conversations that the study lacks"),
    ):
        if count:
            notice(f"Left out {count:,} rows that {why}.")
