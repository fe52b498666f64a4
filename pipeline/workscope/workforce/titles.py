"""Matching job titles to SOC occupations. `usual_titles.tsv` is model-written."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from workscope.labelling.encoder import load_encoder

LEAST_SPELLING = 90
LEAST_MEANING = 0.75
_GRADE = re.compile(r"\b(senior|sr|junior|jr|lead|principal|trainee|intern|i{1,3}|iv|\d+)\b")
_HEAD = re.compile(r"^(?:head|director|s?vp|vice president|manager) (?:of )?(.+)")


class TitleMatch(NamedTuple):
    soc_code: str | None
    matched_by: str
    similarity: float | None = None


def match_titles(titles: Sequence[str], occupations: pl.DataFrame) -> dict[str, TitleMatch]:
    """By a known name, then by spelling, then by meaning. A title that is like nothing stays unmatched."""
    known = _known_names(occupations)
    names, matches = list(known), {}
    for title in titles:
        if (name := _plain(title)) in known:
            matches[title] = TitleMatch(known[name], "name")
        elif near := process.extractOne(name, names, scorer=fuzz.token_sort_ratio, score_cutoff=LEAST_SPELLING):
            matches[title] = TitleMatch(known[near[0]], "spelling", near[1] / 100)
        elif ending := next((ending for ending in _endings(name) if ending in known), None):
            matches[title] = TitleMatch(known[ending], "spelling", len(ending) / len(name))
        elif not name:
            matches[title] = TitleMatch(None, "unmatched")
    if rest := [title for title in titles if title not in matches]:
        encoder = load_encoder()
        for title, row in zip(rest, encoder.embed(list(map(_plain, rest))) @ encoder.embed(names).T, strict=True):
            best = int(np.argmax(row))
            found = row[best] >= LEAST_MEANING
            matches[title] = (
                TitleMatch(known[names[best]], "meaning", float(row[best])) if found else TitleMatch(None, "unmatched")
            )
    return matches


def _endings(name: str) -> list[str]:
    """An "iOS developer" is a developer. A manager of something unknown is better placed by meaning."""
    words = name.split()
    return [ending for start in range(1, len(words)) if (ending := " ".join(words[start:])) != "manager"]


def _known_names(occupations: pl.DataFrame) -> dict[str, str]:
    usual = pl.read_csv((Path(__file__).parent / "usual_titles.tsv").read_bytes(), separator="\t")
    usual = usual.join(occupations, on="soc_code", how="semi", maintain_order="left")
    names = {_plain(title): code for code, titles in usual.rows() for title in titles.split("; ")}
    # "Except ..." names what an occupation is not.
    return names | {
        _plain(title.split(", Except")[0]): code for code, title in occupations.select("soc_code", "title").rows()
    }


def _plain(title: str) -> str:
    """Lower case and singular, without a grade; "Head of Sales" is a sales manager."""
    words = " ".join(_GRADE.sub(" ", re.sub(r"[^\w&]+", " ", title.casefold())).split())
    return re.sub(r"(?<=\w\w[^s\W])s\b", "", re.sub(r"ies\b", "y", _HEAD.sub(r"\1 manager", words)))
