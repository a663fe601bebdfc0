import os
import re
import socket
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from memkit.formats.oacp import allowlist
from memkit.formats.oacp.additions import PLACEHOLDER, both_additions
from memkit.formats.oacp.find import find_home
from memkit.formats.oacp.layout import MARKER, ORG_FOLDER, home_of
from memkit.formats.shared.policy import SyncPolicy, filled_lines, plain_text
from memkit.formats.shared.writer import default_agent
from memkit.git.locations import git_folder
from memkit.git.repository import Repository
from memkit.markdown import frontmatter
from memkit.markdown.blocks import split_blocks
from memkit.model.store import Store
from memkit.storage.files import read_if_present, write_atomically
from memkit.storage.locks import Lock
from memkit.text.limits import UnreadableError

_HALF_WRITTEN = re.compile(r"\.stage\..*|\..*\.tmp", re.DOTALL)


def home_lock(home: Path) -> Lock:
    return Lock(git_folder(home) / "agent-memory-sync.lock")


class OacpPolicy(SyncPolicy):
    @classmethod
    def of(cls, store: Store) -> Self:
        return cls(home_of(store))

    @classmethod
    def usual_root(cls, here: Path) -> Path:
        return find_home(here).resolve()

    def first_store(self) -> Store | None:
        store = Store("oacp", self.root / ORG_FOLDER, project="org", tier="org", name="org.oacp")
        return store if self.enabled() else None

    def enabled(self) -> bool:
        return (self.root / MARKER).exists()

    def locks(self) -> Iterable[Lock]:
        return [home_lock(self.root)]

    def shares(self, path: str) -> bool:
        return allowlist.is_shared(path) and not _HALF_WRITTEN.fullmatch(path.rpartition("/")[2])

    def may_delete(self, path: str) -> bool:
        return path != MARKER

    def subject(self, files: int, agent: str | None) -> str:
        host = socket.gethostname().partition(".")[0]
        return f"memory: {agent or default_agent()}@{host} {datetime.now(UTC):%Y-%m-%d} ({files} files)"

    def set_up(self) -> list[str]:
        """Write the current allowlist first, and keep custom lines."""
        path = self.root / ".gitignore"
        text = plain_text(read_if_present(path) or b"")
        if allowlist.GITIGNORE not in text:
            managed = set((allowlist.GITIGNORE + allowlist.UNANCHORED).splitlines())
            custom = "".join(f"{line}\n" for line in text.splitlines() if line not in managed)
            write_atomically(path, (allowlist.GITIGNORE + custom).encode(errors="surrogateescape"))
        if not os.path.lexists(self.root / MARKER):
            # The committed text, so that turning sync back on is no change.
            marker = Repository(self.root).run("cat-file", "blob", f"HEAD:{MARKER}", ok=(0, 128))
            write_atomically(
                self.root / MARKER, marker or b"Sync is on for this OACP home while this file exists.\n"
            )
        return []

    def disable(self) -> None:
        (self.root / MARKER).unlink(missing_ok=True)

    def statements(self, path: str, data: bytes) -> Counter[Hashable]:
        if path == MARKER or (path == ".gitignore" and data == allowlist.GITIGNORE.encode()):
            return Counter()
        if path.endswith(".md"):
            return _placed_lines(plain_text(data))
        return super().statements(path, data)

    def resolve(
        self, path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None, taken: set[str]
    ) -> Mapping[str, bytes] | None:
        if path == MARKER or (path == ".gitignore" and base is None and ours == allowlist.GITIGNORE.encode()):
            return {path: theirs or ours or b""}
        is_document = path.endswith(".md") and not re.match(r"org-memory/(events|debriefs)/", path)
        if not is_document or ours is None or theirs is None or b"\0" in ours + theirs:
            return None
        merged = both_additions(base or b"", ours, theirs)
        if merged is None:
            return None
        return {path: merged}


def _placed_lines(text: str) -> Counter[Hashable]:
    """Return each line with its part and an item's paragraph: one side's fence or label can swallow the other's."""
    text = text.encode(errors="backslashreplace").decode()
    try:
        note = frontmatter.parse(text)
    except UnreadableError:
        return filled_lines(text)
    starts = {block.line: block for block in split_blocks(note.body)}
    placed = Counter[Hashable](("frontmatter", line) for line in filled_lines(note.head or ""))
    above = ""
    for number, line in enumerate(note.body.split("\n"), 1):
        block = starts.get(number)
        if block and block.kind in ("heading", "paragraph"):
            above = block.text if block.kind == "paragraph" else ""
        is_placeholder = block and block.end_line == number and PLACEHOLDER.fullmatch(line.encode())
        if line.strip() and not is_placeholder:
            placed[block and block.kind, block and block.kind == "item" and above, line.rstrip()] += 1
    return placed


POLICY = OacpPolicy
