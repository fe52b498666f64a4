"""How far annotators agree with the labeller and with each other, and where they differ."""

from collections.abc import Iterator

import polars as pl

from workscope.analysis.completion import TURN_RANGES
from workscope.study.settings import Settings
from workscope.tables.columns import polars_schema
from workscope.tables.validation import EACH_OTHER, EVERYONE, KINDS, LABELLER, Agreement, AgreementByTurns
from workscope.tables.vocabulary import SIDES
from workscope.validation.measures import Row, measure, pair_up, with_cells

LEVELS = [*((side, level) for side in SIDES for level in ("iwa", "gwa")), ("completion", None), ("use", None)]
MOST_CONFUSED = 20

# Tomlinson et al., second-hand: the lowest and highest kappa and the scope error, by side and by "with the labeller".
PAPER = {
    ("user", True): (0.35, 0.44, 1.06),
    ("user", False): (0.41, 0.58, 0.94),
    ("ai", True): (0.34, 0.53, 1.23),
    ("ai", False): (0.49, 0.57, 1.05),
}


def agreement(
    given: pl.DataFrame, labelled: pl.DataFrame, activities: pl.DataFrame, settings: Settings
) -> pl.DataFrame:
    """`given` and `labelled` are as from `ratings.comparable`."""
    rows = []
    for target, level in LEVELS:
        with_labeller, among = (
            with_cells(pair_up(given, others, target), target, level, activities) for others in (labelled, given)
        )
        for row, pairs in (*_with_labeller(with_labeller), *_among_annotators(among)):
            row |= measure(pairs, target, settings, among_many=row["against"] == EACH_OTHER)
            if level == "iwa":
                paper = PAPER[target, row["against"] == LABELLER]
                row |= dict(zip(("paper_kappa_min", "paper_kappa_max", "paper_scope_error"), paper, strict=True))
            rows.append({"target": target, "level": level, **row})
    table = pl.DataFrame(rows, schema=polars_schema(Agreement))
    return table.sort(pl.col("kind").cast(pl.Enum(KINDS)), maintain_order=True)


def _with_labeller(pairs: pl.DataFrame) -> Iterator[tuple[Row, pl.DataFrame]]:
    for (kind,), of_kind in pairs.sort("kind", "annotator").group_by("kind", maintain_order=True):
        several = of_kind["annotator"].n_unique() > 1
        if several:
            yield {"kind": kind, "annotator": EVERYONE[kind], "against": LABELLER, "overall": True}, of_kind
        for (name,), own in of_kind.group_by("annotator", maintain_order=True):
            yield {"kind": kind, "annotator": name, "against": LABELLER, "overall": not several}, own


def _among_annotators(pairs: pl.DataFrame) -> Iterator[tuple[Row, pl.DataFrame]]:
    """A mixed pair takes the kind `model` if it has one, and else `truth`, so that `human` means people alone."""
    kinds = pairs.select(against="annotator", other_kind="kind").unique()
    pairs = pairs.join(kinds, on="against").sort("annotator", "against")
    alike = pl.col("kind") == pl.col("other_kind")
    leads = (pl.col("kind") == "model") | (pl.col("other_kind") == "human")
    once = pairs.filter(pl.when(alike).then(pl.col("annotator") < pl.col("against")).otherwise(leads))
    for (kind,), of_kind in once.filter(alike).group_by("kind", maintain_order=True):
        yield {"kind": kind, "annotator": EVERYONE[kind], "against": EACH_OTHER, "overall": True}, of_kind
    for (kind, name, other), own in once.group_by("kind", "annotator", "against", maintain_order=True):
        yield {"kind": kind, "annotator": name, "against": other, "overall": False}, own


def agreement_by_turns(given: pl.DataFrame, labelled: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    pairs = with_cells(pair_up(given, labelled, "completion"), "completion", None, pl.DataFrame())
    rows = [
        {"kind": kind, "user_turns": name, **measure(chosen, "completion", settings)}
        for kind in KINDS
        for name, bounds in TURN_RANGES.items()
        if (chosen := pairs.filter(pl.col("user_turns").is_between(*bounds), kind=kind)).height
    ]
    return pl.DataFrame(rows, schema=polars_schema(AgreementByTurns))


def confusion(given: pl.DataFrame, labelled: pl.DataFrame) -> pl.DataFrame:
    cells = [
        pair_up(given, labelled, target).select("kind", target=pl.lit(target), given="first", labeller="second")
        for target in ("completion", "use")
    ]
    return pl.concat(cells).group_by(pl.all()).len("ratings").sort(pl.all())


def confused_activities(given: pl.DataFrame, labelled: pl.DataFrame, activities: pl.DataFrame) -> pl.DataFrame:
    first, second = (pl.col(name).list.eval(pl.element().struct.field("iwa_id")) for name in ("first", "second"))
    differences = [
        pair_up(given, labelled, side).select(
            "conversation_id",
            "kind",
            side=pl.lit(side),
            iwa_id=first.list.set_difference(second),
            labeller_iwa_id=second.list.set_difference(first),
        )
        for side in SIDES
    ]
    return (
        pl.concat(differences)
        .explode("iwa_id")
        .explode("labeller_iwa_id")
        .group_by("kind", "side", "iwa_id", "labeller_iwa_id")
        .agg(conversations=pl.col("conversation_id").n_unique())
        .join(activities.select("iwa_id", "title"), on="iwa_id")
        .join(activities.select(labeller_iwa_id="iwa_id", labeller_title="title"), on="labeller_iwa_id")
        .sort(
            "kind", "side", "conversations", "iwa_id", "labeller_iwa_id", descending=[False, True, True, False, False]
        )
        .filter(pl.int_range(pl.len()).over("kind", "side") < MOST_CONFUSED)
    )
