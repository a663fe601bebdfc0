"""Filters over records."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from memkit.formats import FORMATS
from memkit.formats.model import CATEGORIES, STATUSES, TIERS, Record
from memkit.sources.snapshot import Snapshot
from memkit.text.dates import parse_date
from memkit.text.fields import Fields, as_text

Test = Callable[[Record], bool]
_COLUMNS = ("uid", "id", "store", "project", "tier", "kind", "category", "status", "author", "path", "title")
_CHOICES = {"category": CATEGORIES, "status": STATUSES, "tier": TIERS, "format": tuple(FORMATS)}


def moment(value: object, name: str) -> datetime:
    try:
        return parse_date(value)
    except ValueError as error:
        raise ValueError(f"{name} {str(value)!r} {error}. Write it as YYYY-MM-DD.") from None


def matcher(snapshot: Snapshot, filters: dict[str, Any]) -> Test:
    """All filters must hold; a list means any of its values. Only live records match unless `status` is given."""
    given = {name: value for name, value in filters.items() if value is not None}
    if (given.pop("live", True) and "status" not in given) is True:
        given["status"] = "active"
    if isinstance(given.get("status"), str) and given["status"] == "all":
        del given["status"]
    tests = [_test(snapshot, name, value) for name, value in given.items()]
    return tests[0] if len(tests) == 1 else lambda record: all(test(record) for test in tests)


def _test(snapshot: Snapshot, name: str, value: Any) -> Test:
    if name == "since":
        start = moment(value, name)
        return lambda record: record.date is not None and record.date >= start
    if name == "until":
        end = moment(value, name) + (
            timedelta(0) if ":" in str(value) else timedelta(days=1, microseconds=-1)
        )
        return lambda record: record.date is not None and record.date <= end
    if name == "private":
        return lambda record: record.private == bool(value)
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    wanted = {as_text(item) for item in values}
    if unknown := wanted - set(_CHOICES.get(name, wanted)):
        raise ValueError(f"{unknown.pop()!r} is no {name}. Use one of: {', '.join(_CHOICES[name])}.")
    if name in ("tags", "tag"):
        folded = {tag.casefold() for tag in wanted}
        return lambda record: any(tag.casefold() in folded for tag in record.tags)
    if name == "format":
        return lambda record: snapshot.by_name[record.store].store.format in wanted
    if name in _COLUMNS:
        return lambda record: getattr(record, name) in wanted

    def native(record: Record) -> bool:
        found = Fields(record.meta).get(name)
        return found is not None and any(
            as_text(item) in wanted for item in (found if isinstance(found, list) else [found])
        )

    return native


def moment_or_now(now: object) -> datetime:
    return datetime.now(UTC) if now is None else moment(now, "now")
