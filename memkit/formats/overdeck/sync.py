import re
import socket
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Self

from memkit.errors import RefusedError
from memkit.formats.overdeck.find import overdeck_home
from memkit.formats.overdeck.read import SYNC_SUBJECT
from memkit.formats.overdeck.validity import HOME_PATH, why_held_back
from memkit.formats.shared.finder import text_if_readable
from memkit.formats.shared.policy import SyncPolicy, filled_lines, plain_text
from memkit.markdown import frontmatter
from memkit.markdown.frontmatter_edit import with_fields
from memkit.model.store import Store
from memkit.storage.files import walk
from memkit.storage.locks import Lock
from memkit.text.fields import Fields
from memkit.text.limits import UnreadableError

# What a conflict copy changes. None of it is the fact's text.
_BOOKKEEPING = ("source", "previous_source", "review", "supersedes", "superseded_by", "status")


def operator_lock(root: Path) -> Lock:
    return Lock(root.with_name(f"{root.name}.lock"), "pid")


def _is_fact(path: str) -> bool:
    return path.endswith(".md") and "/" not in path and path != "README.md" and not path.startswith(".")


class OperatorPolicy(SyncPolicy):
    always_merges = after_write = needs_reachable_remote = True
    branch = "main"
    flag = "operator", "Overdeck's operator store, not the OACP home"

    @classmethod
    def of(cls, store: Store) -> Self | None:
        if store.tier != "operator":
            return None
        return cls(store.root)

    @classmethod
    def usual_root(cls, here: Path) -> Path:
        return overdeck_home() / "context/memory"

    def is_named_for_it(self) -> bool:
        return self.root.parts[-2:] == ("context", "memory")

    def enabled(self) -> bool:
        return (self.root / ".git").exists()

    def locks(self) -> Iterable[Lock]:
        return [operator_lock(self.root)]

    def shares(self, path: str) -> bool:
        return not path.endswith(".tmp")

    def why_held(self, path: str, data: bytes) -> str | None:
        return super().why_held(path, data) or (
            why_held_back(data.decode(errors="replace")) if _is_fact(path) else None
        )

    def subject(self, files: int, agent: str | None) -> str:
        return SYNC_SUBJECT + socket.gethostname()

    def identity(self) -> tuple[str, str]:
        return f"pan memory sync ({socket.gethostname()})", "memory-sync@overdeck.local"

    def set_up(self) -> list[str]:
        machine = self.root.with_name("machine-memory")
        told = []
        for path in sorted(self.root.glob("*.md")):
            if _is_fact(path.name) and not path.is_symlink() and HOME_PATH.search(text_if_readable(path)):
                if (machine / path.name).exists():
                    told.append(f"kept {path.stem} here: the machine store has that id")
                else:
                    machine.mkdir(exist_ok=True)
                    path.rename(machine / path.name)
                    told.append(f"moved {path.stem} to the machine store")
        return told

    def disable(self) -> None:
        raise RefusedError(
            f"Overdeck syncs {self.root} for as long as it has a .git folder. Move that folder away to stop."
        )

    def conflict_copies(self) -> list[str]:
        facts = {path.stem: path.read_bytes() for path in self.root.glob("*-conflict-*.md") if path.is_file()}
        others = (path.relative_to(self.root) for path in walk(self.root) if ".conflict-" in path.name)
        return [
            *sorted(name for name, data in facts.items() if b"sync-conflict" in data or not _parsed(data)),
            *sorted(path.as_posix() for path in others if path.parts[0] != ".git"),
        ]

    def statements(self, path: str, data: bytes) -> Counter[Hashable]:
        """Count what a file says.

        A fact's values count too: where each side added one key, the first would hide behind the second.
        """
        if not _is_fact(path):
            return super().statements(path, data)
        text = plain_text(data)
        try:
            text = with_fields(text, dict.fromkeys(_BOOKKEEPING))
            fields = frontmatter.parse(text).fields
        except (UnreadableError, UnicodeError):
            return filled_lines(text)
        return filled_lines(text) + Counter(pair for pair in fields.items() if isinstance(pair[1], str))

    def resolve(
        self, path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None, taken: set[str]
    ) -> Mapping[str, bytes]:
        """Settle a conflict.

        An edit beats a deletion. Otherwise the remote keeps the name, and ours is kept for review.
        """
        if ours is None or theirs is None:
            return {path: ours or theirs or b""}
        machine = (
            re.sub(r"[^a-z0-9]+", "-", socket.gethostname().lower()).strip("-")[:24].strip("-") or "machine"
        )
        ends = (f"conflict-{machine}{f'-{n}' if n > 1 else ''}" for n in count(1))
        # The copy of another file must not end in `.md`, or that of README.md would be read as a fact.
        names = (
            f"{path[:-3][: 79 - len(end)]}-{end}.md" if _is_fact(path) else f"{path}.{end}" for end in ends
        )
        copy = next(name for name in names if name not in taken)
        return {path: theirs, copy: _for_review(ours, path[:-3]) if _is_fact(path) else ours}


def _parsed(data: bytes) -> frontmatter.Note | None:
    """Parse a fact, if its frontmatter can be edited without harm."""
    try:
        data.decode()
        note = frontmatter.parse(plain_text(data))
    except (UnreadableError, UnicodeError):
        return None
    if note.head is None or note.fault:
        return None
    return note


def _for_review(data: bytes, fact_id: str) -> bytes:
    note = _parsed(data)
    if note is None:
        return data
    fields = Fields(note.fields)
    changes = {"source": f"sync-conflict:{fact_id}", "review": [*fields.items("review"), "sync-conflict"]}
    source = fields.text("source")
    if source:
        changes["previous_source"] = source
    unlinked = dict.fromkeys(
        ["supersedes", "superseded_by", *(["status"] if fields.key("superseded_by") else [])]
    )
    return with_fields(plain_text(data), changes | unlinked).encode()


POLICY = OperatorPolicy
