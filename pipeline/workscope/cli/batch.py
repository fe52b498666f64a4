"""`workscope batch`: labelling through batch files, and the batches that a study waits for."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from workscope.cli.intake_options import ColumnOption, DateOrderOption, reading_settings
from workscope.cli.options import (
    DEFAULT_STUDY,
    BaseUrlOption,
    InputsArgument,
    LabellerOption,
    LimitOption,
    ModelOption,
    StudyOption,
    model_settings,
)
from workscope.errors import UserError
from workscope.progress import notice

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Label through files in OpenAI's batch format.")


@app.command()
def export(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A full FILE goes on in FILE-2.")],
    inputs: InputsArgument = None,
    study: StudyOption = DEFAULT_STUDY,
    labeller: LabellerOption = None,
    model: ModelOption = None,
    base_url: BaseUrlOption = None,
    limit: LimitOption = None,
    relabel: Annotated[bool, typer.Option("--relabel", help="Go ahead after a change of model or prompt.")] = False,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Include failed and refused ones.")] = False,
    column: ColumnOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Write the redacted requests that have no answer yet. Needs no key and no connection."""
    from workscope.conversations.intake import take_in
    from workscope.conversations.population import study_population
    from workscope.labelling.batch_exchange import export_requests
    from workscope.study.folder import StudyFolder
    from workscope.study.run_options import RunOptions

    path = output.expanduser().resolve()
    if path.is_dir() or not path.parent.is_dir() or path in [Path(name).resolve() for name in inputs or ()]:
        raise UserError(f"{output} cannot be written. -o takes a file in an existing folder, and not an input.")
    folder = StudyFolder.open(study, create=True)
    if (labeller or folder.settings.labelling.labeller) == "embedded":
        labeller = "llm"
    changes = model_settings(model, base_url, labeller) | reading_settings(column, date_order)
    options = RunOptions(
        inputs=tuple(inputs or ()), limit=limit, relabel=relabel, retry_failed=retry_failed, export_to=str(path)
    )
    with folder.writing("workscope batch export"):
        changed = folder.with_settings(changes, save=False)
        if rejected := sum(record.rejected for record in take_in(changed, options)):
            notice(f"{rejected:,} records cannot be read; `workscope export rejected` lists them after the import.")
        population = study_population(changed)
        if population.is_empty():
            raise UserError("The study is empty. Name files to read: `workscope batch export chats.jsonl -o FILE`.")
        files = export_requests(changed, population, options)
        folder.with_settings(changes)
    for name, count in files.items():
        print(f"{name}: {count:,} requests of the {changed.settings.labelling.labeller} labeller")
    if files:
        notice("Run them, then give the output to `workscope batch import FILE`.")
    else:
        notice("Every request is answered or submitted, so no file was written.")


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Output and error files of a batch.")],
    study: StudyOption = DEFAULT_STUDY,
) -> None:
    """Store the answers to exported requests, and publish the results. Needs no key and no connection."""
    from workscope.labelling.batch_exchange import import_answers
    from workscope.orchestration.runs import refresh
    from workscope.publishing.summary import summarise
    from workscope.study.folder import StudyFolder
    from workscope.study.run_options import RunOptions

    folder = StudyFolder.open(study)
    with folder.writing("workscope batch import"):
        for path in files:
            receipt = import_answers(folder, path)
            faults = Counter(reply.detail for reply in receipt.faults.values())
            others = {
                "already stored": receipt.known,
                "for forgotten conversations, dropped": receipt.forgotten,
                "for no request of this study": receipt.foreign,
                **{f"unanswered ({detail})": count for detail, count in faults.items()},
                f"unreadable (first at line {min(receipt.unreadable_lines, default=0)})": len(receipt.unreadable_lines),
            }
            counts = [f"{receipt.answers:,} answers stored", *(f"{n:,} {what}" for what, n in others.items() if n)]
            notice(f"{path}: {'; '.join(counts)}.")
        results = refresh(folder, RunOptions(stored_answers_only=True))
    print(summarise(folder, results))
    if results.manifest.run.stopped:
        notice(f"Not all is labelled: {results.manifest.run.stopped}")


@app.command()
def status(study: StudyOption = DEFAULT_STUDY) -> None:
    """List the batches that the study waits for, as the last run saw them."""
    from workscope.llm.batches import open_batches
    from workscope.llm.ledger import open_ledger
    from workscope.study.folder import StudyFolder

    with open_ledger(StudyFolder.open(study)) as ledger:
        batches = open_batches(ledger)
    for batch in batches:
        where = f"{batch.remote_id or 'a batch'} at {batch.address} ({batch.status or 'unconfirmed'})"
        print(f"{batch.exported_to or where}: {batch.awaited:,} requests, since {batch.created_at}")
    if not batches:
        print("No batch is waiting.")


@app.command()
def cancel(study: StudyOption = DEFAULT_STUDY) -> None:
    """Cancel submitted batches and stop waiting for exported ones, so that a run can send what is left."""
    from workscope.llm.batch_files import stop_awaiting_exports
    from workscope.llm.batches import cancel_submitted
    from workscope.llm.endpoint import Endpoint
    from workscope.llm.ledger import open_ledger
    from workscope.study.folder import StudyFolder

    folder = StudyFolder.open(study)
    with folder.writing("workscope batch cancel"), open_ledger(folder) as ledger:
        lines = list(cancel_submitted(Endpoint(folder), ledger))
        if released := stop_awaiting_exports(ledger):
            lines.append(f"The study no longer waits for {released:,} exported requests.")
    print("\n".join(lines) or "No batch is waiting.")
