"""What each commit took out of the code, read without ever asking a remote for a blob."""

import os
import re
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from memkit.git.code import LARGEST, NOT_CODE_GLOBS, Hasher, defined_in, is_code, key_of, with_parts, words_in
from memkit.git.command import run
from memkit.git.locations import git_folder
from memkit.git.log import QUIET, Commit, FileChange, commits
from memkit.git.repository import Repository
from memkit.text.groups import grouped

_BATCH = 250
_GITS_AT_ONCE = 3
_MOST_EXCLUDED = 100
_REMOVED = re.compile(rb"\n-(.*)")
_OLD_PATH = re.compile(rb'\n--- "?a/(.*)')
_RENAME = re.compile(rb"\nrename from (.*)\nrename to (.*)")


class Removed(NamedTuple):
    """What one commit took out of the code, as hashes."""

    day: str = ""
    names: bytes = b""
    definitions: bytes = b""
    """Those of the names that it removed a definition of."""
    paths: bytes = b""
    """Every ending of the files that it deleted or moved, and of their folders."""
    renames: tuple[tuple[int, int], ...] = ()
    """Those with edits, which take the blobs to see."""
    lacks: str = ""
    """A blob of code that was not at hand. Once it is, the commit is worth reading again."""


def endings(paths: Iterable[str]) -> set[str]:
    """Return each way to cite these files and their folders. With a leading slash, it is from the root."""
    places: set[str] = set()
    for path in paths:
        while path and path not in places:
            places.add(path)
            path = path.rpartition("/")[0]
    found = {f"/{place}" for place in places}
    for place in places:
        while place:
            found.add(place)
            place = place.partition("/")[2]
    return found


def is_removal(change: FileChange) -> bool:
    return change.old_path != change.path or change.new_blob is None


def changes_of(repository: Repository, ids: Iterable[str]) -> list[Commit]:
    """List what these commits changed. It reads only trees, so only files that moved unchanged are seen as renamed."""
    asked = _lines(ids)
    if not asked:
        return []
    return commits(repository, "", [], False, ["-M100%"], asked)


def present_blobs(repository: Repository, blobs: Iterable[str]) -> set[str]:
    """Return the blobs that the repository has. Unlike `cat-file`, this does not make a partial clone fetch them."""
    asked = _lines(blobs)
    options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
    if not asked:
        return set()
    return set(repository.run("rev-list", *options, stdin=asked).decode().split())


def read_removals(repository: Repository, ids: list[str], hasher: Hasher) -> dict[str, Removed]:
    found = dict.fromkeys(ids, Removed())
    log = [commit for commit in changes_of(repository, ids) if any(map(_may_remove, commit.changes))]
    blobs = {blob for commit in log for change in commit.changes for blob in _blobs(change)}
    missing = blobs - present_blobs(repository, blobs)
    readable = {}
    for commit in log:
        unread = [change for change in commit.changes if not missing.isdisjoint(_blobs(change))]
        lacks = next((b for c in unread if is_code(c.path) for b in _blobs(c) if b in missing), "")
        paths = endings(change.old_path for change in commit.changes if is_removal(change))
        found[commit.id] = Removed(
            f"{commit.time:%Y-%m-%d}", paths=array("Q", map(key_of, paths)).tobytes(), lacks=lacks
        )
        if len(unread) <= _MOST_EXCLUDED and sum(map(_may_remove, commit.changes)) > sum(
            map(_may_remove, unread)
        ):
            readable[commit.id] = {path for change in unread for path in (change.old_path, change.path)}

    def read(batch: tuple[list[str], frozenset[str]]) -> None:
        for id, patch in _patches(repository, *batch):
            renames = tuple(
                (key_of(os.fsdecode(a)), key_of(os.fsdecode(b))) for a, b in _RENAME.findall(patch)
            )
            words, defined = _lost_words(patch)
            found[id] = found[id]._replace(
                names=hasher.packed(words), definitions=hasher.packed(defined), renames=renames
            )

    with ThreadPoolExecutor(_GITS_AT_ONCE) as pool:
        list(pool.map(read, _batches(readable)))
    return found


def _may_remove(change: FileChange) -> bool:
    return is_removal(change) or (change.old_blob is not None and is_code(change.path))


def _blobs(change: FileChange) -> list[str]:
    return [blob for blob in (change.old_blob, change.new_blob) if blob]


def _lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def _batches(unread: dict[str, set[str]]) -> Iterator[tuple[list[str], frozenset[str]]]:
    """Group commits for one run of git each.

    Git dies on a missing blob, so commits go together that must leave out the same paths.
    """
    for excluded, ids in grouped((frozenset(paths), id) for id, paths in unread.items()).items():
        for start in range(0, len(ids), _BATCH):
            yield ids[start : start + _BATCH], excluded


def _patches(repository: Repository, ids: list[str], excluded: frozenset[str]) -> Iterator[tuple[str, bytes]]:
    with tempfile.TemporaryDirectory() as folder:
        # Git does not open what it is told is binary, which costs far less than pathspecs do. A work tree
        # of our own keeps the repository's attributes from overriding these.
        Path(folder, ".gitattributes").write_text("".join(f"{glob} -diff\n" for glob in NOT_CODE_GLOBS))
        env = {"GIT_DIR": str(git_folder(repository.root)), "GIT_WORK_TREE": folder}
        output = run(
            Path(folder), "-c", f"core.bigFileThreshold={LARGEST}",
            "log", *QUIET, "--stdin", "--no-walk", "-p", "-U0", "-M", "--diff-filter=a", "--format=%x00%H",
            "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short",
            "--", *(f":(exclude,literal){path}" for path in excluded),
            stdin=_lines(ids), env=env | {"GIT_LITERAL_PATHSPECS": "0", "GIT_NO_LAZY_FETCH": "1"},
        )  # fmt: skip
    pieces = re.split(rb"\0([0-9a-f]{40,64})\n", output)
    return zip(map(bytes.decode, pieces[1::2]), pieces[2::2], strict=True)


def _lost_words(patch: bytes) -> tuple[set[bytes], set[bytes]]:
    """Return the words in the lines that a patch removes, and the names that those lines defined.

    They may live on in lines that it left alone. If they do not, this is the last commit to list them.
    """
    lost: set[bytes] = set()
    defined: set[bytes] = set()
    for diff in patch.split(b"\ndiff --git "):
        header, _, hunks = diff.partition(b"\n@@")
        old = _OLD_PATH.search(header)
        if old and is_code(path := os.fsdecode(old[1].rstrip(b'\t"'))):
            lines = b"\n".join(_REMOVED.findall(hunks))
            lost |= words_in(path, lines)
            defined |= defined_in(path, lines)
    return with_parts(lost), defined & lost
