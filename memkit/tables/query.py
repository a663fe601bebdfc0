"""Filters over records."""

import warnings
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import Any

import numpy as np

from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.language.spelling import nearest_name
from memkit.model.record import CATEGORIES, STATUSES, Record
from memkit.model.store import TIERS
from memkit.sources.snapshot import Snapshot
from memkit.text.dates import parse_date
from memkit.text.fields import Fields, as_tags, as_text, fold_key
from memkit.text.words import estimate_tokens

Test = Callable[[Record], bool]
_COLUMNS = ("uid", "id", "store", "project", "tier", "kind", "category", "status", "author", "path", "title")
_EXACT = ("summary", "body", "line")
_OTHERS = ("since", "until", "private", "tags", "format", "tokens", "created", "updated")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_CHOICES = {"category": CATEGORIES, "status": STATUSES, "tier": TIERS, "format": tuple(FORMATS)}


def moment(value: object, name: str) -> datetime:
    try:
        return parse_date(value)
    except ValueError as error:
        raise UsageError(f"{name} {str(value)!r} {error}. Write it as YYYY-MM-DD.") from None


def period(since: object = None, until: object = None) -> tuple[datetime, datetime]:
    """A bare date as `until` means the end of that day."""
    rest_of_day = timedelta(0) if ":" in str(until) else timedelta(days=1, microseconds=-1)
    return moment(since or "1901-01-01", "since"), moment(until or "2199-01-01", "until") + rest_of_day


def matcher(snapshot: Snapshot, filters: dict[str, Any]) -> Test:
    """All filters must hold; a list means any of its values. Only live records match unless `status` is given."""
    given = {name: value for name, value in filters.items() if value is not None}
    if _truth(given.pop("live", True), "live") and "status" not in given:
        given["status"] = "active"
    if isinstance(given.get("status"), str) and given["status"] == "all":
        del given["status"]
    tests = [_test(snapshot, name, value) for name, value in given.items()]
    return tests[0] if len(tests) == 1 else lambda record: all(test(record) for test in tests)


def _test(snapshot: Snapshot, name: str, value: Any) -> Test:
    if name in ("since", "until"):
        start, end = period(**{name: value})
        return lambda record: record.date is not None and start <= record.date <= end
    if name in ("created", "updated"):
        day = moment(value, name).date()
        return lambda record: (own := getattr(record, name)) is not None and own.date() == day
    if name == "private":
        truth = _truth(value, name)
        return lambda record: record.private is truth
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    wanted = {as_text(item.item() if isinstance(item, np.generic) else item) for item in values}
    if unknown := wanted - set(_CHOICES.get(name, wanted)):
        raise UsageError(f"{unknown.pop()!r} is no {name}. Use one of: {', '.join(_CHOICES[name])}.")
    if name in ("tags", "tag"):
        folded = {tag.casefold() for tag in as_tags(wanted)}
        return lambda record: any(tag.casefold() in folded for tag in record.tags)
    if name == "format":
        return lambda record: snapshot.by_name[record.store].store.format in wanted
    if name in _COLUMNS:
        return lambda record: getattr(record, name) in wanted
    if name in (*_EXACT, "tokens"):
        column = attrgetter(name) if name in _EXACT else lambda record: estimate_tokens(record.text)
        return lambda record: as_text(column(record)) in wanted
    fields = {key for keys in {tuple(record.meta) for record in snapshot.records} for key in keys}
    if fold_key(name) not in map(fold_key, fields):
        nearest = nearest_name(name, [*_COLUMNS, *_EXACT, *_OTHERS, *sorted(fields)])
        hint = f" Did you mean `{nearest}`?" if nearest else ""
        warnings.warn(f"No record has a field `{name}`, so nothing matches.{hint}", stacklevel=5)

    def native(record: Record) -> bool:
        found = Fields(record.meta).get(name)
        return found is not None and any(
            as_text(item) in wanted for item in (found if isinstance(found, list) else [found])
        )

    return native


def _truth(value: Any, name: str) -> bool:
    if (truth := _TRUTHS.get(str(value).lower())) is None:
        raise UsageError(f"`{name}` is true or false, not {value!r}.")
    return truth


def moment_or_now(now: object) -> datetime:
    return datetime.now(UTC) if now is None else moment(now, "now")
