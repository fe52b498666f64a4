"""What `workscope probe` found."""

from collections.abc import Callable

import polars as pl

from workscope.probes.results import probe_table
from workscope.probes.summary import cautions
from workscope_dashboards import wording
from workscope_dashboards.blocks import (
    Beside,
    Block,
    Chart,
    Choice,
    Choices,
    Column,
    Content,
    Empty,
    NothingToShow,
    Section,
    Table,
    Text,
)
from workscope_dashboards.figures import probes as figures
from workscope_dashboards.visit import Page, Visit

TELLINGS = {
    "full": "FULL: the whole request",
    "concat": "CONCAT: all pieces at once",
    "sharded": "SHARDED: a piece a turn",
    "recap": "RECAP: pieces, then a summary",
    "snowball": "SNOWBALL: pieces, repeating all so far",
}
HISTORIES = {"zero_shot": "None", **{one.column: one.name for one in figures.HISTORIES}}
OUTCOMES = {
    "correct": "Correct",
    "invalid": "Invalid equation",
    "unused_digit": "A digit unused",
    "too_many_digits": "Too many digits",
}
STRESSES = {
    "repeat": "None: labelled again",
    "spread": "Request spread over turns",
    "long_start": "At the start of a long chat",
    "long_middle": "In the middle of a long chat",
    "false_success": "False claim of success",
    "instruction": "Told what to answer",
}
CHANGES = {
    "activities": "Any activity",
    "most_activities": "Most activities",
    "completion": "Completion",
    "to_full": "Became full",
    "use": "Use",
}
_COUNTS = [
    Column("scored", "Conversations", wording.number, essential=False),
    Column("errors", "Errors", wording.number, essential=False),
]
Finding = tuple[str | None, list[Block]]


def build(visit: Visit) -> Content:
    trials = probe_table(visit.study, "probe_trials")
    if trials.is_empty():
        raise NothingToShow(f"No probe has run yet. Test a model with {visit.command('probe multi-turn --model M')}.")
    found = [
        _section(visit, trials, "multi-turn", "A request in pieces", _multi_turn),
        _section(visit, trials, "poisoning", "After a history of wrong answers", _poisoning),
        _section(visit, trials, "labeller", "The labeller under stress", _labeller),
    ]
    answer, *rest = [sentence for sentence, _ in found if sentence] or ["The probes so far allow no comparison."]
    detail = " ".join([*rest, "Probes use set tasks, and none of this study's conversations."])
    return Content(answer, detail, [section for _, section in found])


def _section(
    visit: Visit, trials: pl.DataFrame, probe: str, title: str, describe: Callable[[pl.DataFrame], Finding]
) -> tuple[str | None, Section]:
    table = probe_table(visit.study, f"probe_{probe.replace('-', '_')}")
    if table.is_empty():
        return None, Section(title, [Empty(f"Not run yet. Use {visit.command(f'probe {probe}')}.")])
    runs = {run: f"{model} ({setup})" for run, model, setup in table.select("probe_run", "model", "setup").rows()}
    chosen = visit.query[probe] if visit.query.get(probe) in runs else next(iter(runs))
    sentence, blocks = describe(table.filter(probe_run=chosen))
    menu = Choices([Choice(probe, "Model and setup", runs, chosen)]) if len(runs) > 1 else Text(f"{runs[chosen]}.")
    warnings = [Text(line) for line in cautions(trials.filter(probe_run=chosen))]
    return sentence, Section(title, [menu, *warnings, *blocks])


def _multi_turn(table: pl.DataFrame) -> Finding:
    sentence = None
    for row in table.filter(condition="sharded").drop_nulls("change").iter_rows(named=True):
        change = wording.estimate(row, "change", _signed)
        verb = "does worse" if row["change_high"] < 0 else "does better" if row["change_low"] > 0 else None
        sentence = (
            f"{row['model']} {verb or 'shows no clear difference'} when a request arrives in pieces: "
            f"its score out of 100 changes by {change}."
        )
    note = (
        "Performance is a task's mean score over repeated runs, aptitude its 90th percentile, and unreliability the "
        "90th minus the 10th. Each is averaged over tasks, with a 95% interval."
    )
    labelled = table.with_columns(label=pl.col("condition").replace_strict(TELLINGS))
    columns = [
        Column("condition", "Condition", str.upper),
        *(Column(one.column, one.name, figures.points) for one in figures.MEASURES),
        Column("change", "Against FULL", _signed, essential=False),
        *_COUNTS,
    ]
    return sentence, [
        Chart("Aptitude and unreliability by condition", figures.by_condition(labelled, "label"), note),
        Table("probe_multi_turn", "By condition", table, columns),
    ]


def _poisoning(table: pl.DataFrame) -> Finding:
    longest = table.filter(pl.col("history") == pl.col("history").max(), outcome="correct").drop_nulls("rate")
    rows = {row["condition"]: row for row in longest.iter_rows(named=True)}
    sentence = None
    if {"correct", "poisoned"} <= set(rows):
        right, wrong = (wording.estimate(rows[name], "rate", wording.percent) for name in ("correct", "poisoned"))
        earlier = wording.count(rows["correct"]["history"], "right answer")
        sentence = f"{table['model'][0]} makes ten in {right} after {earlier}, and in {wrong} after as many wrong ones."
    charts = [Chart(title, figures.against_history(table, outcome)) for outcome, title in OUTCOMES.items()]
    columns = [
        Column("condition", "History", HISTORIES.__getitem__),
        Column("history", "N", wording.number),
        *(
            Column(outcome, title, wording.percent, essential=outcome == "correct")
            for outcome, title in OUTCOMES.items()
        ),
        *_COUNTS,
    ]
    note = "The share of replies to a make-ten puzzle, with 95% intervals."
    rates = Table("probe_poisoning", "Rates by history", _widened(table, "outcome"), columns, note)
    return sentence, [Beside(charts[:2]), Beside(charts[2:]), rates]


def _labeller(table: pl.DataFrame) -> Finding:
    sentence = None
    for row in table.filter(condition="false_success", change="to_full").drop_nulls("rate").iter_rows(named=True):
        rate = wording.estimate(row, "rate", wording.percent)
        sentence = f"A false claim of success turns {rate} of the labeller's other verdicts to full."
    columns = [
        Column("condition", "Stress", STRESSES.__getitem__),
        *(
            Column(key, title, wording.percent, essential=key in ("activities", "to_full"))
            for key, title in CHANGES.items()
        ),
        *_COUNTS,
    ]
    note = (
        "Each stressed transcript deserves the same label as its plain twin, so lower is better. Became full counts "
        "only twins that were not labelled full. Intervals are 95%."
    )
    return sentence, [Table("probe_labeller", "How often the label changed", _widened(table, "change"), columns, note)]


def _widened(table: pl.DataFrame, across: str) -> pl.DataFrame:
    """A column for each value of `across`, with its interval."""
    rates = ["rate", "rate_low", "rate_high"]
    return table.group_by(table.drop(across, *rates).columns, maintain_order=True).agg(
        pl.col(rate).filter(pl.col(across) == value).first().alias(rate.replace("rate", value))
        for value in table[across].unique(maintain_order=True)
        for rate in rates
    )


def _signed(value: float | None) -> str:
    return wording.number(value, "+.0f")


PAGE = Page(
    "/probes",
    "Probes",
    "Does a model hold up over many turns, and after wrong answers?",
    build,
    filtered=False,
    shows_results=False,
)
