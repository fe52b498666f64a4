"""`workscope export`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workscope.cli.options import DEFAULT_STUDY, StudyOption
from workscope.errors import UserError
from workscope.progress import notice

if TYPE_CHECKING:
    from workscope.study.folder import StudyFolder


def export(
    table: Annotated[
        str,
        typer.Argument(
            metavar="TABLE",
            help="occupations, activities, conversations, matches, messages, rejected and more; or bundle.",
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .csv, .parquet or .xlsx file.")
    ] = None,
    study: StudyOption = DEFAULT_STUDY,
) -> None:
    """Write a table: CSV on stdout, or a file in the format of its ending."""
    from workscope.publishing.exports import study_table
    from workscope.study.folder import StudyFolder
    from workscope.study.results import current_results
    from workscope.study.table_files import csv_text, write_table_file

    folder = StudyFolder.open(study)
    if table == "bundle":
        _export_bundle(folder, output)
        return
    frame = study_table(folder, table)
    if output:
        write_table_file(frame, output)
        notice(f"Wrote {output}.")
    else:
        sys.stdout.buffer.write(csv_text(frame.clear().collect()).encode())
        for batch in frame.collect_batches():
            sys.stdout.buffer.write(csv_text(batch, header=False).encode())
        sys.stdout.buffer.flush()
    if results := current_results(folder):
        notice("\n".join([f"Reference edition: {results.manifest.edition}.", *results.manifest.caveats]))


def _export_bundle(study: "StudyFolder", output: Path | None) -> None:
    from workscope.orchestration.runs import refresh
    from workscope.publishing.bundle import write_bundle
    from workscope.study.results import require_results
    from workscope.study.run_options import RunOptions

    if output is None:
        raise UserError("A bundle is a zip file. Name it, as in `workscope export bundle -o bundle.zip`.")
    require_results(study)
    with study.writing("workscope export bundle"):
        refresh(study, RunOptions(publish_only=True))
        write_bundle(study, output)
    notice(
        f"Wrote {output}. It holds no message text, but it does hold each conversation's id, time, slices (those from "
        "--people too) and labels, and the names of input files and annotators."
    )
