"""Withdrawing what a file gave under other reading settings, so that a corrected flag replaces and does not add."""

from dataclasses import replace

import polars as pl

from workscope.conversations.files.sources import Source, unpacked
from workscope.conversations.frames import Entry
from workscope.conversations.records import BadFile
from workscope.conversations.storing import Hasher
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import remove_labels
from workscope.study.settings.intake import Reading
from workscope.study.shards import read_all_rows, remove_conversations


def withdraw_misread(study: StudyFolder, file: Source, earlier: Reading) -> int:
    """Remove the stored conversations that the file gave under `earlier` and now gives otherwise. Returns how many."""
    hasher, misread = Hasher(study), set()
    for source, error in unpacked(file):
        try:
            now = set() if error else set(map(_digest, hasher.entries(source, study.settings.reading)))
            for entry in hasher.entries(source, earlier) if now else ():
                if _digest(entry) not in now:
                    misread.add((entry.identity, entry.marks))
        except BadFile:
            continue  # What cannot be read again must not be lost.
    keys = pl.DataFrame(list(misread), schema={"identity": pl.UInt64, "marks": pl.Binary}, orient="row")
    rows = read_all_rows(study).join(keys, on=["identity", "marks"], how="semi")
    if rows.height:
        remove_labels(study, rows["conversation_id"])
        remove_conversations(study, rows)
    return rows.height


def _digest(entry: Entry) -> int:
    return hash((entry.identity, entry.marks, repr(replace(entry.conversation, texts=[]))))
