"""Filters over records."""

import warnings
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.language.spelling import nearest_name
from memkit.model.record import CATEGORIES, STATUSES, Record
from memkit.model.store import TIERS
from memkit.sources.snapshot import Snapshot
from memkit.text.dates import parse_date
from memkit.text.fields import Fields, as_list, as_tags, as_text, fold_key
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
    """Return a period's first and last moment. A bare date as `until` means the end of that day."""
    if ":" in str(until):
        rest_of_day = timedelta(0)
    else:
        rest_of_day = timedelta(days=1, microseconds=-1)
    return moment(since or "1901-01-01", "since"), moment(until or "2199-01-01", "until") + rest_of_day


def matcher(snapshot: Snapshot, filters: dict[str, Any]) -> Test:
    """Make the test for records.

    All filters must hold; a list means any of its values. Only live records match unless `status` is given.
    """
    given = {name: value for name, value in filters.items() if value is not None}
    if _truth(given.pop("live", True), "live") and "status" not in given:
        given["status"] = "active"
    if isinstance(given.get("status"), str) and given["status"] == "all":
        del given["status"]
    tests = [_test(snapshot, name, value) for name, value in given.items()]
    if len(tests) == 1:
        return tests[0]
    return lambda record: all(test(record) for test in tests)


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
    if isinstance(value, Iterable) and not isinstance(value, str):
        values = value
    else:
        values = [value]
    wanted = {as_text(item.item() if isinstance(item, np.generic) else item) for item in values}
    unknown = wanted - set(_CHOICES.get(name, wanted))
    if unknown:
        raise UsageError(f"{unknown.pop()!r} is no {name}. Use one of: {', '.join(_CHOICES[name])}.")
    if name in ("tags", "tag"):
        folded = {tag.casefold() for tag in as_tags(wanted)}
        return lambda record: any(tag.casefold() in folded for tag in record.tags)
    if name == "format":
        return lambda record: snapshot.by_name[record.store].store.format in wanted
    if name in _COLUMNS:
        return lambda record: getattr(record, name) in wanted
    if name in _EXACT:
        return lambda record: as_text(getattr(record, name)) in wanted
    if name == "tokens":
        return lambda record: str(estimate_tokens(record.text)) in wanted
    fields = {key for keys in {tuple(record.meta) for record in snapshot.records} for key in keys}
    if fold_key(name) not in map(fold_key, fields):
        nearest = nearest_name(name, [*_COLUMNS, *_EXACT, *_OTHERS, *sorted(fields)])
        hint = f" Did you mean `{nearest}`?" if nearest else ""
        warnings.warn(f"No record has a field `{name}`, so nothing matches.{hint}", stacklevel=5)

    def native(record: Record) -> bool:
        found = Fields(record.meta).get(name)
        return found is not None and any(as_text(item) in wanted for item in as_list(found))

    return native


def _truth(value: Any, name: str) -> bool:
    truth = _TRUTHS.get(str(value).lower())
    if truth is None:
        raise UsageError(f"`{name}` is true or false, not {value!r}.")
    return truth


def moment_or_now(now: object) -> datetime:
    if now is None:
        return datetime.now(UTC)
    return moment(now, "now")
