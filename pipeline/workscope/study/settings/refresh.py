"""Settings for unattended runs."""

import re
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from workscope.study.settings.section import Section

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
CRON_FIELDS = (
    ("minute", 0, 59, ()),
    ("hour", 0, 23, ()),
    ("day of the month", 1, 31, ()),
    ("month", 1, 12, MONTHS),
    ("day of the week", 0, 7, DAYS),
)
CRON_ITEM = re.compile(r"(?:\*|(\w+)-(\w+))(?:/[1-9][0-9]?)?|(\w+)", re.ASCII)
LONGEST_MONTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


class Refresh(Section):
    """When the study updates itself, and what it keeps."""

    schedule: str = "0 5 * * *"
    """When `workscope dagster` refreshes the study, in cron's five fields; "" for never. Read when it starts."""
    time_zone: str = Field(default="UTC", examples=["Europe/Berlin"])
    """The schedule's time zone. Without one, UTC."""
    settle_seconds: float = Field(default=30, ge=0, le=3600)
    """How long an inbox file must go unchanged before it counts as complete."""
    keep_results: int = Field(default=5, ge=1)
    """How many sets of published results are kept, the current one included."""
    max_failed_share: float = Field(default=0.2, ge=0, le=1)
    """A refresh in which more than this share of the study has failed does not replace better results."""

    @field_validator("schedule")
    @classmethod
    def _is_cron(cls, schedule: str) -> str:
        fields = schedule.lower().split()
        if not fields:
            return ""
        if len(fields) != len(CRON_FIELDS):
            raise ValueError('write minute, hour, day, month and weekday, such as "0 5 * * *" for 05:00 every day')
        _, _, days, months, _ = (_starts(text, *field) for text, field in zip(fields, CRON_FIELDS, strict=True))
        if fields[3].isalnum() and min(days) > LONGEST_MONTHS[months[0] - 1]:
            raise ValueError("that month has no such day")
        return " ".join(fields)

    @field_validator("time_zone")
    @classmethod
    def _is_a_time_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError('write an IANA time zone, such as "Europe/Berlin" or "UTC"') from None
        return name


def _starts(text: str, field: str, least: int, most: int, names: tuple[str, ...]) -> list[int]:
    """The first value of each item in one cron field."""
    spellings = {f"{value:0{width}}": value for value in range(least, most + 1) for width in (1, 2)}
    spellings |= {name: least + place for place, name in enumerate(names)}
    starts = []
    for item in text.split(","):
        match = CRON_ITEM.fullmatch(item)
        values = [spellings.get(word, -1) for word in match.groups() if word] if match else [-1]
        if -1 in values or values != sorted(values):
            raise ValueError(f"the {field} takes {least} to {most}, a rising range, * or */N, not {item!r}")
        starts.append(values[0] if values else least)
    return starts
