"""Dates in the spellings that people use. One that could mean two days is refused."""

import re
from datetime import UTC, date, datetime, timedelta

When = str | date | None
_MONTHS = "january february march april may june july august september october november december".split()
_CLOCK = re.compile(
    r"(?:,?\s+(?:at\s+)?|T)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*([ap]\.?m\.?)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})日?")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d\d)")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", re.IGNORECASE)
STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
"""What `stamp` writes."""
_IN_NAME = re.compile(r"(?<!\d)(20\d\d)([-_]?)(\d\d)\2(\d\d)(?!\d)")


def parse_date(value: object) -> datetime:
    """A moment in UTC, which is also assumed where no zone is given. Raises `ValueError` with the cause."""
    text = str(value).strip()
    try:
        moment = None if len(text) > 8 and text.isdigit() else datetime.fromisoformat(text)
    except ValueError:
        moment = None
    try:
        moment = moment or _other_spelling(text)
        if moment.tzinfo is not UTC:
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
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
    return try_date("-".join(found.group(1, 3, 4))) if found else None


def stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _other_spelling(text: str) -> datetime:
    if re.fullmatch(r"\d{10}(\.\d+)?|\d{13}", text):
        return datetime.fromtimestamp(float(text) / (1000 if text.isdigit() and len(text) == 13 else 1), UTC)
    if len(text) > 60:
        raise ValueError("is not a date")
    clock = _CLOCK.search(text)
    year, month, day = _calendar(_WEEKDAY.sub("", text[: clock.start()] if clock else text))
    try:
        moment = datetime(year, month, day, tzinfo=UTC)
        if clock is None:
            return moment
        hour, minute, second, half, sign, zone_hours, zone_minutes = clock.groups("0")
        hours = int(hour) if half == "0" else int(hour) % 12 + (12 if half[0] in "pP" else 0)
        offset = timedelta(hours=int(zone_hours), minutes=int(zone_minutes)) * (-1 if sign == "-" else 1)
        return moment.replace(hour=hours, minute=int(minute), second=int(second)) - offset
    except ValueError:
        raise ValueError("is not a real date") from None


def _calendar(text: str) -> tuple[int, int, int]:
    if found := _YEAR_FIRST.fullmatch(text):
        return int(found[1]), int(found[2]), int(found[3])
    if found := _YEAR_LAST.fullmatch(text):
        first, second = int(found[1]), int(found[2])
        if len(found[3]) == 2:
            raise ValueError("is ambiguous: a two-digit year could be the day")
        if first != second and max(first, second) <= 12:
            raise ValueError("is ambiguous: the day or the month could come first")
        return int(found[3]), min(first, second), max(first, second)
    parts = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b", "", text.lower()))
    words = [part for part in parts if not part.isdigit()]
    numbers = sorted((part for part in parts if part.isdigit()), key=len)
    if len(words) == 1 and len(words[0]) >= 3 and len(numbers) == 2:
        for month, name in enumerate(_MONTHS, 1):
            if name.startswith(words[0]):
                if len(numbers[1]) != 4:
                    raise ValueError("is ambiguous: a two-digit year could be the day")
                return int(numbers[1]), month, int(numbers[0])
    raise ValueError("is not a date")
