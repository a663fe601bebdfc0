import re
import socket
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from memkit.errors import RefusedError
from memkit.formats.model import Store
from memkit.formats.overdeck.read import SYNC_SUBJECT
from memkit.formats.overdeck.validity import HOME_PATH, why_held_back
from memkit.formats.policy import SyncPolicy
from memkit.text import frontmatter
from memkit.text.encoding import decode
from memkit.text.fields import Fields
from memkit.text.frontmatter_edit import with_fields
from memkit.text.limits import UnreadableError
from memkit.text.locks import Lock


def operator_lock(root: Path) -> Lock:
    return Lock(root.with_name(f"{root.name}.lock"), "pid")


def _is_fact(path: str) -> bool:
    return path.endswith(".md") and "/" not in path and path != "README.md" and not path.startswith(".")


class OperatorPolicy(SyncPolicy):
    always_merges = after_write = needs_reachable_remote = True
    branch = "main"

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
        machine, told = self.root.with_name("machine-memory"), []
        for path in sorted(self.root.glob("*.md")):
            if (
                _is_fact(path.name)
                and not path.is_symlink()
                and HOME_PATH.search(path.read_text(errors="replace"))
            ):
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
        paths = filter(Path.is_file, self.root.glob("*-conflict-*.md"))
        return sorted(path.stem for path in paths if b"sync-conflict" in path.read_bytes())

    def resolve(
        self, path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None, taken: set[str]
    ) -> Mapping[str, bytes | None]:
        """An edit beats a deletion. Otherwise the remote keeps the id, and ours is kept for review."""
        if ours is None or theirs is None or not _is_fact(path):
            return {path: ours if theirs is None else theirs}
        machine = (
            re.sub(r"[^a-z0-9]+", "-", socket.gethostname().lower()).strip("-")[:24].strip("-") or "machine"
        )
        suffixes = (f"-conflict-{machine}{f'-{n}' if n > 1 else ''}" for n in count(1))
        copy = next(
            name for end in suffixes if (name := f"{path[:-3][: 80 - len(end)]}{end}.md") not in taken
        )
        return {path: theirs, copy: _for_review(ours, path[:-3])}


def _for_review(data: bytes, fact_id: str) -> bytes:
    try:
        text = decode(data)
        note = frontmatter.parse(text)
    except UnreadableError:
        return data
    if note.head is None or note.fault:
        return data
    fields = Fields(note.fields)
    changes = {"source": f"sync-conflict:{fact_id}", "review": [*fields.items("review"), "sync-conflict"]}
    unlinked = dict.fromkeys(
        ["supersedes", "superseded_by", *(["status"] if fields.key("superseded_by") else [])]
    )
    return with_fields(text, changes | unlinked).encode()


def policy_for(store: Store) -> SyncPolicy | None:
    return OperatorPolicy(store.root) if store.tier == "operator" else None
