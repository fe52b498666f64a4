"""What must hold before a draft replaces the current results."""

from dataclasses import dataclass

import polars as pl

from workscope.study.manifest import Manifest
from workscope_reference.edition import Edition

LEAST_EMPLOYMENT_MATCHED = 0.9


@dataclass(frozen=True)
class Verdict:
    passed: bool
    description: str
    blocks: bool = True


def shares_sum_to_one(activities: pl.DataFrame) -> Verdict:
    totals = dict(activities.drop_nulls("share").group_by("side").agg(pl.col("share").sum()).sort("side").rows())
    found = ", ".join(f"{side} {total:.6f}" for side, total in totals.items()) or "no side has a match"
    return Verdict(all(abs(total - 1) < 1e-6 for total in totals.values()), f"Sum of shares: {found}.")


def ids_are_known(matches: pl.DataFrame, edition: Edition) -> Verdict:
    unknown = sorted(set(matches["iwa_id"].unique()) - set(edition.activities["iwa_id"]))
    return Verdict(not unknown, f"Activity ids that the {edition.name} edition lacks: {', '.join(unknown) or 'none'}.")


def employment_is_matched(occupations: pl.DataFrame, edition: Edition) -> Verdict:
    if not edition.total_employment:
        return Verdict(
            False, "This edition has no employment figures. Run `workscope reference install`.", blocks=False
        )
    share = occupations["employment"].sum() / edition.total_employment
    description = f"The scored occupations hold {share:.1%} of US employment."
    return Verdict(share >= LEAST_EMPLOYMENT_MATCHED, description, blocks=False)


def labelling_succeeded(statuses: dict[str, int], max_failed_share: float, previous: Manifest | None) -> Verdict:
    """Poor labelling is a warning, unless it would replace results that did better."""
    fault = _labelling_fault(statuses, max_failed_share)
    if fault is None:
        return Verdict(
            True, f"{statuses['labelled']:,} conversations are labelled and {statuses.get('failed', 0):,} failed."
        )
    return Verdict(
        False, fault, blocks=previous is not None and not _labelling_fault(previous.statuses, max_failed_share)
    )


def _labelling_fault(statuses: dict[str, int], max_failed_share: float) -> str | None:
    failed = statuses.get("failed", 0)
    tried = sum(count for status, count in statuses.items() if status not in ("pending", "excluded"))
    if failed > max_failed_share * tried:
        return (
            f"Labelling failed for {failed:,} of {tried:,} conversations, more than refresh.max_failed_share "
            f"({max_failed_share:.0%}). Check the model and the endpoint, then run with --retry-failed."
        )
    if not statuses.get("labelled"):
        found = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
        advice = " Check [population] in study.toml against the data." * ("excluded" in statuses)
        return f"No conversation is labelled ({found or 'the study is empty'}).{advice}"
    return None
