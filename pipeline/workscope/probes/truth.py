"""Probe transcripts as conversations whose completion is known."""

import json
from pathlib import Path

import polars as pl

from workscope.errors import UserError
from workscope.probes.dialogue import seeded
from workscope.study.atomic import write_text
from workscope.tables.probes import UNSCORED

CONVERSATIONS_FILE, LABELS_FILE = "probe_conversations.jsonl", "probe_completion.csv"


def export_truth(trials: pl.DataFrame, folder: Path) -> pl.DataFrame:
    """Write both files, and return the labels. A transcript that several trials share is written once."""
    right = pl.col("outcome") == "correct"
    # A right answer after a history of wrong ones is neither plainly complete nor plainly not.
    disputable = right & pl.col("condition").str.starts_with("poisoned")
    known = trials.filter(pl.col("probe") != "labeller", ~pl.col("outcome").is_in(UNSCORED), ~disputable)
    if known.is_empty():
        raise UserError("The study has no probe transcripts yet. Run `workscope probe multi-turn` first.")
    records, completed = {}, {}
    for trial in known.sort(pl.col("condition") != "sharded", maintain_order=True).iter_rows(named=True):
        # From the content, so that an id means the same conversation in every export.
        name = f"probe-{_letters(seeded(trial['messages']))}"
        if name not in records:
            records[name] = {"id": name, **{key: trial[key] for key in ("probe", "condition", "model", "messages")}}
            completed[name] = trial["outcome"] == "correct"
    labels = pl.DataFrame(
        {"conversation_id": list(records), "annotator": "probe", "kind": "truth", "completed": list(completed.values())}
    )
    write_text(folder / CONVERSATIONS_FILE, "".join(json.dumps(record) + "\n" for record in records.values()))
    write_text(folder / LABELS_FILE, labels.write_csv())
    return labels


def _letters(number: int) -> str:
    """A long run of digits could be redacted as a phone number."""
    return f"{number:012x}".translate(str.maketrans("0123456789", "ghijklmnop"))
