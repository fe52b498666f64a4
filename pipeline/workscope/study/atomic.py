"""Writes that a reader, a crash or a full disk never sees half done."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

TEMPORARY_SUFFIX = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` when the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{TEMPORARY_SUFFIX}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    except (pl.exceptions.PolarsError, OSError) as error:
        # Polars names a full disk only in its message.
        if number := re.search(r"(?:\(os error |\[Errno )(\d+)", str(error)):
            named = getattr(error, "filename", None) or str(path)
            raise OSError(int(number[1]), os.strerror(int(number[1])), named) from None
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_parquet(path: Path, frame: pl.DataFrame) -> None:
    # Through a Python file, so that no path is taken for a URL.
    with replacing(path) as temporary, temporary.open("wb") as file:
        frame.write_parquet(file)


def read_parquet(path: Path, columns: list[str] | None = None) -> pl.DataFrame:
    """Read one file, whatever brackets or `key=value` folders its path holds."""
    return pl.read_parquet(path, columns=columns, glob=False, hive_partitioning=False)
