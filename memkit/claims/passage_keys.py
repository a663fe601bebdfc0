"""What a memory says, passage by passage, and who may be shown it."""

from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from weakref import WeakKeyDictionary

from memkit.claims.verdict_file import top_of
from memkit.model.contents import Contents
from memkit.model.passages import Passage, passages_of
from memkit.model.record import Record
from memkit.model.store import HOME_PROJECT
from memkit.privacy.reasons import Privacy
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import once_in_a_run
from memkit.text.groups import grouped
from memkit.text.words import digest, one_line

_BRIEF = 30
"""In characters. A shorter text means something only under its heading."""
_ByKey = dict[str, list[Passage]]
_GROUPED: WeakKeyDictionary[Snapshot, dict[Path, _ByKey]] = WeakKeyDictionary()


def live_passages(snapshot: Snapshot, stores: Iterable[Contents] | None = None) -> Iterator[Passage]:
    """Yield the passages of the live records in some stores, or else in all.

    Their text is masked, so that no label or hash is made from a secret.
    """
    every = (record for contents in stores or snapshot.stores for record in contents.records)
    records = [record for record in every if record.live and not record.is_housekeeping]
    for record, shown in zip(records, snapshot.masked(records), strict=True):
        for passage in passages_of(shown):
            yield passage if shown is record else passage._replace(record=record)


def key_of(passage: Passage) -> str:
    """Make a passage's key, which survives a move and a new wrapping of its lines."""
    return digest(one_line(passage.text), 12)


def project_of(record: Record) -> str:
    """Return a record's project, or nothing for what holds in every project."""
    if record.project in ("org", HOME_PROJECT):
        return ""
    return record.project


def place_of(passage: Passage) -> str:
    return f"{passage.record.store} {passage.record.path}:{passage.line}"


def has_hidden_lines(snapshot: Snapshot, passages: Iterable[Passage]) -> bool:
    """Tell whether any passage has a hidden line.

    A public record may have lines that are not, and the gate cannot tell that a finding quotes them.
    """
    for passage in passages:
        hidden = snapshot.by_name[passage.record.store].files[passage.record.path].hidden_lines
        if hidden and not hidden.keys().isdisjoint(range(passage.line, passage.end_line + 1)):
            return True
    return False


def is_shared(snapshot: Snapshot, passage: Passage) -> bool:
    """Tell whether the whole team can read a passage. Unpublished instruction files are no secret from it."""
    return passage.record.privacy < Privacy.PRIVATE and not has_hidden_lines(snapshot, [passage])


def stores_by_top(snapshot: Snapshot) -> dict[Path, list[Contents]]:
    """Group the stores by the repository whose claims they hold."""
    return once_in_a_run(
        (stores_by_top, snapshot), lambda: grouped((top_of(c.store), c) for c in snapshot.stores)
    )


def texts_by_claim(snapshot: Snapshot, top: Path) -> _ByKey:
    """Group one repository's live passages by their claim's key.

    Copies of a text are one claim, unless they are said of different things, as `Port: 80` is in two packages.
    """
    known = _GROUPED.setdefault(snapshot, {})
    if top not in known:
        stores = stores_by_top(snapshot).get(top)
        known[top] = _grouped_texts(snapshot, top, stores) if stores else {}
    return known[top]


def _grouped_texts(snapshot: Snapshot, top: Path, stores: list[Contents]) -> _ByKey:
    copies = grouped((key_of(passage), passage) for passage in live_passages(snapshot, stores))
    found: _ByKey = {}
    for key, passages in copies.items():
        if len(passages) == 1:
            found[key] = passages
            continue
        # Only what every teammate has may decide a shared claim's key.
        shared = [passage for passage in passages if is_shared(snapshot, passage)] or passages
        has_twins = len({(p.record.store, p.record.path) for p in shared}) < len(shared)
        by_heading = has_twins or len(passages[0].text) < _BRIEF
        settings = {passage: _setting(snapshot, passage, top, by_heading) for passage in passages}
        usual = {settings[passage] for passage in shared}
        for passage, setting in settings.items():
            own = key if usual == {setting} else digest(f"{key} {setting}", len(key))
            found.setdefault(own, []).append(passage)
    return found


def _setting(snapshot: Snapshot, passage: Passage, top: Path, by_heading: bool) -> str:
    """Name what a passage is said of: the folder that its file speaks for, and perhaps its heading."""
    record = passage.record
    base = snapshot.by_name[record.store].store.base or top
    folders = base.relative_to(top).parts if base.is_relative_to(top) else ()
    if record.is_instruction:
        folders += folder_of(record)
    headings = [heading for heading in passage.headings[-1:] if by_heading and heading != record.path]
    return " ".join(["/".join(folders), *headings])


def folder_of(record: Record) -> tuple[str, ...]:
    """Return the folder that an instruction file speaks for."""
    parts = PurePosixPath(record.path).parent.parts
    return parts[: next((n for n, part in enumerate(parts) if part.startswith(".")), None)]
