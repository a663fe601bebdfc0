"""What a format decides about syncing. `memkit.syncing` does the git work."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from memkit.model.store import Store
from memkit.secrets.finder import find_secrets
from memkit.storage.locks import Lock
from memkit.text.encoding import decode
from memkit.text.jsontext import unescape
from memkit.text.limits import UnreadableError


def plain_text(data: bytes) -> str:
    """Decode with LF line ends. Bytes that are not UTF-8 stay distinct, so that different texts never compare equal."""
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def filled_lines(text: str) -> Counter[Hashable]:
    return Counter(line.rstrip() for line in text.split("\n") if line.strip())


class SyncPolicy:
    always_merges = False
    """Also lets git combine edits to different lines, where otherwise only `resolve` may."""
    after_write = False
    """Sync once after each write."""
    needs_reachable_remote = False
    """Set-up changes nothing unless the remote answers."""
    branch: str | None = None
    """The branch that the owner insists on."""

    flag: tuple[str, str] | None = None
    """The flag that makes `memkit sync init` mean this kind of folder, and its help. One kind needs none."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def of(cls, store: Store) -> Self | None:
        """Return the policy for the folder that syncs a store of its format, if any does."""
        raise NotImplementedError

    @classmethod
    def usual_root(cls, here: Path) -> Path:
        raise NotImplementedError

    def is_named_for_it(self) -> bool:
        """Tell whether the folder's path alone says that it is of this kind."""
        return False

    def first_store(self) -> Store | None:
        """Return what stands for a synced folder that has no store yet."""
        return None

    def enabled(self) -> bool:
        raise NotImplementedError

    def locks(self) -> Iterable[Lock]:
        raise NotImplementedError

    def shares(self, path: str) -> bool:
        raise NotImplementedError

    def may_delete(self, path: str) -> bool:
        return True

    def why_held(self, path: str, data: bytes) -> str | None:
        if any(map(find_secrets, (path, *path.split("/")))):
            return "a secret-like name"
        # Without its zero bytes, a binary file or any UTF-16 still shows the secrets that it has.
        text = data.replace(b"\0", b"").decode("latin-1")
        with suppress(UnreadableError):
            text = decode(data)
        if find_secrets(unescape(text) if ".json" in path else text):
            return "secret-like content"
        return None

    def subject(self, files: int, agent: str | None) -> str:
        raise NotImplementedError

    def identity(self) -> tuple[str, str] | None:
        """Return the author of its commits, where that is not the user."""
        return None

    def set_up(self) -> list[str]:
        """Prepare the folder, which is already a repository. Returns what the user should be told."""
        raise NotImplementedError

    def disable(self) -> None:
        raise NotImplementedError

    def conflict_copies(self) -> list[str]:
        """Return the ids of the copies that `resolve` left for a person to review."""
        return []

    def statements(self, path: str, data: bytes) -> Counter[Hashable]:
        """Return what a file says. A merge must keep all that either side says, unless the other removed it."""
        return filled_lines(plain_text(data))

    def resolve(
        self, path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None, taken: set[str]
    ) -> Mapping[str, bytes] | None:
        """Return the files that settle a conflict, or None to stop. `taken` has the paths in use."""
        raise NotImplementedError
