"""The filters, as they stand in a URL.

They are coarse on purpose (whole months, one value a slice), which leaves fewer views to subtract from each other.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

SLICE_PREFIX = "in."
MONTH, USE = "month", "use"


@dataclass(frozen=True)
class Filters:
    since: str | None = None
    until: str | None = None
    values: tuple[tuple[str, str], ...] = ()
    """Pairs of a dimension (`use`, or a slice with its prefix) and the value to keep."""

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> Self:
        values = [(key, value) for key, value in query.items() if value and (key == USE or is_slice(key))]
        return cls(query.get("from") or None, query.get("to") or None, tuple(sorted(values)))

    def __bool__(self) -> bool:
        return bool(self.query)

    @property
    def query(self) -> dict[str, str]:
        return {key: value for key, value in (("from", self.since), ("to", self.until), *self.values) if value}

    def link(self, path: str) -> str:
        return address(path, self.query)

    def narrowed(self, dimension: str, value: str) -> Self:
        change = {"from": value, "to": value} if dimension == MONTH else {dimension: value}
        return self.from_query(self.query | change)


def is_slice(dimension: str) -> bool:
    return dimension.startswith(SLICE_PREFIX)


def address(path: str, query: Mapping[str, str]) -> str:
    return f"{path}?{urlencode(query)}" if query else path
