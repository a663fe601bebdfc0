"""The suggestions that this user has turned down. An id changes when its text does."""

from collections.abc import Iterable

from memkit.storage.files import write_atomically
from memkit.storage.folders import state_folder, writable_state_folder

_FILE = "dismissed.txt"


def dismissed() -> set[str]:
    try:
        return set((state_folder() / _FILE).read_bytes().decode(errors="replace").split())
    except OSError:
        return set()


def remember(ids: Iterable[str]) -> None:
    text = "".join(f"{name}\n" for name in sorted(dismissed().union(ids)))
    write_atomically(writable_state_folder() / _FILE, text.encode())
