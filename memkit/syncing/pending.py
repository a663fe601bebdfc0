"""Which uncommitted changes may be shared, and which are held back."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from memkit.formats.shared.finder import BESIDE_A_SITE
from memkit.formats.shared.policy import SyncPolicy, plain_text
from memkit.git.repository import Repository

# Frontmatter that unrelated notes have in common, and the keys before what they say.
_BOILERPLATE = re.compile(
    r"^(?:type|updated|created\w*|date|agent|project|status):.*|^\w+:|^#+ ", re.MULTILINE
)
_TELLING_WORDS = 3


def pending(repository: Repository, policy: SyncPolicy) -> tuple[list[str], dict[str, str]]:
    """Return the paths to commit, and why each other one is held."""
    ready = []
    held = {}
    root = policy.root.resolve()
    for path, state in repository.status().items():
        place = root / path
        if not policy.shares(path) or BESIDE_A_SITE.search(path):
            continue
        if os.path.realpath(place) != str(place):
            held[path] = "a symlink"
        elif not place.is_file():
            if "D" in state and policy.may_delete(path):
                ready.append(path)
        elif reason := policy.why_held(path, place.read_bytes()):
            held[path] = reason
        else:
            ready.append(path)
    if held and ready and repository.resolve("HEAD"):
        held |= _sources(repository, held, ready)
    return [path for path in ready if path not in held], held


def _sources(repository: Repository, held: Iterable[str], ready: list[str]) -> dict[str, str]:
    """Return the files whose text has moved to a held one. Sent alone, they would take it from every other machine."""
    tree = repository.tree("HEAD")
    homes = list(held)
    blobs = repository.blobs(tree[path] for path in (*homes, *ready) if path in tree)
    gained = {}
    lost = {}
    deleted = set()
    for path in (*homes, *ready):
        place = repository.root / path
        is_there = place.is_file() and not place.is_symlink()
        old = _lines(blobs.get(tree.get(path, ""), b""))
        new = _lines(place.read_bytes() if is_there else b"")
        gained[path] = new - old
        lost[path] = old - new
        if not is_there:
            deleted |= {path}
    candidates = [path for path in ready if lost[path] or path in deleted]
    sources = {}
    for home in homes:  # It grows: a file that is held may in turn have taken another's text.
        words = _words(gained[home])
        for path in (path for path in candidates if path not in sources):
            moved = any(len(line) >= _TELLING_WORDS for line in lost[path] & gained[home])
            if not moved and path in deleted:
                namesake = home not in tree and PurePosixPath(path).name == PurePosixPath(home).name
                old_words = _words(lost[path])
                is_alike = 2 * len(old_words & words) >= len(old_words) if old_words else home not in tree
                moved = namesake or is_alike
            if moved:
                sources[path] = f"its text has moved to {home}"
                homes.append(path)
    return sources


def _lines(data: bytes) -> set[tuple[str, ...]]:
    """Return each line as its words. Chinese and Japanese have no spaces, so there each character counts as one."""
    lines = _BOILERPLATE.sub("", plain_text(data)).lower().split("\n")
    return {tuple(re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", line)) for line in lines} - {()}


def _words(lines: Iterable[tuple[str, ...]]) -> set[str]:
    return {word for line in lines for word in line}
