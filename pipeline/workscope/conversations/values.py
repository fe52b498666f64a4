"""Reading ids, times and thumbs, however they are spelt."""

import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property, lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser as dateutil_parser

from workscope.conversations.records import BadFile
from workscope.study.settings.intake import Reading

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?", re.ASCII)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)[ ,T]*(.*)", re.ASCII)
_CLOCK = re.compile(r"([0-9][0-9]?):([0-9]{2})(?::([0-9]{2}))?(?:\s?([aApP])[mM])?")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_ZONES = {name: hours * 3600 for name, hours in (_ZONE_HOURS | {"UTC": 0, "GMT": 0, "Z": 0, "JST": 9}).items()}
BLANKS = frozenset(["", "-", "null", "none", "nan", "nat", "n/a", "#n/a", "na", "\\n"])
_NOBODY = BLANKS | {"unknown", "anonymous"}
_THUMBS = {
    word: thumb
    for thumb, words in {
        "up": "up thumbsup thumbup 1 +1 1.0 1.00 1,0 true yes y like liked good positive helpful upvote 👍",
        "down": "down thumbsdown thumbdown -1 -1.0 -1.00 -1,0 false no n dislike disliked bad negative unhelpful "
        "nothelpful downvote 👎",
    }.items()
    for word in words.split()
}
_UNTICKED = ("0", "0.0", "false", "no", "n")
UNREAD_TIME = "A time could not be read and was left blank"
SHORT_YEAR = "A date was read as before 2020 from its last two digits. If its year comes first, write all four"
UNREAD_THUMB = "A feedback value is not up/down, 1/-1, true/false or a thumb, and was left blank"
ZERO_THUMB = "A feedback value of 0 may mean down or none, and was left blank. If it means down, change it to -1"
STARS = "The ratings are a scale and not thumbs, and were left blank"


def plain(value: Any) -> str | None:
    """An id or a field's value as text; None for a blank or for anything nested."""
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return None if value != value else str(int(value)) if value.is_integer() else str(value)
    return None if value is None or isinstance(value, dict | list | bytes) else str(value)


def is_stars(value: Any) -> bool:
    """A rating that only a scale has."""
    return bool(re.fullmatch(r"(?:[2-9]|10)(?:[.,]\d+)?", plain(value) or ""))


def person(value: Any) -> str | None:
    """A user's id. `N/A` is no user, and must not make one heavy user of everyone unknown."""
    name = plain(value)
    return None if name is None or name.lower() in _NOBODY else name


