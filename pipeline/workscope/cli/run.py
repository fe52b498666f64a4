"""`workscope run` and `workscope demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workscope.cli import dashboard
from workscope.cli.intake_options import (
    ColumnOption,
    DateOrderOption,
    FeedbackOnlyOption,
    PeopleOption,
    reading_settings,
)
from workscope.cli.options import (
    DEFAULT_STUDY,
    BaseUrlOption,
    BudgetOption,
    InputsArgument,
    LabellerOption,
    LimitOption,
    ModelOption,
    StudyOption,
    model_settings,
)
from workscope.errors import StoppedEarly, UserError
from workscope.progress import notice

if TYPE_CHECKING:
    from workscope.study.folder import StudyFolder
    from workscope.study.run_options import RunOptions


def run(
    inputs: InputsArgument = None,
    study: StudyOption = DEFAULT_STUDY,
    labeller: LabellerOption = None,
    model: ModelOption = None,
    base_url: BaseUrlOption = None,
    budget: BudgetOption = None,
    limit: LimitOption = None,
    batch: Annotated[bool, typer.Option("--batch", help="Submit to the Batch API; a later run collects.")] = False,
    relabel: Annotated[bool, typer.Option("--relabel", help="Pay again after a change of model or prompt.")] = False,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Try failed and refused ones again.")] = False,
    column: ColumnOption = None,
    date_order: DateOrderOption = None,
    people: PeopleOption = None,
    headcount: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of departments, job titles or SOC codes, and heads.")
    ] = None,
    feedback_only: FeedbackOnlyOption = False,
) -> None:
    """Add conversations, label what is new, and publish the results."""
    from workscope.cli.reference import offer_install_once
    from workscope.conversations.people import store_people
    from workscope.publishing.bundle import is_bundle, unpack_bundle
    from workscope.study.folder import StudyFolder
    from workscope.study.run_options import RunOptions
    from workscope.study.shards import shard_names
    from workscope.workforce.headcount import store_headcount

    folder = StudyFolder.open(study, create=True)
    if not (inputs or shard_names(folder) or any(folder.inbox.iterdir()) or folder.results.exists()):
        raise UserError(
            f"The study is empty. Name files to read, as in `workscope run chats.jsonl`, or put them in {folder.inbox}."
        )
    bundles = [Path(name) for name in inputs or () if is_bundle(Path(name))]
    if not bundles:
        offer_install_once()
    elif len(inputs or ()) > 1:
        raise UserError(f"{bundles[0]} is a replication bundle, a whole study. Run it alone.")
    with folder.writing("workscope run"):
        if bundles:
            folder, inputs = unpack_bundle(folder, bundles[0]), None
        if people:
            store_people(folder.with_settings(reading_settings(column, date_order), save=False), people)
        if headcount:
            notice(store_headcount(folder, headcount))
    options = RunOptions(
        inputs=tuple(inputs or ()),
        feedback_only=feedback_only,
        budget=budget,
        limit=limit,
        batch=batch,
        relabel=relabel,
        retry_failed=retry_failed,
    )
    refresh_and_summarise(
        folder, options, model_settings(model, base_url, labeller) | reading_settings(column, date_order)
    )


def demo(
    study: StudyOption = Path("workscope-demo"),
    serve: Annotated[bool, typer.Option(help="Serve the dashboard afterwards.")] = True,
    port: dashboard.PortOption = dashboard.DEFAULT_PORT,
) -> None:
    """Run the bundled synthetic sample, then serve the dashboard."""
    from workscope.demo.study import prepare_demo
    from workscope.study.run_options import RunOptions

    folder = prepare_demo(study)
    refresh_and_summarise(folder, RunOptions(), {})
    if serve:
        dashboard.serve(folder, port=port)


def refresh_and_summarise(study: "StudyFolder", options: "RunOptions", changes: dict[str, Any]) -> None:
    from workscope.orchestration.runs import refresh
    from workscope.publishing.summary import summarise

    results = refresh(study, options, changes)
    print(summarise(study, results), flush=True)
    if results.manifest.run.stopped:
        raise StoppedEarly(results.manifest.run.stopped)
