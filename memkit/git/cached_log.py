"""Keeps what a slow `git log` printed, so that git reads only the commits that have come since."""

import os
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from memkit.git.command import GitError
from memkit.git.repository import COMMIT_ID, Repository
from memkit.storage.cache import cache_key, is_cache_open, open_cache, recall
from memkit.storage.files import read_if_present

T = TypeVar("T")
_SLOW_SECONDS = 0.1
"""A quicker log takes about as long to look up as to run."""


class _KeptLog(NamedTuple):
    head: str
    state: str
    output: bytes


def read_log(
    repository: Repository, head: str, options: Sequence[str], paths: Sequence[str], stdin: bytes = b""
) -> bytes:
    """Return what `git log` prints.

    Oldest first. Any `stdin` names the commits by their ids, and then `head` is not read.
    """

    def log(commits: str) -> bytes:
        asked = ["--stdin", "--no-walk"] if stdin else [commits]
        return repository.run("log", "--reverse", "--date-order", *options, *asked, "--", *paths, stdin=stdin)

    if not COMMIT_ID.fullmatch(head):
        return log(head)
    start = time.monotonic()
    with open_cache() as cache:
        key = cache_key("log", repr((repository.root, options, paths, stdin)))
        kept: _KeptLog | None = cache.get(key, _KeptLog)
        if kept and kept.state != state_of(repository, kept.head):
            kept = None
        if kept and kept.head == head:
            return kept.output
        if kept and stdin:
            output = kept.output
        elif kept and _follows_in_line(repository, kept.head, head):
            output = kept.output + log(f"{kept.head}..{head}")
        else:
            output = log(head)
        if kept or time.monotonic() - start >= _SLOW_SECONDS:
            state = state_of(repository, head)
            if state:
                cache.put(key, _KeptLog(head, state, output))
        return output


def _follows_in_line(repository: Repository, then: str, head: str) -> bool:
    """Tell whether `head` follows `then` without a merge.

    A merge may bring older commits, and change which of the earlier ones git shows.
    """
    rows = repository.run("rev-list", "--parents", f"{then}..{head}", "--").decode().splitlines()
    return bool(rows) and all(row.count(" ") == 1 for row in rows) and rows[-1].endswith(then)


def state_of(repository: Repository, commit: str) -> str | None:
    """Return the commit, with all else that a log of it depends on. None where that cannot be told."""
    if commit not in repository.states:
        repository.states[commit] = _state_of(repository, commit)
    return repository.states[commit]


def recall_of_history(
    repository: Repository,
    head: str,
    asked: tuple[object, ...],
    shape: Any,
    work: Callable[[], T],
    is_shareable: bool = False,
) -> T:
    """Return what `work` makes of the history up to a commit, from the cache if it has that. `asked` names the work."""
    may_keep = is_cache_open() and COMMIT_ID.fullmatch(head) and not repository.is_partial
    state = state_of(repository, head) if may_keep else None
    if state is None:
        return work()
    return recall("of history", (ascii((state, repository.root, asked)),), shape, work, is_shareable)


def _state_of(repository: Repository, commit: str) -> str | None:
    settings = repository.settings(r"^(diff|log|mailmap)\.")
    try:
        answer = repository.ask(
            "rev-parse", f"{commit}^{{tree}}", "--glob=refs/replace/*", "--git-path", "info/grafts"
        )
    except GitError:
        return None  # The commit is gone, as after a rewrite.
    if (
        not answer
        or repository.settings(r"^mailmap\.")
        or os.path.exists(repository.root / answer.splitlines()[-1])
    ):
        return None
    names = read_if_present(repository.root / ".mailmap")
    return repr((commit, answer, settings, names, sorted(repository.shallow_commits)))