class Values:
    """Reads one file's values, and tells `warn` of those that it leaves blank."""

    def __init__(
        self,
        settings: Reading,
        warn: Callable[[str], None],
        survey: Callable[["Values"], Iterable[object]] | None = None,
    ) -> None:
        """`survey` reads the whole file through the `Values` that it is given, to settle what one value cannot."""
        self.settings = settings
        self.warn = warn
        self._survey = survey
        self._zone = ZoneInfo(settings.time_zone)
        self._orders_seen: set[str] = set()
        self._ratings_seen: set[str] = set()

    def _surveyed(self, settled: Callable[["Values"], bool]) -> "Values":
        surveyor = Values(self.settings, lambda _: None)
        with suppress(BadFile):
            for _ in self._survey(surveyor) if self._survey else ():
                if settled(surveyor):
                    break
        return surveyor

    @cached_property
    def _date_orders(self) -> set[str]:
        return self._surveyed(lambda so_far: len(so_far._orders_seen) > 1)._orders_seen

    @cached_property
    def _is_scale(self) -> bool:
        return self._surveyed(lambda so_far: "thumbs" in so_far._ratings_seen)._ratings_seen == {"stars"}

    def rating(self, value: Any) -> str | None:
        """As `thumb`, for a field in which 1 may be one star."""
        if value is None or value in ("up", "down"):
            return self.thumb(value)
        if is_stars(value) or (plain(value) == "1" and self._is_scale):
            self._ratings_seen.add("stars")
            self.warn(STARS)
            return None
        if (thumb := self.thumb(value)) == "down":
            self._ratings_seen.add("thumbs")
        return thumb

    def thumb(self, value: Any) -> str | None:
        if value is None or value in ("up", "down"):
            return value  # type: ignore[no-any-return]
        if isinstance(value, dict):
            return self.thumb(next((value[name] for name in ("rating", "reaction", "value") if name in value), None))
        word = _thumb_word(value)
        if word not in _THUMBS and word not in BLANKS and word != "neutral":
            self.warn(ZERO_THUMB if word in ("0", "0.0") else UNREAD_THUMB)
        return _THUMBS.get(word)

    def is_ticked(self, value: Any, thumb: str) -> bool:
        """For a column that holds one of the two thumbs."""
        word = _thumb_word(value)
        return word == "x" or (word not in _UNTICKED and self.thumb(value) in ("up", thumb))

    def time(self, value: Any) -> int | None:
        """Microseconds since 1970, in UTC."""
        if value is None:
            return None
        try:
            moment = self._moment(value)
            if moment is None:
                return None
            if not 1970 <= moment.year <= 2200:
                raise ValueError
            return ((moment if moment.tzinfo else moment.replace(tzinfo=self._zone)) - _EPOCH) // _MICROSECOND
        except (ValueError, ArithmeticError, Warning):
            self.warn(UNREAD_TIME)
            return None

    def _moment(self, value: Any) -> datetime | None:
        if isinstance(value, datetime):
            return value
        if isinstance(value, date):
            return datetime.combine(value, time())
        text = value.strip() if isinstance(value, str) else str(value)
        if text[4:5] == "-":
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        if text.lower() in BLANKS:
            return None
        if powershell := re.fullmatch(r"/Date\((\d+)\)/", text):
            text = powershell[1]
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        if parts := _DAY_AND_MONTH.fullmatch(text):
            first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
            day, month = (first, second) if self._day_first(first, second, parts[2]) else (second, first)
            if year < 20:  # Before there were assistants to talk to, so more likely the day of 25/03/14.
                self.warn(SHORT_YEAR)
            moment = datetime(year + 2000 * (year < 100), month, day)
            if clock := _CLOCK.fullmatch(parts[5] or "0:00"):  # The usual case, at a hundredth of dateutil's cost.
                hour = int(clock[1]) % 12 + 12 * (clock[4] in "pP") if clock[4] else int(clock[1])
                return moment.replace(hour=hour, minute=int(clock[2]), second=int(clock[3] or 0))
            text = f"{moment:%Y-%m-%d} {parts[5]}"
        return _from_words(text)

    def _day_first(self, first: int, second: int, separator: str) -> bool:
        if separator == "." or first == second:
            return second <= 12
        if self._survey is None:
            if min(first, second) <= 12 < max(first, second) <= 31:
                self._orders_seen.add("day-first" if first > 12 else "month-first")
            return first > 12
        seen = self._date_orders
        order = next(iter(seen)) if len(seen) == 1 else self.settings.date_order
        if order is None:
            fault = "some with the day first and some with the month first" if seen else "which can be read two ways"
            raise BadFile(
                f"has dates such as {first:02d}{separator}{second:02d}, {fault}. Add --date-order day-first or "
                "--date-order month-first (the setting reading.date_order)"
            )
        return order == "day-first"


def _thumb_word(value: Any) -> str:
    return re.sub(r"[\s_\ufe0f\U0001f3fb-\U0001f3ff]|(?<=\w)-", "", (plain(value) or "").lower()).replace("−", "-")


def _from_number(text: str) -> datetime:
    number = float(text.replace(",", "."))
    if re.fullmatch(r"20\d{6}(?:\d{6})?", text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if 30_000 < number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if re.search(r"^\d[.,]\d{1,6}[eE]", text):
        raise ValueError  # A spreadsheet has rounded the time away.
    for per_second in (1, 10**3, 10**6, 10**9):
        if 3e8 < number / per_second < 7e9:
            return _EPOCH + timedelta(microseconds=round(number * (10**6 / per_second)))
    raise ValueError


@lru_cache(maxsize=1024)
def _from_words(text: str) -> datetime:
    if len(text) > 80 or not re.search(r"\d{4}|[A-Za-z]{3}", text):
        raise ValueError
    # dateutil reads GMT+1 as POSIX does, an hour west; people and JavaScript mean east.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)$", " ", text)
    with warnings.catch_warnings(action="error"):  # An unknown zone would be dropped with a mere warning.
        moment, again = (
            dateutil_parser.parse(text, default=default, tzinfos=_ZONES)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    if moment != again or not isinstance(moment, datetime):
        raise ValueError  # Part of the date is missing.
    return moment
