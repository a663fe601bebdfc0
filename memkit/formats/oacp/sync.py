import os
import re
import socket
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from difflib import SequenceMatcher
from pathlib import Path

from memkit.formats.model import Store
from memkit.formats.oacp import allowlist
from memkit.formats.oacp.layout import MARKER, home_of
from memkit.formats.policy import SyncPolicy
from memkit.formats.writer import default_agent
from memkit.git.locations import git_folder
from memkit.text.files import read_if_present, write_atomically
from memkit.text.locks import Lock


def home_lock(home: Path) -> Lock:
    return Lock(git_folder(home) / "agent-memory-sync.lock")


class OacpPolicy(SyncPolicy):
    def enabled(self) -> bool:
        return (self.root / MARKER).exists()

    def locks(self) -> Iterable[Lock]:
        return [home_lock(self.root)]

    def shares(self, path: str) -> bool:
        return allowlist.is_shared(path) and not path.rpartition("/")[2].startswith(".stage.")

    def may_delete(self, path: str) -> bool:
        return path != MARKER

    def subject(self, files: int, agent: str | None) -> str:
        host = socket.gethostname().partition(".")[0]
        return f"memory: {agent or default_agent()}@{host} {datetime.now(UTC):%Y-%m-%d} ({files} files)"

    def set_up(self) -> list[str]:
        """The current allowlist goes first; custom lines stay."""
        path = self.root / ".gitignore"
        text = (read_if_present(path) or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")
        if allowlist.GITIGNORE not in text:
            managed = set((allowlist.GITIGNORE + allowlist.UNANCHORED).splitlines())
            custom = "".join(f"{line}\n" for line in text.splitlines() if line not in managed)
            write_atomically(path, (allowlist.GITIGNORE + custom).encode())
        if not os.path.lexists(self.root / MARKER):
            (self.root / MARKER).write_text("Sync is on for this OACP home while this file exists.\n")
        return []

    def disable(self) -> None:
        (self.root / MARKER).unlink(missing_ok=True)

    def resolve(
        self, path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None, taken: set[str]
    ) -> Mapping[str, bytes | None] | None:
        if path == MARKER:
            return {path: theirs or ours}
        if (
            ours is None
            or theirs is None
            or not path.endswith(".md")
            or re.match(r"org-memory/(events|debriefs)/", path)
        ):
            return None
        merged = both_additions(base or b"", ours, theirs)
        return None if merged is None else {path: merged}


def _insertions(base: list[bytes], side: list[bytes]) -> dict[int, list[bytes]] | None:
    """What a side put before each line of the base; None if it also changed or removed an entry."""
    added: dict[int, list[bytes]] = {}
    matcher = SequenceMatcher(
        None, [line.rstrip() for line in base], [line.rstrip() for line in side], autojunk=False
    )
    for tag, start, end, side_start, side_end in matcher.get_opcodes():
        if tag != "equal":
            if any(line.strip() for line in base[start:end]):
                return None
            added[start] = side[side_start:side_end]
    return added


def _sections(lines: list[bytes]) -> dict[bytes, list[bytes]]:
    sections: dict[bytes, list[bytes]] = {b"": []}
    current = b""
    for line in lines:
        current = line if line.startswith((b"# ", b"## ")) else current
        sections.setdefault(current, []).extend([] if line == current else [line])
    return sections


def _joined(ours: list[bytes], theirs: list[bytes]) -> list[bytes]:
    """Two insertions at one place. A heading that both added, such as today's date, stands once."""
    if not ours or not theirs or ours == theirs:
        return ours or theirs
    mine, other = _sections(ours), _sections(theirs)
    headings = list(mine | other)
    if all(re.match(rb"## \d{4}-\d\d-\d\d\s*$", heading) for heading in headings[1:]):
        headings[1:] = sorted(headings[1:], reverse=True)
    lines: list[bytes] = []
    for heading in headings:
        first, second = mine.get(heading, []), other.get(heading, [])
        lines += [heading] * bool(heading) + _one_after_the_other(first, second)
    return lines


def _one_after_the_other(first: list[bytes], second: list[bytes]) -> list[bytes]:
    filled = [[at for at, line in enumerate(side) if line.strip()] for side in (first, second)]
    if not all(filled) or first == second:
        return first if filled[0] else second or first
    second = second[filled[1][0] :]
    # Both may have started the same table.
    while len(second) > 1 and second[0].startswith(b"|") and second[0] in first:
        second = second[1:]
    continues = second[0].startswith((b"- ", b"* ", b"|"))
    return first[: filled[0][-1] + 1] + [b"\n"] * (not continues) + second


def both_additions(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' entries, where neither did anything but add. Replacing `None yet` counts as adding."""

    def lines(data: bytes) -> list[bytes]:
        ended = data if data.endswith(b"\n") or not data else data + b"\n"
        return [line for line in ended.splitlines(keepends=True) if not re.match(rb"[-|] _?None yet\.", line)]

    old = lines(base)
    mine, other = _insertions(old, lines(ours)), _insertions(old, lines(theirs))
    if mine is None or other is None:
        return None
    return b"".join(
        line
        for at in range(len(old) + 1)
        for line in [*_joined(mine.get(at, []), other.get(at, [])), *old[at : at + 1]]
    )


def policy_for(store: Store) -> SyncPolicy | None:
    return OacpPolicy(home_of(store))
