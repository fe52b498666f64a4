"""Choosing which conversations are labelled and counted, before anything is paid for."""

import zlib

import numpy as np
import polars as pl

from workscope.conversations.names import slice_name, snake_case
from workscope.conversations.people import read_people, with_people
from workscope.conversations.values import plain
from workscope.errors import UserError
from workscope.progress import notice
from workscope.study.folder import StudyFolder
from workscope.study.settings.intake import Population
from workscope.study.shards import read_all_rows
from workscope.tables.stored import SLICE_PREFIX


def study_population(study: StudyFolder) -> pl.DataFrame:
    """`read_all_rows`, with the people table's slices and `exclusion`: the reason, or null."""
    rows, people = read_all_rows(study), read_people(study)
    if rows.height and people.height:
        known = pl.any_horizontal(pl.col("user_hash", "email_hash").is_in(people["user_hash"].implode()))
        if not rows.select(known.any()).item():
            notice("No conversation's user is in the people table. Check that both use the same kind of id.")
    return with_exclusions(with_people(rows, people), study.settings.population, study.settings.seed)


def with_exclusions(rows: pl.DataFrame, settings: Population, seed: int) -> pl.DataFrame:
    """Filters come first, then the cap per template, then the cap per user. The first reason that applies is given."""
    day = pl.col("timestamp").dt.date()
    rules = [(pl.col("user_turns") == 0, "a reply whose prompt has not been imported")]
    if settings.since or settings.until:
        rules.append((day.is_null(), "no date"))
    if settings.since:
        rules.append((day < settings.since, f"before {settings.since}"))
    if settings.until:
        rules.append((day > settings.until, f"after {settings.until}"))
    if rows.height:
        rules += [(~_is_among(rows, *field), f"{field[0]} is not included") for field in settings.include.items()]
        rules += [(_is_among(rows, *field), f"{field[0]} is excluded") for field in settings.exclude.items()]
    rows = rows.with_columns(exclusion=pl.coalesce(pl.when(rule).then(pl.lit(reason)) for rule, reason in rules))
    if settings.max_per_template or settings.max_per_user:
        # Earlier imports come first, so that a new one never displaces a conversation that has been paid for.
        queue = (
            rows.select("imported_at", "prompt_hash", "user_hash", "feedback_only", "exclusion")
            .with_columns(draw=_draws(rows["conversation_id"], seed))
            .with_row_index("place")
            .sort("imported_at", "draw", "place")
        )
        queue = _capped(queue, "prompt_hash", settings.max_per_template, "repeats a template prompt")
        queue = _capped(queue, "user_hash", settings.max_per_user, "over the cap per user")
        rows = rows.with_columns(queue.sort("place")["exclusion"])
    return rows


def _is_among(rows: pl.DataFrame, field: str, values: list[str | bool | int]) -> pl.Expr:
    column = SLICE_PREFIX + (slice_name(field) or snake_case(field))
    if column not in rows.columns:
        fields = [name.removeprefix(SLICE_PREFIX) for name in rows.columns if name.startswith(SLICE_PREFIX)]
        raise UserError(
            f"[population] in study.toml selects by {field}, which no conversation has. "
            f"The fields are: {', '.join(fields) or 'none'}."
        )
    wanted = [(plain(value) or "").lower() for value in values]
    return pl.col(column).fill_null("").str.to_lowercase().is_in(wanted)


def _capped(queue: pl.DataFrame, column: str, cap: int | None, reason: str) -> pl.DataFrame:
    if cap is None:
        return queue
    competing = pl.col("exclusion").is_null() & pl.col(column).is_not_null()
    over = competing & (competing.cum_sum().over(column, "feedback_only") > cap)
    return queue.with_columns(exclusion=pl.when(over).then(pl.lit(reason)).otherwise("exclusion"))


def _draws(ids: pl.Series, seed: int) -> pl.Series:
    """CRC-32 mixed by SplitMix64's finaliser. Polars' own hash may change with its version."""
    draws = np.fromiter(map(zlib.crc32, ids.cast(pl.Binary).to_list()), np.uint64, len(ids))
    draws += np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        draws = (draws ^ (draws >> np.uint64(shift))) * np.uint64(factor)
    return pl.Series(draws ^ (draws >> np.uint64(31)))
