"""A repository's past, read with one process however many files there are."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from memkit.git.cached_log import read_log, recall_of_history
from memkit.git.command import NotFetchedError
from memkit.git.repository import Repository
from memkit.text.groups import grouped

QUIET = ("--no-show-signature", "--no-color", "--no-ext-diff", "--no-textconv", "--root", "--no-relative")
_REGULAR = b"100"


class FileChange(NamedTuple):
    path: str
    old_path: str
    old_blob: str | None
    new_blob: str | None
    in_merge: bool = False


class Commit(NamedTuple):
    id: str
    time: datetime
    author: str
    subject: str
    changes: list[FileChange]
    utc_offset: int = 0
    """Of its author's clock, in minutes."""


class Addition(NamedTuple):
    commit: str
    time: datetime
    path: str
    lines: list[bytes]


def commits(
    repository: Repository,
    head: str,
    prefixes: Sequence[str],
    renames: bool = False,
    options: Sequence[str] = (),
    stdin: bytes = b"",
) -> list[Commit]:
    """List the commits that touch these paths.

    Oldest first. Unless `options` say otherwise, a merge has only the files that differ from all parents.
    """
    shape = (
        *QUIET, "--raw", "-c", "--no-abbrev", "-z", "-M" if renames else "--no-renames",
        "--date=format:%z", "--format=%x01%H%x00%at%x00%ad%x00%aN%x00%s", *options,
    )  # fmt: skip
    output = read_log(repository, head, shape, [prefix or "." for prefix in prefixes], stdin)
    found: list[Commit] = []
    tokens = iter(output.split(b"\0"))
    for token in tokens:
        token = token.lstrip(b"\n")
        if token.startswith(b"\x01"):
            time = datetime.fromtimestamp(int(next(tokens) or 0), UTC)
            zone, author, subject = (next(tokens).decode(errors="replace") for _ in range(3))
            found.append(Commit(token[1:].decode(), time, author, subject, [], _minutes(zone)))
        elif token.startswith(b":"):
            parents = len(token) - len(token.lstrip(b":"))
            parts = token[parents:].split()
            old_path = os.fsdecode(next(tokens))
            if parents == 1 and parts[-1][:1] in b"RC":
                path = os.fsdecode(next(tokens))
            else:
                path = old_path
            old = parts[parents + 1].decode() if parts[0].startswith(_REGULAR) else None
            new = parts[-2].decode() if parts[parents].startswith(_REGULAR) else None
            found[-1].changes.append(FileChange(path, old_path, old, new, parents > 1))
    return found


def commit_texts(repository: Repository, span: str) -> dict[str, str]:
    """Return all that each commit of a range says besides its files: its people, and its whole message."""
    output = repository.run("log", *QUIET, "-z", "--format=%H%n%an%n%ae%n%cn%n%ce%n%B", span, "--")
    entries = (entry.partition("\n") for entry in output.decode(errors="replace").split("\0") if entry)
    return {commit: text for commit, _, text in entries}


def followed(
    repository: Repository, head: str, prefixes: Sequence[str], suffixes: tuple[str, ...]
) -> list[Commit]:
    """Return the commits of these kinds of file, with renames, also from before they moved below the prefixes.

    Git's own detection would read the code in every commit, which a clone without blobs must download.
    """
    work = partial(_followed, repository, head, prefixes, suffixes)
    return recall_of_history(repository, head, ("followed", prefixes, sorted(suffixes)), list[Commit], work)


def _followed(
    repository: Repository, head: str, prefixes: Sequence[str], suffixes: tuple[str, ...]
) -> list[Commit]:
    places = tuple(prefixes)
    while True:
        log = commits(repository, head, places, options=["--full-diff"])
        log = [c._replace(changes=[f for f in c.changes if f.path.endswith(suffixes)]) for c in log]
        moves = _moves(repository, log, places)
        outside = {move.old_path for move in moves.values() if not move.old_path.startswith(places)}
        if not outside:
            break
        places += tuple({path[: path.rfind("/") + 1] or path for path in outside})
    for commit in log:
        changes = [moves.get((commit.id, c.path), c) for c in commit.changes if c.path.startswith(places)]
        left = {change.old_path for change in changes if change.old_path != change.path}
        commit.changes[:] = [change for change in changes if change.path not in left]
    return log


def _moves(
    repository: Repository, log: list[Commit], places: tuple[str, ...]
) -> dict[tuple[str, str], FileChange]:
    """Find the moves in a log, by commit and new path. Only files that were both moved and edited are compared."""
    moves = {}
    unsure: dict[str, list[str]] = {}
    for commit in log:
        gone = grouped((change.old_blob, change) for change in commit.changes if change.new_blob is None)
        born = []
        if not gone:
            continue
        for change in commit.changes:
            if change.old_blob is None and change.new_blob and change.path.startswith(places):
                if gone.get(change.new_blob):
                    old = gone[change.new_blob].pop(0)
                    moves[commit.id, change.path] = change._replace(old_path=old.path, old_blob=old.old_blob)
                else:
                    born.append(change.path)
        names = set(map(os.path.basename, born))
        rest = [change.path for changes in gone.values() for change in changes]
        if born and (rest := [p for p in rest if p.startswith(places) or os.path.basename(p) in names]):
            unsure[commit.id] = born + rest
    if unsure:
        paths = sorted({path for paths in unsure.values() for path in paths if "\n" not in path})
        asked = os.fsencode("".join(f"{line}\n" for line in (*unsure, "--", *paths)))
        # Without the blobs, a file that was moved and edited at once counts as new.
        with suppress(NotFetchedError):
            for commit in commits(repository, log[-1].id, [], True, stdin=asked):
                moves |= {(commit.id, c.path): c for c in commit.changes if c.old_path != c.path}
    return moves


def _minutes(zone: str) -> int:
    """Read an offset such as `-0330`. A damaged commit has none."""
    found = re.fullmatch(r"([+-])([01]\d)([0-5]\d)", zone)
    return int(f"{found[1]}1") * (int(found[2]) * 60 + int(found[3])) if found else 0


def added_lines(repository: Repository, head: str, paths: Sequence[str]) -> Iterator[Addition]:
    """Yield the lines that each commit added to each of these files, oldest first."""
    shape = (*QUIET, "-p", "-U0", "--text", "--no-renames", "--no-prefix", "--format=%x01%H %at")
    output = read_log(repository, head, shape, paths)
    pieces = re.split(rb"(?m)^\x01([0-9a-f]{40,64}) (\d+)$", output)
    for commit, time, patch in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        for diff in patch.split(b"\ndiff --git ")[1:]:
            lines = re.findall(rb"(?m)^\+(.*)$", diff)
            if lines:
                path = lines[0][3:].rstrip(b"\t")
                if path.startswith(b'"'):
                    path = path[1:-1].decode("unicode_escape").encode("latin-1")
                moment = datetime.fromtimestamp(int(time), UTC)
                yield Addition(commit.decode(), moment, os.fsdecode(path), lines[1:])
