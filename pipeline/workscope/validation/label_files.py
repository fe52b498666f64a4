"""Reading label files: a row per match or per conversation, or the sheet that `workscope annotate` writes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
import polars.selectors as cs

from workscope.conversations.tabular import ROW, read_table
from workscope.errors import UserError
from workscope.tables.columns import polars_schema
from workscope.tables.validation import GIVEN_COMPLETIONS, KINDS, NOT_FULL, Answers
from workscope.tables.vocabulary import SCOPES, SIDES, USES
from workscope.validation.annotators import Annotators, Fault
from workscope_reference.guide import activity_guide

T = TypeVar("T")
Cells = Mapping[str, Any]

COLUMNS = {
    "conversation_id": ["id", "conversation"],
    "annotator": ["rater", "coder"],
    "iwa_id": ["iwa", "activity", "activity_id"],
    **{name: [] for name in ("kind", "side", "scope", "completed", "completion", "use", "content_hash")},
}
SHEET_SIDES = {"user": "user_goal", "ai": "ai_action"}
NO_MATCH = "no match"
MISSING = ["NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"]  # As R, pandas and databases write a blank.
MOST_FAULTS_SHOWN = 20

_SIDES = {name: side for side in SIDES for name in (side, SHEET_SIDES[side])}
_SCOPES = {
    name: scope
    for scope, word in enumerate(SCOPES)
    for name in (word, f"{scope}", f"{scope}.0", f"{scope},0", f"{scope}.00", f"{scope},00", f"{scope}_{word}")
}
_COMPLETED = {
    **dict.fromkeys(["true", "yes", "y", "t", "1", "1.0", "wahr", "vrai", "verdadero"], "full"),
    **dict.fromkeys(["false", "no", "n", "f", "0", "0.0", "falsch", "faux", "falso"], NOT_FULL),
}
# By column: what it answers, its spellings, and how a message lists them.
_CLASSES: dict[str, tuple[str, dict[str, str], str]] = {
    "completion": ("completion", {word: word for word in GIVEN_COMPLETIONS}, "full, partial, none or unobservable"),
    "completed": ("completion", _COMPLETED, "true or false"),
    "use": ("use", {word: word for word in USES}, "work, study, personal or unclear"),
}


@dataclass(frozen=True)
class ReadLabels:
    answers: pl.DataFrame
    blank_rows: int
    unknown_rows: int


def read_label_files(
    paths: Sequence[Path],
    rows: pl.DataFrame,
    activities: pl.DataFrame,
    annotators: Annotators,
    *,
    skip_unknown: bool = False,
) -> ReadLabels:
    """The answers in all the files, about the conversations in `rows`. Any row at fault refuses them all."""
    reader = _Reader(dict(rows.select("conversation_id", "content_hash").rows()), _activity_ids(activities), annotators)
    faults, blank, unknown = [], 0, 0
    for path in paths:
        for cells in _rows(path):
            try:
                blank += not reader.take(cells)
            except Fault as fault:
                unknown += isinstance(fault, _UnknownConversation)
                if not (skip_unknown and isinstance(fault, _UnknownConversation)):
                    faults.append((path, cells[ROW], str(fault)))
    if faults:
        raise UserError(_listed(faults, hint=bool(unknown) and not skip_unknown))
    if not reader.answers:
        about = " about this study's conversations" if unknown else ""
        raise UserError(f"There are no labels{about} in {', '.join(map(str, paths))}. Nothing was stored.")
    for answer in reader.answers.values():
        for side in set(SIDES) & set(answer):
            answer[side] = [{"iwa_id": iwa_id, "scope": scope} for iwa_id, scope in answer[side].items()]
    return ReadLabels(pl.DataFrame(list(reader.answers.values()), schema=polars_schema(Answers)), blank, unknown)


def _rows(path: Path) -> Iterator[Cells]:
    table = read_table(path, COLUMNS, required=["conversation_id", "annotator", "kind"])
    is_sheet = "user_goal_1" in table.columns or "ai_action_1" in table.columns
    if not is_sheet and {"iwa_id", *_CLASSES}.isdisjoint(table.columns):
        raise UserError(f"{path} has no column of labels. It needs side and iwa_id, or completed, completion or use.")
    if "side" in table.columns and "iwa_id" not in table.columns:
        raise UserError(f"{path} has a column side but none named iwa_id. Rename the one that holds the activities.")
    if is_sheet and table["annotator"].drop_nulls().n_unique() == 1:  # One person's sheet needs their name only once.
        table = table.with_columns(pl.col("annotator").fill_null(pl.col("annotator").drop_nulls().first()))
    labels = cs.string() - cs.by_name("conversation_id", "annotator")
    return table.with_columns(labels.as_expr().replace(MISSING, None)).iter_rows(named=True)


class _UnknownConversation(Fault):
    pass


@dataclass
class _Reader:
    hashes: dict[str, str]
    activity_ids: dict[str, str]
    annotators: Annotators
    answers: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)

    def take(self, cells: Cells) -> bool:
        """False for a row that holds no label."""
        matches = list(_matches(cells))
        if not (matches or any(cells.get(name) for name in _CLASSES)):
            return False
        conversation_id = self._conversation(cells)
        kind = _one_of("kind", cells["kind"], {kind: kind for kind in KINDS}, "human, model or truth")
        annotator = self.annotators.admit(_undefused(cells["annotator"] or ""), kind)
        facts = {"content_hash": self.hashes[conversation_id], "kind": kind, "state": "done"}
        answer = self.answers.setdefault(
            (conversation_id, annotator), {"conversation_id": conversation_id, "annotator": annotator, **facts}
        )
        for column, (target, choices, expected) in _CLASSES.items():
            if cells.get(column):
                value = _one_of(column, cells[column], choices, expected)
                answer[target] = _reconciled(target, answer.get(target, value), value)
        for side, activity, scope in matches:
            self._match(answer, _one_of("side", side, _SIDES, "user or ai"), activity, scope)
        return True

    def _conversation(self, cells: Cells) -> str:
        given = cells["conversation_id"]
        if not given:
            raise Fault("conversation_id is blank")
        conversation_id = given if given in self.hashes else _undefused(given)
        if conversation_id not in self.hashes:
            raise _UnknownConversation(f"the study has no conversation {_quoted(given)}")
        if cells.get("content_hash") not in (None, self.hashes[conversation_id]):
            raise Fault(f"conversation {_quoted(given)} has changed since the sheet was written; remove the row")
        return conversation_id

    def _match(self, answer: dict[str, Any], side: str, activity: str | None, scope: str | None) -> None:
        unmatched = activity is None or _plain(activity) in (_plain(NO_MATCH), "none")
        if side in answer and unmatched == bool(answer[side]):
            raise Fault(f"this annotator gives side {side} of this conversation both an activity and no match")
        scopes = answer.setdefault(side, {})
        if activity is None or unmatched:
            if scope is not None:
                raise Fault("there is a scope but no activity")
            return
        iwa_id = self.activity_ids.get(_plain(activity).rstrip("."))
        if iwa_id is None:
            raise Fault(f"{_quoted(activity)} is not an activity of O*NET 29; ids look like 4.A.2.b.1.I02")
        level = None if scope is None else _one_of("scope", scope, _SCOPES, "a whole number from 0 to 5")
        if scopes.setdefault(iwa_id, level) != level:
            raise Fault(f"this annotator has already given {iwa_id} another scope in this conversation")


def _matches(cells: Cells) -> Iterator[tuple[str | None, str | None, str | None]]:
    """Side, activity and scope, as the row spells them."""
    if cells.get("side") or cells.get("iwa_id") or cells.get("scope"):
        yield cells.get("side"), cells.get("iwa_id"), cells.get("scope")
    for column, activity in cells.items():
        if found := re.fullmatch(r"(user_goal|ai_action)_(\d+)", column):
            scope = cells.get(f"{_SIDES[found[1]]}_scope_{found[2]}")
            if activity or scope:
                yield found[1], activity, scope


def _activity_ids(activities: pl.DataFrame) -> dict[str, str]:
    """By id, by O*NET's title, and by the guide's plain name."""
    named = activity_guide().join(activities, on="iwa_id", how="semi").select("name", "iwa_id")
    spellings = [
        *named.rows(),
        *activities.select("title", "iwa_id").rows(),
        *((id, id) for id in activities["iwa_id"]),
    ]
    return {_plain(spelling).rstrip("."): iwa_id for spelling, iwa_id in spellings}


def _reconciled(target: str, earlier: str, value: str) -> str:
    if earlier == value or (value == NOT_FULL and earlier != "full"):
        return earlier
    if earlier == NOT_FULL and value != "full":
        return value
    raise Fault(f"this annotator has already given this conversation another {target}, {earlier}")


def _one_of(column: str, cell: str | None, choices: Mapping[str, T], expected: str) -> T:
    if cell is None or _plain(cell) not in choices:
        raise Fault(f"{column} is {'blank' if cell is None else _quoted(cell)}; it must be {expected}")
    return choices[_plain(cell)]


def _plain(cell: str) -> str:
    return "_".join(cell.casefold().split())


def _undefused(cell: str) -> str:
    """Without the apostrophe that our CSV files put before what a spreadsheet would evaluate."""
    return re.sub(r"^'(?=[=+\-@])", "", cell)


def _quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 80 else f"{cell[:20]}...")


def _listed(faults: list[tuple[Path, int, str]], *, hint: bool) -> str:
    lines = [f"{len(faults):,} {'row is' if len(faults) == 1 else 'rows are'} at fault, so nothing was stored:"]
    lines += [f"  {path}, row {row}: {fault}." for path, row, fault in faults[:MOST_FAULTS_SHOWN]]
    if rest := faults[MOST_FAULTS_SHOWN:]:
        for path in dict.fromkeys(path for path, _, _ in rest):
            numbers = [str(row) for other, row, _ in rest if other == path]
            more = f" and {len(numbers) - 50:,} more" if len(numbers) > 50 else ""
            lines.append(f"  {path}, also rows {', '.join(numbers[:50])}{more}.")
    if hint:
        lines.append(
            "`workscope export conversations` lists the study's ids. Add missing conversations with `workscope run`, "
            "or leave their rows out with --skip-unknown."
        )
    return "\n".join(lines)
