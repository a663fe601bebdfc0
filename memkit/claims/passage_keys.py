"""What a memory says, passage by passage, and who may be shown it."""

from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from weakref import WeakKeyDictionary

from memkit.claims.verdict_file import top_of
from memkit.model.contents import File
from memkit.model.passages import Passage, passages_of
from memkit.model.record import Record
from memkit.model.store import HOME_PROJECT
from memkit.privacy.reasons import Privacy
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.words import digest, one_line

_BRIEF = 30
"""In characters. A shorter text means something only under its heading."""
_GROUPED: WeakKeyDictionary[Snapshot, dict[tuple[Path, str], list[Passage]]] = WeakKeyDictionary()


def live_passages(snapshot: Snapshot) -> Iterator[Passage]:
    """Yield the passages of live records. Their text is masked, so that no label or hash is made from a secret."""
    records = [record for record in snapshot.records if record.live and not record.is_housekeeping]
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


def has_private_text(file: File) -> bool:
    """Tell whether any of a file is kept from the team."""
    return (
        bool(file.hidden_lines) or max([file.privacy, *(r.privacy for r in file.records)]) >= Privacy.PRIVATE
    )


def texts_by_claim(snapshot: Snapshot) -> dict[tuple[Path, str], list[Passage]]:
    """Group the live passages by their repository and their claim's key.

    Copies of a text are one claim, unless they are said of different things, as `Port: 80` is in two packages.
    """
    if snapshot not in _GROUPED:
        _GROUPED[snapshot] = _grouped_texts(snapshot)
    return _GROUPED[snapshot]


def _grouped_texts(snapshot: Snapshot) -> dict[tuple[Path, str], list[Passage]]:
    tops = {name: top_of(contents.store) for name, contents in snapshot.by_name.items()}
    copies = grouped(((tops[p.record.store], key_of(p)), p) for p in live_passages(snapshot))
    found: dict[tuple[Path, str], list[Passage]] = {}
    for (top, key), passages in copies.items():
        if len(passages) == 1:
            found[top, key] = passages
            continue
        # Only what every teammate has may decide a shared claim's key.
        shared = [passage for passage in passages if is_shared(snapshot, passage)] or passages
        has_twins = len({(p.record.store, p.record.path) for p in shared}) < len(shared)
        by_heading = has_twins or len(passages[0].text) < _BRIEF
        settings = {passage: _setting(snapshot, passage, top, by_heading) for passage in passages}
        usual = {settings[passage] for passage in shared}
        for passage, setting in settings.items():
            own = key if usual == {setting} else digest(f"{key} {setting}", len(key))
            found.setdefault((top, own), []).append(passage)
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
