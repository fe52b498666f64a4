"""The few lines with which a run ends."""

import shlex
import textwrap

import polars as pl

from workscope.publishing.manifest import DISCLAIMER
from workscope.study.folder import StudyFolder
from workscope.study.manifest import Manifest, Move, RunRecord
from workscope.study.results import Results

TOP = 5
WIDTH = 110


def summarise(study: StudyFolder, results: Results) -> str:
    manifest = results.manifest
    activities = results.table("activities").filter(pl.col("share") > 0)
    occupations = results.table("occupations").filter(pl.col("score") > 0)
    where = f"--study {shlex.quote(str(study.root))}"
    blocks = {
        "": [*_read(manifest.run), *_labelled(manifest)],
        "Top user goals": _shares(activities.filter(side="user")),
        "Top AI actions": _shares(activities.filter(side="ai")),
        f"Top occupations of {results.edition.occupations.height} ({manifest.edition} edition; 95% intervals)": [
            f"  {row['score']:.3f}{_interval(row['score_low'], row['score_high'])}  {row['title']}"
            for row in occupations.head(TOP).iter_rows(named=True)
        ],
        "Moved beyond its interval since the last results": [_move(move) for move in manifest.run.moves],
        "Bear in mind": [
            textwrap.fill(caveat, WIDTH, initial_indent="  - ", subsequent_indent="    ")
            for caveat in (*manifest.caveats, DISCLAIMER)
        ],
        "Next": [
            f"  workscope dashboard {where}",
            f"  workscope export occupations -o occupations.xlsx {where}",
            *([f"  workscope export rejected {where}"] if manifest.rejected else []),
        ],
    }
    return "\n\n".join("\n".join([heading, *lines]).strip("\n") for heading, lines in blocks.items() if lines)


def _read(run: RunRecord) -> list[str]:
    if not run.inputs:
        return ["Read      nothing new"]
    total = {
        name: sum(getattr(record, name) for record in run.inputs)
        for name in ("records", "taken", "rejected", "added", "grown", "known")
    }
    files = run.inputs[0].source if len(run.inputs) == 1 else f"{len(run.inputs):,} files"
    formats = "; ".join(sorted({record.format for record in run.inputs}))
    return [
        f"Read      {total['records']:,} records from {files}: "
        f"{total['taken']:,} taken, {total['rejected']:,} rejected",
        textwrap.fill(formats, WIDTH, initial_indent="Found     ", subsequent_indent=" " * 10),
        f"Stored    {total['added']:,} new conversations, {total['grown']:,} grown, {total['known']:,} already known",
    ]


def _labelled(manifest: Manifest) -> list[str]:
    if manifest.label_set is None:
        return ["Scored    the paper's published activity metrics"]
    others = [f"{count:,} {status}" for status, count in manifest.statuses.items() if status != "labelled"]
    lines = [
        f"Labelled  {manifest.statuses.get('labelled', 0):,} of {manifest.conversations:,} by "
        f"{manifest.label_set.labeller} ({manifest.label_set.model})" + "".join(f"; {other}" for other in others)
    ]
    reasons = dict(manifest.status_reasons)
    if repeated := reasons.pop("repeated_activity", 0):
        lines.append(f"Repeats   {repeated:,} answers named an activity twice; it counts once")
    if reasons:
        lines.append("Left out  " + "; ".join(f"{count:,} {why}" for why, count in reasons.items()))
    if any(manifest.unmatched.values()):
        lines.append(f"No match  {manifest.unmatched['user']:,} user goals, {manifest.unmatched['ai']:,} AI actions")
    if (spending := manifest.run.spending).calls:
        cost = "at an unknown price" if spending.dollars is None else f"${spending.dollars:,.4f}"
        lines.append(f"Spent     {spending.calls:,} calls, {cost}")
    if savings := manifest.savings:
        worth = "" if savings.dollars is None else f", about ${savings.dollars:,.4f}"
        lines.append(f"Saved     {savings.calls:,} calls by the local model{worth}")
    return lines


def _shares(activities: pl.DataFrame) -> list[str]:
    return [f"  {share:5.1%}  {title}" for share, title in activities.head(TOP).select("share", "title").rows()]


def _interval(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f" ({low:.3f} to {high:.3f})"


def _move(move: Move) -> str:
    style = ".0f" if move.kind == "rank" else ".1%"
    return f"  {move.title.rstrip('.')}: {move.kind} {move.before:{style}} to {move.after:{style}}"
