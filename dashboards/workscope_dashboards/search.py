"""Finding occupations by title or code, forgiving of spelling."""

import re

import polars as pl
from rapidfuzz.distance import OSA

LONGEST_QUERY = 100


def find_occupations(occupations: pl.DataFrame, query: str) -> pl.DataFrame:
    """The closest first, and otherwise in the given order. Misspellings count only when nothing matches exactly."""
    query = query[:LONGEST_QUERY].strip().lower()
    if re.fullmatch(r"\d[\d\s.\-–]*", query):
        digits = re.sub(r"\D", "", query)[:6]  # An O*NET code has two more.
        return occupations.filter(pl.col("soc_code").str.replace("-", "").str.starts_with(digits))
    asked = _words(query)
    if not asked:
        return occupations.clear() if query else occupations
    slips = [sum(_slips(word, _words(title)) for word in asked) for title in occupations["title"]]
    found = occupations.with_columns(slips=pl.Series(slips, dtype=pl.Float64)).filter(pl.col("slips").is_finite())
    closest = found.filter(slips=0) if found["slips"].min() == 0 else found.sort("slips", maintain_order=True)
    return closest.drop("slips")


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _slips(asked: str, words: list[str]) -> float:
    """The fewest typing slips between `asked` and the start of a word; infinite when that is too many."""
    allowed, size = (len(asked) >= 4) + (len(asked) >= 7), len(asked)
    fewest = min(OSA.distance(asked, word[:end]) for word in words for end in (size - 1, size, size + 1))
    return fewest if fewest <= allowed else float("inf")
