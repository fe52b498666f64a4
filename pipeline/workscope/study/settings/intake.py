"""Settings for reading files, choosing the population and protecting people."""

import re
from datetime import date
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from workscope.study.settings.section import Section

ColumnField = Literal[
    "id", "role", "text", "prompt", "response", "turn", "timestamp", "user", "feedback", "app", "model"
]
DateOrder = Literal["day-first", "month-first"]
FieldValues = dict[str, list[str | bool | int]]


class Reading(Section):
    """How input files are read."""

    columns: dict[ColumnField, str] = Field(default_factory=dict, examples=[{"prompt": "Frage", "user": "Badge"}])
    """Which header holds a field, where its name is unusual. The flag is --column FIELD=HEADER."""
    date_order: DateOrder | None = Field(default=None, examples=["day-first"])
    """How to read 03/04/2025 in a file that does not show it: day-first or month-first."""
    time_zone: str = "UTC"
    """The zone of times that name none, such as Europe/Berlin."""
    shard_size: int = Field(default=5000, ge=1)
    """The most conversations that one shard holds."""

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone such as UTC or Europe/Berlin") from None
        return name


class Population(Section):
    """Which conversations are labelled and counted. The rest are `excluded`, with the reason."""

    since: date | None = Field(default=None, examples=[date(2025, 1, 1)])
    """The first day, in UTC. With since or until, conversations without a time are excluded."""
    until: date | None = Field(default=None, examples=[date(2025, 12, 31)])
    """The last day, in UTC."""
    include: FieldValues = Field(default_factory=dict, examples=[{"country": ["United States", "Canada"]}])
    """Keep only conversations with one of these values in each named field."""
    exclude: FieldValues = Field(default_factory=dict, examples=[{"app": ["Teams"]}])
    """Leave out conversations with one of these values."""
    max_per_user: int | None = Field(default=None, ge=1, examples=[50])
    """The most conversations that count for one user, drawn at random."""
    max_per_template: int | None = Field(default=None, ge=1, examples=[1])
    """The most conversations that count among those that open with the same wording."""

    @field_validator("include", "exclude", mode="before")
    @classmethod
    def _listed(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            return fields
        return {name: values if isinstance(values, list) else [values] for name, values in fields.items()}

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since is later than until")
        return self


class Privacy(Section):
    """What is kept, and what readers may see."""

    patterns: list[str] = Field(default_factory=list, examples=[["EMP-[0-9]{6}", "(?i)project falcon"]])
    """Python regular expressions to redact, beside the built-in ones. A new one also applies to stored text."""
    keep_text_days: int | None = Field(default=None, ge=0, examples=[30])
    """Drop a conversation's text this many days after its import, labelled or not."""
    drop_text_once_labelled: bool = False
    """Drop a conversation's text as soon as it is labelled. It can then never be annotated or labelled again."""
    remove_inbox_files: bool = False
    """Delete each file in inbox/ once it has been read whole."""
    minimum_users: int = Field(default=5, ge=1)
    """The dashboard and the report hide any slice or cell with fewer users (conversations, where users are unknown)."""

    @field_validator("patterns")
    @classmethod
    def _usable(cls, patterns: list[str]) -> list[str]:
        for number, pattern in enumerate(patterns, 1):
            try:
                matches_nothing = re.fullmatch(pattern, "")
            except re.error as error:
                raise ValueError(f"pattern {number} is not a regular expression: {error}") from None
            if matches_nothing:
                raise ValueError(f"pattern {number} matches empty text")
        return patterns
