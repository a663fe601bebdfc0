"""A format's own health checks, and what they share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memkit.formats.contents import Contents, File
from memkit.formats.links import Link
from memkit.formats.model import Finding, Record, Store
from memkit.formats.view import CUT, View
from memkit.text.references import find_references
from memkit.text.secrets import mask_secrets
from memkit.text.words import clip, count, digest, listing


@dataclass
class Inspection:
    now: datetime
    stores: Sequence[Contents]
    links: Mapping[str, list[Link]]
    """By the name of the store that they start in."""
    network: bool = False


class Checker:
    checks: Mapping[str, str] = {}
    """Each of its own names, with what it finds. It may also report under a cross-format name."""

    def check(self, contents: Contents, inspection: Inspection) -> Iterable[Finding]:
        raise NotImplementedError


def finding(
    check: str, severity: str, place: Record | File | Store, message: str, fix: str, **more: Any
) -> Finding:
    where: dict[str, Any]
    if isinstance(place, Record):
        where = {"store": place.store, "path": place.path, "line": place.line, "uid": place.uid}
    elif isinstance(place, File):
        record = place.record_at(more.get("line"))
        where = {"store": place.store.name, "path": place.path, "line": None, "uid": record and record.uid}
    else:
        where = {"store": place.name, "path": None, "line": None}
    return Finding(check, severity, message=message, fix=fix, **(where | more))


def quoted(text: str) -> str:
    return f"`{clip(mask_secrets(text), 80)}`"


def on_disk(store: Store) -> bool:
    """Whether its work tree is the user's own, so that the state of that tree is worth a finding."""
    return store.read_only is None


def cut_records(view: View, contents: Contents) -> list[Record]:
    return [record for record in contents.records if view.states.get(record) == CUT]


def over_budget(view: View, store: Store, lost: list[Record], severity: str, fix: str) -> Iterator[Finding]:
    """Private records get a finding of their own, so that the other can be published."""
    budget = view.tightest(store.name)
    assert budget is not None
    for private in (False, True):
        if group := [record for record in lost if record.private == private]:
            message = (
                f"needs {budget.used:,} of {budget.limit:,} {budget.unit}, so agents are never shown "
                f"{count(len(group), 'record')}: {listing([_describe(record) for record in group], 20)}"
            )
            others = tuple(record.uid for record in group[1:])
            yield finding(
                "over-budget",
                severity,
                group[0],
                message,
                fix,
                others=others,
                subject=digest(" ".join(others)),
            )


def _describe(record: Record) -> str:
    if record.shape == "file":
        return record.path
    targets = [ref.target for ref in find_references(record.body) if ref.kind != "path"]
    name = targets[0] if record.kind == "pointer" and targets else f'"{clip(mask_secrets(record.title), 50)}"'
    return f"{name} (line {record.line})"


def duplicate_ids(contents: Contents, fix: str) -> Iterator[Finding]:
    groups: dict[str, list[Record]] = defaultdict(list)
    for record in contents.records:
        if record.kind != "message":
            groups[record.base_id].append(record)
    for shared, (first, *repeats) in groups.items():
        if repeats:
            message = f"the id {shared} is also used at {first.path}:{first.line}"
            yield finding("duplicate-id", "error", repeats[0], message, fix, others=(first.uid,))


def ignored_store(contents: Contents, probe: str, fix: str) -> Iterator[Finding]:
    store = contents.store
    if (
        store.repository
        and on_disk(store)
        and store.repository.ignored([store.repository.prefix(store.root) + probe])
    ):
        yield finding(
            "store-ignored", "warning", store, "git ignores this store, so new memory is never shared", fix
        )
