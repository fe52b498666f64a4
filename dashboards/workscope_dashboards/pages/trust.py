"""How far to trust the study: validation, sensitivity, what was left out, cost, and the manifest."""

import polars as pl

from workscope.tables.vocabulary import SIDES
from workscope_dashboards import wording
from workscope_dashboards.blocks import Content
from workscope_dashboards.pages.trust_record import record_sections
from workscope_dashboards.pages.trust_sensitivity import sensitivity_sections
from workscope_dashboards.pages.trust_validation import cascade_sections, validation_section, with_people
from workscope_dashboards.snapshot import Snapshot
from workscope_dashboards.visit import Page, Visit


def build(visit: Visit) -> Content:
    snapshot = visit.view.snapshot
    answer, *others = verdicts(snapshot)
    sections = [
        validation_section(visit, snapshot),
        *cascade_sections(snapshot),
        *sensitivity_sections(visit),
        *record_sections(snapshot),
    ]
    return Content(answer, " ".join([*others, *snapshot.labeller_caveats]), sections)


def verdicts(snapshot: Snapshot) -> list[str]:
    """The study's standing in a few sentences, the weightiest first."""
    found = [_labels(snapshot), _size(snapshot)]
    changes = snapshot.table("sensitivity").filter(change="threshold").drop_nulls("spearman")
    if changes.height:
        found.append(
            "Under other coverage thresholds, the ranking correlates with this one at "
            f"{wording.decimal(changes.sort('spearman')['spearman'][0])} or more."
        )
    manifest = snapshot.manifest
    if manifest.conversations:
        found.append(
            f"Of {wording.count(manifest.conversations, 'conversation')}, {manifest.statuses.get('labelled', 0):,} "
            "are labelled"
            + (f"; {wording.count(manifest.rejected, 'input record')} could not be read." if manifest.rejected else ".")
        )
    return [sentence for sentence in found if sentence]


def _labels(snapshot: Snapshot) -> str:
    if snapshot.from_paper:
        return "These scores come from the paper's published activity metrics, so they carry no sampling intervals."
    rows = with_people(snapshot).filter(pl.col("target").is_in(SIDES)).drop_nulls("kappa")
    if rows.is_empty():
        return "Treat the scores as provisional: no activity labels by people have checked the labeller."
    kappas = [
        f"{wording.decimal(kappa)} on {'user goals' if side == 'user' else 'AI actions'}"
        for side, kappa in rows.select("target", "kappa").rows()
    ]
    opening = "The scores are still provisional: the" if snapshot.manifest.provisional else "The"
    size = wording.count(max(rows["n"]), "conversation")
    return f"{opening} labeller agrees with people at a kappa of {' and '.join(kappas)}, over {size}."


def _size(snapshot: Snapshot) -> str:
    stability = snapshot.table("stability")
    if stability.is_empty():
        return ""
    now, last = (stability.row(index, named=True) for index in (0, -1))
    repeats = (
        f"Samples of this size, redrawn from the study, repeat its ranking at a correlation of {now['spearman']:.2f}"
    )
    if now["stable"] or not last["stable"]:
        return f"{repeats}."
    return f"{repeats}; a steady ranking needs at least {last['conversations']:,} conversations."


PAGE = Page("/trust", "Trust", "How far can these results be trusted?", build, filtered=False)
