"""Numbers and names as a reader wants them."""

import calendar
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from workscope_dashboards.filters import MONTH, SLICE_PREFIX, USE, Filters

BLANK = "–"
SIDE_NAMES = {"user": "User goal", "ai": "AI action"}
INDEX_NAMES = {
    "microsoft": "Microsoft Research (Working with AI)",
    "eloundou": "Eloundou and others (GPTs are GPTs)",
    "anthropic": "Anthropic Economic Index",
}


def number(value: float | None, pattern: str = ",.0f") -> str:
    return BLANK if value is None else format(value, pattern.replace(",", "z,", 1)).replace("-", "−")


def decimal(value: float | None) -> str:
    return number(value, ",.2f")


def score(value: float | None) -> str:
    return number(value, ",.3f")


def signed_score(value: float | None) -> str:
    return number(value, "+,.3f")


def percent(value: float | None) -> str:
    return number(value, ",.0%")


def share(value: float | None) -> str:
    return "<0.1%" if value and value < 0.0005 else number(value, ",.1%")


def points(value: float | None) -> str:
    """A difference of two proportions, in percentage points."""
    return number(None if value is None else value * 100, "+,.1f")


def dollars(value: float | None) -> str:
    return BLANK if value is None else f"${value:,.0f}"


def cost(value: float | None) -> str:
    return BLANK if value is None else "<$0.01" if 0 < value < 0.005 else f"${value:,.2f}"


def estimate(row: Mapping[str, Any], key: str, format: Callable[[Any], str] = decimal) -> str:
    """A figure with its interval, where it has one."""
    low, high = row.get(f"{key}_low"), row.get(f"{key}_high")
    return format(row[key]) + ("" if low is None else f" ({format(low)} to {format(high)})")


def yes_no(value: bool | None) -> str:
    return BLANK if value is None else "Yes" if value else "No"


def count(amount: int, noun: str, plural: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def listed(names: Iterable[str]) -> str:
    *others, last = names
    comma = ";" if any("," in name or " and " in name for name in (*others, last)) else ","
    closing = f"{comma} and " if comma == ";" and len(others) > 1 else " and "
    return f"{comma} ".join(others) + closing + last if others else last


def quoted(name: str) -> str:
    return f"“{name}”"


def capitalised(name: object) -> str:
    if name is None:
        return BLANK
    words = str(name).replace("_", " ")
    return words[:1].upper() + words[1:]


def group_name(title: str | None) -> str:
    return BLANK if title is None else title.removesuffix(" Occupations")


def month_name(month: str) -> str:
    year, _, index = month.rpartition("-")
    return f"{calendar.month_abbr[int(index)]} {year}"


def dimension_name(dimension: str) -> str:
    return "Kind of use" if dimension == USE else capitalised(dimension.removeprefix(SLICE_PREFIX))


def value_name(dimension: str, value: str) -> str:
    return month_name(value) if dimension == MONTH else f"{value.capitalize()} use" if dimension == USE else value


def filter_names(filters: Filters) -> list[str]:
    dates = [f"{word} {month_name(month)}" for word, month in (("from", filters.since), ("to", filters.until)) if month]
    return [value_name(dimension, value) for dimension, value in filters.values] + dates


def commands_apart(text: str) -> list[str]:
    """Prose at the even places, and what stood between backticks at the odd ones."""
    return re.split(r"`(workscope [^`]*)`", text)
