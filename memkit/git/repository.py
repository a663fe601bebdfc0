"""Read-only questions about a work tree."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from memkit.git.command import GitError, names, nul_joined, operand, run
from memkit.git.locations import primary_checkout, work_tree
from memkit.text.secrets import without_credentials


class Repository:
    """Answers are cached: make a new one to see later changes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefixes: dict[Path, str] = {}

    def run(self, *arguments: str, **options: Any) -> bytes:
        return run(self.root, *arguments, **options)

    def ask(self, *arguments: str) -> str | None:
        """A one-line answer, or None where git has none."""
        try:
            return os.fsdecode(self.run(*arguments)).strip() or None
        except GitError:
            return None

    def resolve(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", f"{operand(ref, 'git ref')}^{{commit}}")

    def commit_before(self, moment: datetime) -> str | None:
        # Git reads a written year outside 1970 to 2099 as "now", without complaint.
        seconds = max(int(moment.timestamp()), 0)
        return self.ask("rev-list", "-1", "--first-parent", f"--before=@{seconds} +0000", "HEAD")

    @cached_property
    def commit(self) -> str | None:
        return self.resolve("HEAD")

    @cached_property
    def remote(self) -> str | None:
        """The URL of `origin`, else of the first remote, without credentials."""
        lines = (self.ask("config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
        lines.sort(key=lambda line: not line.startswith("remote.origin.url "))
        return without_credentials(lines[0].partition(" ")[2]) if lines else None

    @cached_property
    def _origin(self) -> "Repository":
        """The repository that a chain of local clones started from."""
        repository, seen = self, {self.root}
        while repository.remote and (local := (repository.root / repository.remote).resolve()) not in seen:
            if not (local / ".git").exists():
                break
            seen.add(local)
            repository = Repository(local)
        return repository

    @cached_property
    def identity(self) -> str:
        """The same for all worktrees and clones of one repository."""
        remote = self._origin.remote
        return str(primary_checkout(self._origin.root)) if remote is None else remote_identity(remote)

    @property
    def name(self) -> str:
        return re.split(r"[/\\]", self.identity)[-1]

    @cached_property
    def shallow_commits(self) -> frozenset[str]:
        """Where a shallow clone's history is cut."""
        path = self.root / ".git/shallow"
        if not (self.root / ".git").is_dir():
            path = self.root / (self.ask("rev-parse", "--git-path", "shallow") or ".git/shallow")
        return frozenset(path.read_text().split()) if path.is_file() else frozenset()

    def prefix(self, folder: Path) -> str:
        """What git puts before the paths in a folder. It is kept, since callers ask for each of its files."""
        if folder not in self._prefixes:
            relative = folder.relative_to(self.root).as_posix()
            self._prefixes[folder] = "" if relative == "." else relative + "/"
        return self._prefixes[folder]

    @cached_property
    def tracked(self) -> frozenset[str]:
        """Paths in the index, also those outside a sparse checkout."""
        return frozenset(names(self.run("ls-files", "-z")))

    @cached_property
    def changes(self) -> dict[str, str]:
        """Each changed or untracked path with its two status letters."""
        return self.status()

    def status(self, *paths: str) -> dict[str, str]:
        output = self.run(
            "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", *paths
        )
        return {entry[3:]: entry[:2] for entry in names(output)}

    def ignored(self, paths: list[str]) -> set[str]:
        arguments = ("check-ignore", "-z", "--stdin", "--no-index")
        plain = {"GIT_LITERAL_PATHSPECS": "0"}
        return set(names(self.run(*arguments, stdin=nul_joined(paths), ok=(0, 1), env=plain)))

    def tree(self, commit: str, prefix: str = "") -> dict[str, str]:
        """The blob of each regular file below a prefix, by its path from there."""
        entries = (
            entry.split("\t", 1) for entry in names(self.run("ls-tree", "-rz", commit, "--", prefix or "."))
        )
        return {path[len(prefix) :]: info.split()[2] for info, path in entries if info.startswith("100")}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(ids))
        output = self.run("cat-file", "--batch", stdin="\n".join(wanted).encode() + b"\n") if wanted else b""
        found, position = {}, 0
        for blob in wanted:
            end = output.index(b"\n", position)
            header = output[position:end].split()
            position = end + 1
            if header[-1] != b"missing":
                found[blob] = output[position : position + int(header[2])]
                position += int(header[2]) + 1
        return found

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Far cheaper than the blobs, since git need not rebuild them."""
        wanted = "".join(f"{blob}\n" for blob in dict.fromkeys(ids)).encode()
        output = self.run("cat-file", "--batch-check", "--buffer", stdin=wanted) if wanted else b""
        rows = (line.split() for line in output.decode().splitlines())
        return {row[0]: int(row[2]) for row in rows if row[-1] != "missing"}

    def ahead_behind(self, other: str) -> tuple[int, int]:
        ahead, behind = self.run("rev-list", "--left-right", "--count", f"HEAD...{other}").split()
        return int(ahead), int(behind)


def remote_identity(url: str) -> str:
    """The same for each way of writing one repository's URL."""
    location = re.sub(r"^\w+://|^[\w.-]+@", "", without_credentials(url))
    return location.replace(":", "/").replace("\\", "/").rstrip("/").removesuffix(".git").rstrip("/")


def find_repository(folder: Path) -> Repository | None:
    root = work_tree(folder)
    return Repository(root) if root else None
