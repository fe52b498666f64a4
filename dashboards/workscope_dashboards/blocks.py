"""What a page is made of. The dashboard, the downloads and the report all draw on these same blocks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go
import polars as pl

Row = Mapping[str, Any]


class NothingToShow(Exception):
    """The message says why, with the command that would fill the page between backticks."""


@dataclass(frozen=True)
class Text:
    text: str
    """Plain text. A `workscope` command between backticks is set as code."""


@dataclass(frozen=True)
class Empty:
    """Stands where a chart or table would be, and says why there is none."""

    why: str


@dataclass(frozen=True)
class Link:
    label: str
    address: str


@dataclass(frozen=True)
class Stat:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Stats:
    items: Sequence[Stat]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Listing:
    """Preformatted text, folded away."""

    title: str
    text: str


@dataclass(frozen=True)
class Chart:
    title: str
    figure: go.Figure
    note: str = ""


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    format: Callable[[Any], str] = str
    """Never given a blank. KEY_low and KEY_high, where the frame has them, are shown as the interval."""
    link: Callable[[Row], str] | None = None
    beneath: str | None = None
    """A second column, in small type."""
    essential: bool = True
    """Others are left out on a phone."""


@dataclass(frozen=True)
class Table:
    name: str
    """Of its download, and unique in its page."""
    title: str
    frame: pl.DataFrame
    """The download holds every column and row."""
    columns: Sequence[Column]
    note: str = ""
    rows: int = 15


@dataclass(frozen=True)
class Choice:
    """A menu whose value lives in the URL under `key`."""

    key: str
    label: str
    options: Mapping[str, str]
    value: str | None
    blank: str | None = None
    """What no value means. Without it the menu cannot be cleared."""


@dataclass(frozen=True)
class Choices:
    items: Sequence[Choice]


@dataclass(frozen=True)
class Slider:
    """Its value lives in the URL under `key`."""

    key: str
    label: str
    steps: Mapping[str, str]
    value: str


@dataclass(frozen=True)
class Beside:
    """Side by side, where there is room."""

    blocks: Sequence["Block"]


Block = Text | Empty | Link | Stats | Bullets | Listing | Chart | Table | Choices | Slider | Beside


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    in_report: bool = True


@dataclass(frozen=True)
class Content:
    answer: str
    """One plain sentence, computed from the data."""
    detail: str = ""
    sections: Sequence[Section] = ()
    question: str | None = None
    """In place of the page's own."""

    def tables(self) -> Iterator[Table]:
        for section in self.sections:
            for block in section.blocks:
                inner = block.blocks if isinstance(block, Beside) else [block]
                yield from (table for table in inner if isinstance(table, Table))
