"""Whether people's labels vouch for the labeller, in the words that every output shows."""

import polars as pl

from workscope.tables.validation import LABELLER
from workscope.tables.vocabulary import SIDES

FEWEST_TO_VALIDATE = 50
TARGET_NAMES = {"user": "user goals", "ai": "AI actions", "completion": "completion", "use": "use"}


def why_provisional(agreement: pl.DataFrame, floor: float) -> str | None:
    """None once enough people's activity labels agree with the labeller, on both sides, at the study's floor."""
    overall = agreement.filter(against=LABELLER, overall=True, level="iwa")
    sides = {row["target"]: row for row in overall.filter(kind="human").iter_rows(named=True)}
    if not sides:
        others = " (labels made by a model do not count)" if "model" in overall["kind"] else ""
        return (
            f"Provisional: no activity labels by people have checked this labeller{others}. "
            "`workscope annotate` collects them."
        )
    counts = {side: sides[side]["n"] if side in sides else 0 for side in SIDES}
    if min(counts.values()) < FEWEST_TO_VALIDATE:
        return (
            f"Provisional: people have checked the user goals of {counts['user']:,} conversations and the AI actions "
            f"of {counts['ai']:,}, and each side needs {FEWEST_TO_VALIDATE}. `workscope annotate` collects more."
        )
    low = [_kappa_on(side, sides[side]["kappa"]) for side in SIDES if _below(sides[side]["kappa"], floor)]
    if low:
        return (
            f"Provisional: the labeller's kappa with people is {' and '.join(low)}, below this study's floor of "
            f"{floor:g}. Try another labeller or model."
        )
    return None


def weak_completion(agreement: pl.DataFrame, floor: float) -> list[str]:
    """A sentence for people, and one for known outcomes, where they put the labeller's completion below the floor."""
    rows = agreement.filter(pl.col("n") >= FEWEST_TO_VALIDATE, against=LABELLER, overall=True, target="completion")
    return [
        f"Completion is doubtful: the labeller's kappa with {who} is {row['kappa']:.2f} over {row['n']:,} "
        f"conversations, below this study's floor of {floor:g}. It agrees {row['accuracy']:.0%} of the time, and "
        f'always answering "full" would agree {row["always_full"]:.0%} of the time.'
        for kind, who in (("human", "people"), ("truth", "known outcomes"))
        for row in rows.filter(pl.col("kappa") < floor, kind=kind).iter_rows(named=True)
    ]


def doubts(agreement: pl.DataFrame, floor: float) -> list[str]:
    return [*filter(None, [why_provisional(agreement, floor)]), *weak_completion(agreement, floor)]


def _below(kappa: float | None, floor: float) -> bool:
    return kappa is None or kappa < floor


def _kappa_on(side: str, kappa: float | None) -> str:
    return f"{'undefined' if kappa is None else format(kappa, '.2f')} on {TARGET_NAMES[side]}"
