"""Options for reading input files."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from workscope.errors import UserError

ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=HEADER",
        help="Name the column that holds id, role, text, prompt, response, turn, timestamp, user, feedback, app or "
        "model. Repeatable; the study remembers it.",
        show_default=False,
    ),
]
PeopleOption = Annotated[
    Path | None,
    typer.Option("--people", metavar="FILE", help="A table of user id or e-mail address to department, job and so on."),
]
FeedbackOnlyOption = Annotated[
    bool, typer.Option("--feedback-only", help="These inputs feed the thumbs rates and not the shares.")
]
DateOrderOption = Annotated[
    str | None,
    typer.Option("--date-order", metavar="ORDER", help="day-first or month-first, for dates such as 03/04/2025."),
]


def reading_settings(column: list[str] | None, date_order: str | None) -> dict[str, Any]:
    """The settings that these flags change, for `StudyFolder.with_settings`. `FIELD=` undoes a mapping."""
    from workscope.study.settings.intake import ColumnField, DateOrder

    changes: dict[str, Any] = {}
    for mapping in column or ():
        field, equals, header = (part.strip() for part in mapping.partition("="))
        field = {"user_id": "user", "conversation_id": "id", "content": "text"}.get(field.lower(), field.lower())
        if not equals or field not in get_args(ColumnField):
            raise UserError(
                f"--column {mapping} is not FIELD=HEADER, as in --column prompt=Question. "
                f"The fields are {', '.join(get_args(ColumnField))}."
            )
        changes[f"reading.columns.{field}"] = header or None
    if date_order is not None:
        if date_order not in get_args(DateOrder):
            raise UserError(f"--date-order takes day-first or month-first, not {date_order!r}.")
        changes["reading.date_order"] = date_order
    return changes
