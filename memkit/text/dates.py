"""Dates in the spellings that people use. One that could mean two days is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

When = str | date | None
_SECONDS = re.compile(r"\d{10}(?:\.\d+)?")
_MILLISECONDS = re.compile(r"\d{13}")
_CHINESE = re.compile(r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)日?")
_LONGEST = 60
# Two moments that differ in each part. What a text leaves out is taken from these, and so shows.
_FILLERS = datetime(2004, 1, 1), datetime(2008, 3, 2)  # noqa: DTZ001
STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
"""What `stamp` writes."""
_IN_NAME = re.compile(r"(?<!\d)(20\d\d)([-_]?)(\d\d)\2(\d\d)(?!\d)")


def parse_date(value: object) -> datetime:
    """Read a moment as UTC, which is also assumed where no zone is given. Raises `ValueError` with the cause."""
    try:
        moment = _as_written(str(value).strip())
        if moment.tzinfo:
            moment = moment.astimezone(UTC)
        else:
            moment = moment.replace(tzinfo=UTC)
    except (OverflowError, OSError):
        raise ValueError("is not a real date") from None
    if not 1900 < moment.year < 2200:
        raise ValueError("is not a plausible date")
    return moment


def try_date(value: object) -> datetime | None:
    try:
        return parse_date(value)
    except ValueError:
        return None


def date_in_name(name: str) -> datetime | None:
    found = _IN_NAME.search(name)
    if not found:
        return None
    return try_date("-".join(found.group(1, 3, 4)))


def stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _as_written(text: str) -> datetime:
    if _SECONDS.fullmatch(text):
        return datetime.fromtimestamp(float(text), UTC)
    if _MILLISECONDS.fullmatch(text):
        return datetime.fromtimestamp(int(text) / 1000, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > _LONGEST:
        raise ValueError("is not a date")
    return _other_spelling(_CHINESE.sub(r"\1-\2-\3", text))


def _other_spelling(text: str) -> datetime:
    from dateutil import parser  # Nearly all dates are ISO.

    def read(filler: datetime, is_day_first: bool = False) -> datetime:
        # In `GMT+2`, dateutil would take the sign as POSIX does, the other way round from people.
        plain = re.sub(r"(?:UTC|GMT)\s*(?=[+-])", "", text)
        return parser.parse(plain, default=filler, dayfirst=is_day_first, tzinfos=_zone_offset)

    try:
        moment, refilled = map(read, _FILLERS)
    except (ValueError, ArithmeticError):
        looks_like_one = re.search(r"\d{4}\W+\d\d?\W+\d|\d\W+\w+\W+\d{4}|\d\w*,? \d{4}", text)
        raise ValueError("is not a real date" if looks_like_one else "is not a date") from None
    if moment != refilled:
        raise ValueError("is not a date")
    if str(moment.year) not in text:
        raise ValueError("is ambiguous: a two-digit year could be the day")
    if not text.startswith(str(moment.year)) and read(_FILLERS[0], is_day_first=True) != moment:
        raise ValueError("is ambiguous: the day or the month could come first")
    return moment


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    """Refuse a zone that has only a name, such as CST, which several zones share."""
    if name and offset is None:
        raise ValueError(name)
    return offset
