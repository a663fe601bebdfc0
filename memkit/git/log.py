"""A repository's past, read with one process however many files there are."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from memkit.git.repository import Repository

_QUIET = ("--no-show-signature", "--no-color", "--no-ext-diff", "--no-textconv", "--root", "--no-relative")
_REGULAR = b"100"


class FileChange(NamedTuple):
    path: str
    old_path: str
    old_blob: str | None
    new_blob: str | None


class Commit(NamedTuple):
    id: str
    time: datetime
    author: str
    subject: str
    changes: list[FileChange]


class Addition(NamedTuple):
    commit: str
    time: datetime
    path: str
    lines: list[bytes]


def commits(
    repository: Repository, head: str, prefixes: Sequence[str], renames: bool = False
) -> list[Commit]:
    """Oldest first. A merge has only the files that differ from all its parents."""
    output = repository.run(
        "log", *_QUIET, "--reverse", "--date-order", "--raw", "-c", "--no-abbrev", "-z",
        "-M" if renames else "--no-renames", "--format=%x01%H%x00%at%x00%aN%x00%s", head,
        "--", *(prefix or "." for prefix in prefixes),
    )  # fmt: skip
    found: list[Commit] = []
    tokens = iter(output.split(b"\0"))
    for token in tokens:
        token = token.lstrip(b"\n")
        if token.startswith(b"\x01"):
            time = datetime.fromtimestamp(int(next(tokens) or 0), UTC)
            author, subject = (next(tokens).decode(errors="replace") for _ in range(2))
            found.append(Commit(token[1:].decode(), time, author, subject, []))
        elif token.startswith(b":"):
            parents = len(token) - len(token.lstrip(b":"))
            parts = token[parents:].split()
            old_path = os.fsdecode(next(tokens))
            path = os.fsdecode(next(tokens)) if parents == 1 and parts[-1][:1] in b"RC" else old_path
            old = parts[parents + 1].decode() if parts[0].startswith(_REGULAR) else None
            new = parts[-2].decode() if parts[parents].startswith(_REGULAR) else None
            found[-1].changes.append(FileChange(path, old_path, old, new))
    return found


def added_lines(repository: Repository, head: str, paths: Sequence[str]) -> Iterator[Addition]:
    """The lines that each commit added to each of these files, oldest first."""
    output = repository.run(
        "log", *_QUIET, "--reverse", "--date-order", "-p", "-U0", "--text", "--no-renames", "--no-prefix",
        "--format=%x01%H %at", head, "--", *paths,
    )  # fmt: skip
    pieces = re.split(rb"(?m)^\x01([0-9a-f]{40,64}) (\d+)$", output)
    for commit, time, patch in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        for diff in patch.split(b"\ndiff --git ")[1:]:
            if lines := re.findall(rb"(?m)^\+(.*)$", diff):
                path = lines[0][3:].rstrip(b"\t")
                if path.startswith(b'"'):
                    path = path[1:-1].decode("unicode_escape").encode("latin-1")
                moment = datetime.fromtimestamp(int(time), UTC)
                yield Addition(commit.decode(), moment, os.fsdecode(path), lines[1:])
