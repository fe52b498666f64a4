"""`workscope reference install`, and the one-time offer to run it."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from workscope.errors import StoppedEarly
from workscope.progress import notice
from workscope_reference.cache import cache_folder, official_archive
from workscope_reference.errors import ReferenceDataError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="The O*NET and BLS data behind the scores.")


@app.command()
def install(
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Take the files from this folder (or one file); download nothing."),
    ] = None,
    contact: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="Sent with each download; bls.gov often refuses without one.")
    ] = None,
) -> None:
    """Build the official edition from the publishers' files, in WORKSCOPE_CACHE or your cache folder."""
    from workscope_reference.install import install_official, what_to_fetch

    installation = install_official(source, contact=contact, report=notice)
    edition = installation.edition
    print(
        f"Installed the official edition in {official_archive().parent}: {edition.occupations.height} occupations, "
        f"{edition.activities.height} activities, {edition.tasks['task_id'].n_unique():,} tasks."
    )
    for credit in edition.sources:
        print(f"  {credit}")
    for caveat in edition.caveats:
        notice(caveat)
    if installation.problems:
        raise StoppedEarly(f"the edition is built from the files at hand.\n{what_to_fetch(installation.problems)}")
    notice("A study is scored on it from its next `workscope run`; nothing is labelled again.")


def offer_install_once() -> None:
    """Ask a person at a terminal, once per cache folder. A failed install does not stop the run that asked."""
    offered = cache_folder() / "install-offered"
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        return
    if official_archive().exists() or offered.exists():
        return
    try:
        offered.parent.mkdir(parents=True, exist_ok=True)
        offered.touch()
    except OSError:
        return  # Nothing could be installed there either.
    notice("The official reference edition adds task ratings, physical-task flags, education and published indices.")
    if not typer.confirm("Download it now from O*NET, BLS, GitHub and Hugging Face?", default=False, err=True):
        notice("Using the bundled edition. `workscope reference install` adds the official one at any time.")
        return
    try:
        install()
    except (ReferenceDataError, StoppedEarly) as error:
        notice(f"The install is incomplete: {error}")
