"""`workscope export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from workscope.cli.options import DEFAULT_STUDY, StudyOption
from workscope.progress import notice


def export(
    table: Annotated[
        str,
        typer.Argument(
            metavar="TABLE", help="occupations, activities, conversations, matches, messages, rejected, and more."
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
