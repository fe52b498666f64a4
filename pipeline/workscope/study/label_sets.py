"""Labels on disk: a folder per label set, with a file per shard."""

import hashlib
import re
from pathlib import Path

import polars as pl
from pydantic import BaseModel, ConfigDict

from workscope.study.atomic import TEMPORARY_SUFFIX, read_parquet, write_parquet, write_text
from workscope.study.folder import StudyFolder
from workscope.tables.columns import conform
from workscope.tables.stored import Labels

DESCRIPTION_FILE = "label_set.json"


class LabelSet(BaseModel):
    """One labeller, model and prompt version."""

    model_config = ConfigDict(frozen=True)

    labeller: str
    model: str
    version: str
    """Of the prompts, with a digest of whatever else changes the answers (guidance, generation settings)."""
    caveats: tuple[str, ...] = ()
    """Sentences that every output from these labels shows."""

    @property
    def id(self) -> str:
        digest = hashlib.sha256(f"{self.labeller}\n{self.model}\n{self.version}".encode()).hexdigest()[:8]
        return f"{self.labeller}-{re.sub(r'[^a-z0-9.]+', '-', self.model.lower())[-40:].strip('-')}-{digest}"


def label_set_folder(study: StudyFolder, label_set: LabelSet) -> Path:
    return study.store / "labels" / label_set.id


def stored_label_sets(study: StudyFolder) -> list[LabelSet]:
    paths = sorted((study.store / "labels").glob(f"*/{DESCRIPTION_FILE}"))
    return [LabelSet.model_validate_json(path.read_bytes()) for path in paths]


def register(study: StudyFolder, label_set: LabelSet) -> None:
    path = label_set_folder(study, label_set) / DESCRIPTION_FILE
    if not path.exists():
        write_text(path, label_set.model_dump_json(indent=2))


def labels_path(study: StudyFolder, label_set: LabelSet, shard: str) -> Path:
    return label_set_folder(study, label_set) / f"{shard}.parquet"


def read_labels(study: StudyFolder, label_set: LabelSet, shard: str) -> pl.DataFrame:
    path = labels_path(study, label_set, shard)
    return read_parquet(path) if path.exists() else Labels.create_empty()


def write_labels(study: StudyFolder, label_set: LabelSet, shard: str, labels: pl.DataFrame) -> None:
    register(study, label_set)
    write_parquet(labels_path(study, label_set, shard), conform(labels, Labels))


def current_labels(study: StudyFolder, label_set: LabelSet, rows: pl.DataFrame) -> pl.DataFrame:
    """The labels of `rows` (as from `read_all_rows`), without those of a conversation that has since grown."""
    keys = ["conversation_id", "content_hash"]
    frames: list[pl.DataFrame] = [Labels.create_empty()]
    # Shard by shard: one join over all the nested matches takes several times the memory.
    for (shard,), wanted in sorted(rows.select("shard", *keys).partition_by("shard", as_dict=True).items()):
        labels = read_labels(study, label_set, str(shard))
        current = labels.select(keys).with_row_index().join(wanted, on=keys, how="semi")["index"].sort()
        frames.append(labels if len(current) == labels.height else labels[current])
    return pl.concat(frames)


def remove_labels(study: StudyFolder, conversation_ids: pl.Series) -> None:
    """From every label set, and from whatever else their folders hold."""
    removed = pl.col("conversation_id").is_in(conversation_ids.implode())
    for path in sorted((study.store / "labels").rglob("*")):
        if path.suffix == TEMPORARY_SUFFIX:
            path.unlink()
        elif path.suffix == ".parquet" and read_parquet(path, ["conversation_id"]).filter(removed).height:
            write_parquet(path, read_parquet(path).filter(~removed))
