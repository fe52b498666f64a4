"""Options that several commands share. A flag beats the environment, which beats `study.toml`."""

from pathlib import Path
from typing import Annotated, Any

import typer

DEFAULT_STUDY = Path("workscope-study")

StudyOption = Annotated[
    Path, typer.Option("--study", envvar="WORKSCOPE_STUDY", metavar="DIR", help="The study's folder.")
]
InputsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[INPUT]...", help="Files, folders, globs or archives of conversations.", show_default=False
    ),
]
LabellerOption = Annotated[
    str | None,
    typer.Option(envvar="WORKSCOPE_LABELLER", metavar="NAME", help="embedded (default), llm, two-stage or cascade."),
]
ModelOption = Annotated[str | None, typer.Option(envvar="WORKSCOPE_MODEL", metavar="M", help="The model to call.")]
BaseUrlOption = Annotated[
    str | None,
    typer.Option(envvar="WORKSCOPE_BASE_URL", metavar="URL", help="An OpenAI-compatible endpoint."),
]
BudgetOption = Annotated[
    float | None, typer.Option(envvar="WORKSCOPE_BUDGET", min=0, metavar="USD", help="The most this run may spend.")
]
LimitOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Label only a seeded random pilot of N.")]


def model_settings(model: str | None, base_url: str | None, labeller: str | None = None) -> dict[str, Any]:
    """The settings that these flags change, for `StudyFolder.with_settings`."""
    given = {"labelling.labeller": labeller, "llm.model": model, "llm.base_url": base_url}
    return {key: value for key, value in given.items() if value is not None}
