"""What a slow `git log` printed, kept so that git reads only the commits that have come since.

It is enciphered with the id of its commit's tree, which takes the repository to know. No site shows that id.
"""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memkit.errors import MemkitError
from memkit.git.command import GitError
from memkit.git.repository import Repository
from memkit.storage.cache import Memo
from memkit.storage.files import read_if_present, write_atomically
from memkit.storage.folders import cache_folder, cache_place
from memkit.text.words import digest

_SLOW_SECONDS = 0.1
"""A quicker log takes about as long to look up as to run."""
_KEPT_A_REPOSITORY = 16
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def read_log(
    repository: Repository, head: str, options: Sequence[str], paths: Sequence[str], stdin: bytes = b""
) -> bytes:
    """Oldest first. Any `stdin` names the commits by their ids, and then `head` is not read."""

    def log(commits: str) -> bytes:
        asked = ["--stdin", "--no-walk"] if stdin else [commits]
        return repository.run("log", "--reverse", "--date-order", *options, *asked, "--", *paths, stdin=stdin)

    if not _COMMIT.fullmatch(head):
        return log(head)
    question = repr((options, paths, stdin))
    file = cache_place() / "logs" / digest(str(repository.root), 16) / digest(question, 16)
    start, (then, known) = time.monotonic(), _kept(repository, file, question)
    if known is not None and then == head:
        return known
    if known is not None and (stdin or _follows_in_line(repository, then, head)):
        output = known if stdin else known + log(f"{then}..{head}")
    else:
        output, known = log(head), None
    if known is not None or time.monotonic() - start >= _SLOW_SECONDS:
        _keep(repository, file, question, head, output)
    return output


def _follows_in_line(repository: Repository, then: str, head: str) -> bool:
    """A merge may bring older commits, and change which of the earlier ones git shows."""
    rows = repository.run("rev-list", "--parents", f"{then}..{head}", "--").decode().splitlines()
    return bool(rows) and all(row.count(" ") == 1 for row in rows) and rows[-1].endswith(then)


def state_of(repository: Repository, commit: str) -> str | None:
    """The commit, with all else that a log of it depends on. None where that cannot be told."""
    settings = repository.ask("config", "--get-regexp", r"^(diff|log|mailmap)\.") or ""
    answer = repository.ask(
        "rev-parse", f"{commit}^{{tree}}", "--glob=refs/replace/*", "--git-path", "info/grafts"
    )
    if not answer or "mailmap." in settings or os.path.exists(repository.root / answer.splitlines()[-1]):
        return None
    names = read_if_present(repository.root / ".mailmap")
    return repr((commit, answer, settings, names, sorted(repository.shallow_commits)))


def _kept(repository: Repository, file: Path, question: str) -> tuple[str, bytes | None]:
    with suppress(OSError, GitError):
        first, _, sealed = (read_if_present(file) or b"").partition(b"\n")
        then = first.decode(errors="replace")
        if _COMMIT.fullmatch(then) and (state := state_of(repository, then)):
            return then, Memo("log", sealed).get(state + question)
    return "", None


def _keep(repository: Repository, file: Path, question: str, head: str, output: bytes) -> None:
    with suppress(OSError, MemkitError):
        if (state := state_of(repository, head)) and file.is_relative_to(cache_folder()):
            (memo := Memo("log")).put(state + question, output)
            write_atomically(file, f"{head}\n".encode() + memo.as_bytes())
            for old in sorted(file.parent.iterdir(), key=os.path.getmtime)[:-_KEPT_A_REPOSITORY]:
                old.unlink()
