"""The files that keep verdicts, a line for each. The team commits one; verdicts on private text go into another."""

import os
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from memkit.claims.evidence import VERDICT_FILE, Evidence
from memkit.errors import RefusedError
from memkit.git.locations import primary_checkout, work_tree
from memkit.git.repository import Repository
from memkit.model.store import Store
from memkit.storage.files import read_if_present, write_atomically
from memkit.storage.folders import state_folder, writable_state_folder
from memkit.storage.locks import Lock, holding
from memkit.text.encoding import decode
from memkit.text.limits import UnreadableError
from memkit.text.words import digest

HOLDS = "holds"
FALSE = "false"
UNCHECKABLE = "uncheckable"
_PRIVATE_FOLDER = "verdicts"


class Signature(NamedTuple):
    """Who judged, when, and at which commit."""

    judge: str
    time: str
    commit: str

    @classmethod
    def now(cls, judge: str | None, repository: Repository | None) -> "Signature":
        """Sign with this moment. Without a name, the judge is git's user."""
        if not judge and repository:
            judge = repository.ask("config", "user.name")
        commit = repository and repository.resolve("HEAD")
        return cls(judge or "unknown", f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", (commit or "")[:12])


class ClaimVerdict(msgspec.Struct, frozen=True, omit_defaults=True):
    version: Literal[2]
    claim: str
    """The key of its passage."""
    verdict: Literal["holds", "false", "uncheckable"]
    category: str = ""
    reason: str = ""
    correction: str | None = None
    """The passage as it should read. An empty one removes it."""
    evidence: tuple[Evidence, ...] = ()
    despite: tuple[str, ...] = ()
    """The subjects of the findings that its passage had, and that the judge overruled."""
    judge: str = ""
    time: str = ""
    commit: str = ""

    @property
    def day(self) -> str:
        return self.time[:10]


_DECODER = msgspec.json.Decoder(ClaimVerdict)


def claim_verdict(line: str) -> ClaimVerdict | None:
    """Read a line, if it is a verdict on a claim."""
    try:
        verdict = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    if verdict.verdict == UNCHECKABLE or verdict.evidence:
        return verdict
    return None


def top_of(store: Store) -> Path:
    """Return the folder whose claims a store's are: its repository, or else its project."""
    if store.repository and not store.personal:
        return store.repository.root
    folder = store.base or store.root
    return work_tree(folder) or folder


def team_file(top: Path) -> Path:
    return top / VERDICT_FILE


def private_file(top: Path) -> Path:
    """Return where this person keeps the verdicts on a project's private text."""
    return state_folder() / _PRIVATE_FOLDER / f"{digest(str(primary_checkout(top)), 16)}.jsonl"


def lines_of(path: Path) -> list[str]:
    """List a file's lines. One that is no text has a single line that cannot be read."""
    if not os.path.isfile(path):
        return []
    try:
        return decode(read_if_present(path) or b"").split("\n")
    except UnreadableError:
        return ["?"]


def lines_to_keep(path: Path) -> list[str]:
    """List the lines of a file that is about to be added to, or raise `RefusedError` if it cannot be."""
    if os.path.islink(path):
        raise RefusedError(f"{path} is a symlink, so nothing was recorded. Put a real file in its place.")
    try:
        lines = decode(read_if_present(path) or b"").split("\n")
    except UnreadableError as error:
        raise RefusedError(f"{path} cannot be read: {error}. {error.fix}") from None
    if any(line.startswith("<<<<<<<") for line in lines):
        raise RefusedError(f"{path} has conflict markers. Delete them, and keep the lines of both sides.")
    return [line for line in lines if line.strip()]


def add_lines(path: Path, new: Iterable[str], is_replaced: Callable[[str], bool]) -> None:
    """Add verdicts to a file, and drop those that they replace. What cannot be read is kept."""
    if path.parent == state_folder() / _PRIVATE_FOLDER:
        writable_state_folder(_PRIVATE_FOLDER)
    with holding([Lock(writable_state_folder() / "verdicts.lock")]):
        kept = [line for line in lines_to_keep(path) if not is_replaced(line)]
        # Sorted lines spread additions over the file, so that those of two branches seldom collide.
        text = "".join(f"{line}\n" for line in sorted({*kept, *new}))
        write_atomically(path, text.encode(errors="replace"))
