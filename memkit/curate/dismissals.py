"""The suggestions that this user has turned down. An id changes when its text does."""

from collections.abc import Iterable
from pathlib import Path

from memkit.folders import state_folder
from memkit.text.files import read_if_present


def _path() -> Path:
    return state_folder() / "dismissed.txt"


def dismissed() -> set[str]:
    return set((read_if_present(_path()) or b"").decode(errors="replace").split())


def remember(ids: Iterable[str]) -> None:
    _path().parent.mkdir(parents=True, exist_ok=True)
    with open(_path(), "a", encoding="utf-8") as stream:
        stream.write("".join(f"{name}\n" for name in ids))
