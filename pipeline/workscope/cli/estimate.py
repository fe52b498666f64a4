"""`workscope estimate`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from workscope.cli.intake_options import ColumnOption, DateOrderOption, reading_settings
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
from workscope.errors import UserError
from workscope.progress import notice

if TYPE_CHECKING:
    from workscope.labelling.estimates import Estimate
    from workscope.study.folder import StudyFolder

PREVIEWED = 5


def estimate(
    inputs: InputsArgument = None,
    study: StudyOption = DEFAULT_STUDY,
    labeller: LabellerOption = None,
    model: ModelOption = None,
    base_url: BaseUrlOption = None,
    budget: BudgetOption = None,
    limit: LimitOption = None,
    preview: Annotated[
        bool, typer.Option("--preview", help=f"Print the requests as they would be sent: {PREVIEWED}, or --limit.")
    ] = False,
    column: ColumnOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Count the calls, tokens, cost and time of labelling. Nothing is sent, spent or stored."""
    from workscope.conversations.intake import take_in
    from workscope.conversations.population import study_population
    from workscope.labelling import estimates
    from workscope.labelling.plan import pilot
    from workscope.study.run_options import RunOptions

    changes = model_settings(model, base_url, labeller) | reading_settings(column, date_order)
    options = RunOptions(inputs=tuple(inputs or ()), limit=limit)
    with estimates.scratch_copy(study, changes) as copy:
        if rejected := sum(record.rejected for record in take_in(copy, options)):
            notice(f"{rejected:,} records cannot be read, and are not counted.")
        population = study_population(copy)
        if population.is_empty():
            raise UserError("There is nothing to estimate. Name files to read, as in `workscope estimate chats.jsonl`.")
        if not preview:
            found = {name: estimates.estimate(copy, population, name, options) for name in estimates.PAID_LABELLERS}
            print(_report(copy, population.height, found, copy.settings.llm.budget if budget is None else budget))
            return
        name = "two-stage" if copy.settings.labelling.labeller == "two-stage" else "llm"
        _, work = estimates.work_for(copy, population, name, options)
        shown = pilot(work, limit or PREVIEWED, copy.settings.seed)
        for conversation_id, body in estimates.foreseen_bodies(copy, name, shown):
            print(json.dumps({"conversation_id": conversation_id, "body": body}, ensure_ascii=False))
        notice(
            f"Each line's `body` is a request of the {name} labeller, for {shown.height:,} of {work.height:,} "
            "conversations to label; --limit N shows more. Nothing was sent."
            + (" Its later calls carry the same transcript." if name == "two-stage" else "")
        )


def _report(study: "StudyFolder", conversations: int, found: dict[str, "Estimate"], budget: float | None) -> str:
    from workscope.labelling.estimates import SECONDS_A_CALL, SECONDS_AN_OUTPUT_TOKEN
    from workscope.labelling.single_call.labeller import USUAL_ANSWER_TOKENS
    from workscope.llm.allowance import money
    from workscope.llm.endpoint import Endpoint
    from workscope.llm.prices import BATCH_FACTOR, how_to_set_a_price, unknown_price

    model, endpoint, single = study.settings.llm.model, Endpoint(study), found["llm"]
    tariff = endpoint.tariff(model)
    if tariff is None and budget is not None:
        raise unknown_price(model)
    rows = [["labeller", "to label", "calls", "input tokens", "of them cached", "output", "cost", "in batch", "time"]]
    for name, each in found.items():
        counts = each.conversations, each.calls, *each.usage[:2], each.usage.output_tokens
        costs = ["unknown" if each.dollars is None else money(each.dollars * factor) for factor in (1, BATCH_FACTOR)]
        rows.append([name, *(f"{count:,}" for count in counts), *costs, _duration(each.seconds)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        f"{conversations:,} conversations; {model} at "
        + (f"{tariff.source}." if tariff else f"an unknown price. {how_to_set_a_price(model)}"),
        "",
        *("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows),
        "",
        "embedded makes no calls and costs nothing. cascade costs the share of llm that it passes on.",
        "Conversations that are excluded, answered, waiting in a batch or identical to another take no call.",
        f"Assumed: {USUAL_ANSWER_TOKENS} output tokens for an llm answer; the cache holds the instructions; "
        f"{endpoint.concurrency} calls at once,",
        f"each taking {SECONDS_A_CALL:g} s and {SECONDS_AN_OUTPUT_TOKEN * 1000:g} ms an output token. "
        "A pilot (`workscope run --labeller llm --limit 200`) shows the real cost.",
    ]
    if single.most_dollars and single.dollars:
        lines.append(
            f"With no caching and the longest answers, llm is bounded by {money(single.most_dollars)}; "
            f"--batch holds {money(single.most_dollars * BATCH_FACTOR)} of a budget."
        )
    if budget is not None:
        shares = (
            f"{'all' if budget >= (each.dollars or 0) else f'about {budget / (each.dollars or 1):.0%}'} of {name}"
            for name, each in found.items()
        )
        lines.append(f"A budget of {money(budget)} covers {' and '.join(shares)}.")
    return "\n".join(lines)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
