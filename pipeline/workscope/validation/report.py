"""What `workscope validate` prints."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from workscope.study.results import Results
from workscope.tables.validation import EACH_OTHER, GIVEN_COMPLETIONS, KINDS, LABELLER, TARGETS
from workscope.tables.vocabulary import SIDES, USES
from workscope.validation.standing import TARGET_NAMES, doubts

Row = dict[str, Any]

IN_JSON = (
    "agreement",
    "agreement_by_turns",
    "confusion",
    "confused_activities",
    "labeller_comparison",
    "bias_corrected",
)
HEADINGS = {"human": "LABELS BY PEOPLE", "model": "LABELS MADE BY A MODEL (not by people)", "truth": "KNOWN OUTCOMES"}
MOST_PAIRS, MOST_CONFUSED, WIDTH = 6, 3, 110


def as_json(results: Results) -> dict[str, object]:
    manifest = results.manifest
    return {
        **{name: results.table(name).to_dicts() for name in IN_JSON},
        "label_set": manifest.label_set and manifest.label_set.id,
        "provisional": manifest.provisional,
        "caveats": manifest.caveats,
    }


def as_text(results: Results, floor: float) -> str:
    label_set, agreement = results.manifest.label_set, results.table("agreement")
    blocks = (
        [f"Labeller: {label_set.labeller} ({label_set.model}). 95% intervals are in brackets."] if label_set else []
    )
    for kind in KINDS:
        if (rows := agreement.filter(kind=kind)).height:
            blocks += [HEADINGS[kind], *_of_kind(results, kind, rows)]
    blocks += _corrected(results.table("bias_corrected"))
    verdict = doubts(agreement, floor) or [f"Validated: kappa with people is at least {floor:g} on both sides."]
    blocks += [textwrap.fill(sentence, WIDTH) for sentence in verdict]
    if agreement.height:
        blocks.append("Every row and interval: `workscope export agreement`, or --json.")
    return "\n\n".join(blocks)


def _of_kind(results: Results, kind: str, agreement: pl.DataFrame) -> Iterator[str]:
    for target in TARGETS:
        rows = agreement.filter(target=target)
        if rows.is_empty():
            continue
        pairwise = ~pl.col("against").is_in([LABELLER, EACH_OTHER])
        shown = rows.filter(~pairwise) if rows.filter(pairwise).height > MOST_PAIRS else rows
        if target in SIDES:
            yield from _side(target, shown)
            yield from _confused(results.table("confused_activities").filter(kind=kind, side=target))
        else:
            yield _classes(target, shown)
            yield from _confusion(results.table("confusion").filter(kind=kind, target=target))
    turns = results.table("agreement_by_turns").filter(kind=kind)
    if turns.height > 1:
        yield _table(
            ["Completion by user turns", "n", "kappa", "agree", "always full"],
            [
                [
                    row["user_turns"],
                    row["n"],
                    _figure(row, "kappa"),
                    _figure(row, "accuracy"),
                    _number(row["always_full"]),
                ]
                for row in turns.iter_rows(named=True)
            ],
        )
    if (comparison := results.table("labeller_comparison").filter(kind=kind)).height:
        yield _table(
            ["Label sets on the same labels", "", "n", "kappa", "minus the active's", "$ per 1,000"],
            [
                [
                    row["label_set"] + (" (active)" if row["active"] else ""),
                    TARGET_NAMES[row["target"]],
                    row["n"] or "too few",
                    _figure(row, "kappa"),
                    _figure(row, "difference"),
                    _number(row["dollars_per_1000"]),
                ]
                for row in comparison.iter_rows(named=True)
            ],
        )


def _side(side: str, rows: pl.DataFrame) -> Iterator[str]:
    name, figures = _capital(TARGET_NAMES[side]), ("precision", "recall", "f1")
    yield _table(
        [name, "level", "n", "kappa", "Fleiss", "precision", "recall", "F1", "paper's kappa"],
        [
            [
                _who(row),
                row["level"].upper(),
                row["n"],
                _figure(row, "kappa"),
                _number(row["fleiss_kappa"]),
                *(_number(row[figure]) for figure in figures),
                row["paper_kappa_min"] and f"{row['paper_kappa_min']:.2f} to {row['paper_kappa_max']:.2f}",
            ]
            for row in rows.iter_rows(named=True)
        ],
    )
    if scoped := rows.filter(pl.col("scope_pairs") > 0).to_dicts():
        yield _table(
            ["  Scope", "matches", "mean error", "paper's", "agree on moderate or above"],
            [
                [
                    _who(row),
                    row["scope_pairs"],
                    _figure(row, "scope_error"),
                    _number(row["paper_scope_error"]),
                    _figure(row, "scope_agreement"),
                ]
                for row in scoped
            ],
        )


def _classes(target: str, rows: pl.DataFrame) -> str:
    return _table(
        [
            "Completion (full or not)" if target == "completion" else "Use",
            "n",
            "kappa",
            "Fleiss",
            "agree",
            "always full",
        ],
        [
            [
                _who(row),
                row["n"],
                _figure(row, "kappa") or "undefined",
                _number(row["fleiss_kappa"]),
                _figure(row, "accuracy"),
                _number(row["always_full"] if row["against"] == LABELLER else None),
            ]
            for row in rows.iter_rows(named=True)
        ],
    )


def _confusion(cells: pl.DataFrame) -> Iterator[str]:
    if cells.height:
        counts = {(given, said): count for given, said, count in cells.select("given", "labeller", "ratings").rows()}
        given, said = (
            [word for word in (*GIVEN_COMPLETIONS, *USES) if word in cells[name]] for name in ("given", "labeller")
        )
        yield _table(
            ["  The labeller said", *said],
            [[f"when given {word}", *(counts.get((word, other), 0) for other in said)] for word in given],
        )


def _confused(rows: pl.DataFrame) -> Iterator[str]:
    if rows.height:
        lines = [
            f"  {count:4,}  {title.rstrip('.')} > {instead.rstrip('.')}"
            for count, title, instead in rows.select("conversations", "title", "labeller_title")
            .head(MOST_CONFUSED)
            .rows()
        ]
        yield "\n".join(["  Most often confused (conversations; missed > given instead)", *lines])


def _corrected(table: pl.DataFrame) -> Iterator[str]:
    if rows := table.drop_nulls("corrected").to_dicts():
        yield _table(
            ["Corrected by the random sample", "side", "n", "raw", "corrected"],
            [
                [
                    textwrap.shorten(row["title"].rstrip("."), 48, placeholder="..."),
                    row["side"],
                    row["n"],
                    *(_figure(row, name, ".1%") for name in ("raw", "corrected")),
                ]
                for row in rows
            ],
        )
    declined = table.filter(~pl.col("note").str.starts_with("Too rare"))
    for note, measures in declined.group_by("note", maintain_order=True).agg(pl.col("measure").unique().sort()).rows():
        yield textwrap.fill(f"No correction for bias ({', '.join(measures)}). {note}", WIDTH)


def _who(row: Row) -> str:
    return f"{row['annotator']} with {row['against']}"


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]


def _number(value: float | None, style: str = ".2f") -> str:
    return "" if value is None else format(value, f"z{style}")


def _figure(row: Row, name: str, style: str = ".2f") -> str:
    value, low, high = (_number(row[name + end], style) for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})" if low else value


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Aligned, with the rows indented beneath the header's first cell, and without columns that are all blank."""
    indent = " " * (len(header[0]) - len(header[0].lstrip()) + 2)
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell or "") for cell in row] for row in rows]
    lines = [header, *([indent + row[0], *row[1:]] for row in cells)]
    columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))
