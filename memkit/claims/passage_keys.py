"""What a memory says, passage by passage, and who may be shown it."""

from collections.abc import Iterable, Iterator

from memkit.model.contents import File
from memkit.model.passages import Passage, passages_of
from memkit.model.record import Record
from memkit.model.store import HOME_PROJECT
from memkit.privacy.reasons import Privacy
from memkit.sources.snapshot import Snapshot
from memkit.text.words import digest, one_line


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
