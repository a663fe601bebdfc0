"""A merge worked out beside the repository, so that one that fails has changed nothing."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from memkit.formats.policy import SyncPolicy
from memkit.git.command import GitError, names
from memkit.git.repository import Repository


class ConflictError(Exception):
    """Its argument lists the paths that a person must settle."""


def merge_commit(
    repository: Repository, policy: SyncPolicy, other: str, message: str, env: Mapping[str, str]
) -> str:
    """A new commit with HEAD and `other` as parents. No branch, index or file is touched."""
    with tempfile.TemporaryDirectory() as scratch:
        env = {**env, "GIT_INDEX_FILE": os.path.join(scratch, "index")}

        def git(*arguments: str, stdin: bytes = b"") -> str:
            return repository.run(*arguments, stdin=stdin, env=env).decode().strip()

        base = repository.ask("merge-base", "HEAD", other) or git("mktree")
        git("read-tree", "-m", "-i", "--aggressive", base, "HEAD", other)
        stages: dict[str, dict[str, str]] = defaultdict(dict)
        for entry in names(repository.run("ls-files", "--stage", "-z", env=env)):
            info, path = entry.split("\t", 1)
            stages[path][info.split()[2]] = info.split()[1]
        unmerged = {path: sides for path, sides in stages.items() if "0" not in sides}
        blobs = repository.blobs(blob for sides in unmerged.values() for blob in sides.values())
        taken, stuck, updates = set(stages), [], []
        for path, sides in unmerged.items():
            old, ours, theirs = (blobs.get(sides.get(stage, "")) for stage in "123")
            combined = (
                _combine(repository, Path(scratch), old, ours, theirs) if policy.always_merges else None
            )
            files = policy.resolve(path, old, ours, theirs, taken) if combined is None else {path: combined}
            stuck += [path] if files is None else []
            for name, data in (files or {}).items():
                taken.add(name)
                updates.append(f"0 {'0' * len(base)}\t{name}")
                if data is not None:
                    updates.append(f"100644 {git('hash-object', '-w', '--stdin', stdin=data)}\t{name}")
        if stuck:
            raise ConflictError(stuck)
        git(
            "update-index",
            "-z",
            "--index-info",
            stdin=b"".join(os.fsencode(line) + b"\0" for line in updates),
        )
        return git("commit-tree", git("write-tree"), "-p", "HEAD", "-p", other, stdin=message.encode())


def _combine(
    repository: Repository, scratch: Path, base: bytes | None, ours: bytes | None, theirs: bytes | None
) -> bytes | None:
    if base is None or ours is None or theirs is None:
        return None
    sides = {scratch / "ours": ours, scratch / "base": base, scratch / "theirs": theirs}
    for path, data in sides.items():
        path.write_bytes(data)
    try:
        return repository.run("merge-file", "--stdout", *map(str, sides))
    except GitError:
        return None
