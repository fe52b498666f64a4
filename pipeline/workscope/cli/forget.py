"""`workscope forget`."""

from typing import Annotated

import typer

from workscope.cli.options import DEFAULT_STUDY, StudyOption
from workscope.errors import UserError


def forget(
    user: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A user's id or e-mail address, as in the input. Repeatable.")
    ] = None,
    conversation: Annotated[list[str] | None, typer.Option(metavar="ID", help="A conversation_id. Repeatable.")] = None,
    study: StudyOption = DEFAULT_STUDY,
) -> None:
    """Remove users or conversations from the study for good, and publish again."""
    from workscope.conversations.forgetting import inbox_files_holding_forgotten
    from workscope.orchestration.runs import refresh
    from workscope.publishing import forgetting
    from workscope.study.folder import StudyFolder
    from workscope.study.run_options import RunOptions

    if not (user or conversation):
        raise UserError("Say what to forget, with --user ID or --conversation ID.")
    folder = StudyFolder.open(study)
    with folder.writing("workscope forget"):
        if count := forgetting.forget(folder, conversation or [], user or []):
            print(
                f"Removed {count:,} conversations with their text, labels and stored answers, and all earlier results."
            )
        else:
            print("The study holds no conversation of that user. Check the id's spelling, if you expected some.")
        print("Later imports will leave them out. Your own input files, exports and bundles are not touched.")
        for path in inbox_files_holding_forgotten(folder):
            print(f"Still in the inbox, with something forgotten now or before; remove or edit it: {path}")
        if count:
            refresh(folder, RunOptions(publish_only=True))
            print("Published new results.")
