"""`workscope annotate`."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from workscope.cli.dashboard import DEFAULT_HOST, HostOption, PortOption
from workscope.cli.options import DEFAULT_STUDY, StudyOption
from workscope.progress import notice


def annotate(
    port: PortOption = 8051,
    host: HostOption = DEFAULT_HOST,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the sample as an .xlsx or .csv to fill in; serve nothing."),
    ] = None,
    study: StudyOption = DEFAULT_STUDY,
) -> None:
    """Serve the page on which people label a blind random sample, and resolve what needs review."""
    from workscope.study.folder import StudyFolder
    from workscope.validation.desk import Desk
    from workscope.validation.queues import labels_needed
    from workscope.validation.sheet import check_sheet_path, write_sheet
    from workscope_dashboards.annotation.app import create_app
    from workscope_dashboards.serving import required_password, serve_app

    folder = StudyFolder.open(study)
    where = f"--study {shlex.quote(str(folder.root))}"
    if sheet:
        check_sheet_path(sheet)
    else:
        required_password(host)
    desk = Desk.open(folder)
    notice(f"{labels_needed(desk.queues['sample'])} validation.sample_size in study.toml sets the sample's size.")
    if sheet:
        write_sheet(folder, desk.queues["sample"], desk.activities, sheet)
        notice(
            f"Wrote {sheet}, which holds redacted transcripts. Fill it in from the top, with your name under "
            f"annotator, then run `workscope validate {shlex.quote(str(sheet))} {where}`."
        )
        return
    notice(_tally(desk.progress()))
    with suppress(KeyboardInterrupt):
        serve_app(create_app(desk), "annotation page", host=host, port=port)
    notice(f"{_tally(desk.progress())} `workscope validate {where}` brings the results up to date.")


def _tally(progress: dict[str, dict[str, int]]) -> str:
    sample, review = progress["sample"], progress["review"]
    return (
        f"People have labelled {sample['done']:,} of the {sample['size']:,} in the sample, and resolved "
        f"{review['done']:,} of the {review['size']:,} that need review."
    )
