"""Read-only questions about a work tree."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from memkit.git.command import GitError, NotFetchedError, names, nul_joined, operand, run
from memkit.git.locations import primary_checkout, work_tree
from memkit.secrets.finder import without_credentials
from memkit.storage.cache import once_in_a_run
from memkit.storage.files import read_if_present, refuse_pipe
from memkit.text.groups import grouped

# An older git does not know the first, and is stopped by the second.
_NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_OPENED_BY_GIT = (".gitignore", ".gitattributes", ".gitmodules", ".mailmap", ".git/info/exclude")
COMMIT_ID = re.compile(r"[0-9a-f]{40,64}")
_USES_NETWORK = ("fetch", "push", "ls-remote")
_LACKS_OBJECT = re.compile(r"promisor|lazy fetch|unable to read|bad (?:tree )?object")


class Repository:
    """Asks git about one work tree. Answers are cached: make a new one to see later changes.

    A partial clone would download what it lacks, one object at a time. It may only if `fetches` is set.
    """

    def __init__(self, root: Path, *, fetches: bool = False) -> None:
        self.root = root
        self.fetches = fetches
        self.states: dict[str, str | None] = {}
        """What `cached_log.state_of` has found for each commit."""
        self._prefixes: dict[Path, str] = {}
        for name in _OPENED_BY_GIT:
            refuse_pipe(root / name)

    @cached_property
    def fetching(self) -> "Repository":
        """The same repository, for a user who has asked for its past."""
        return Repository(self.root, fetches=True)

    def run(self, *arguments: str, **options: Any) -> bytes:
        if self.fetches or arguments[0] in _USES_NETWORK:
            return run(self.root, *arguments, **options)
        options["env"] = {**_NO_FETCH, **options.get("env", {})}
        try:
            return run(self.root, *arguments, **options)
        except GitError as error:
            if arguments[0] != "config" and _LACKS_OBJECT.search(str(error)) and self.is_partial:
                raise NotFetchedError(str(error)) from None
            raise

    def ask(self, *arguments: str) -> str | None:
        """Return a one-line answer, or None where git says that there is none. A failure is raised."""
        return os.fsdecode(self.run(*arguments, ok=(0, 1))).strip() or None

    @cached_property
    def _settings(self) -> list[tuple[str, str]]:
        entries = (entry.partition("\n") for entry in names(self.run("config", "--list", "-z")))
        return [(key, value) for key, _, value in entries]

    def settings(self, pattern: str) -> list[tuple[str, str]]:
        """List git's settings whose keys match a pattern, with their values. Those that come later win."""
        return [(key, value) for key, value in self._settings if re.search(pattern, key)]

    @cached_property
    def is_partial(self) -> bool:
        """Whether it was cloned with `--filter`."""
        return bool(self.settings(r"\.promisor$|^extensions\.partialclone$"))

    def resolve(self, ref: str) -> str | None:
        """Return the commit that a ref names, or None if there is no such ref."""
        name = f"{operand(ref, 'git ref')}^{{commit}}"
        # Unlike `rev-parse`, this tells a missing name from a repository that git cannot open.
        answer = self.run(
            "cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=os.fsencode(f"{name}\n")
        )
        commit, _, kind = os.fsdecode(answer).strip().rpartition(" ")
        return commit if kind == "commit" else None

    def commit_before(self, moment: datetime) -> str | None:
        if self.commit is None:
            return None
        # Git reads a written year outside 1970 to 2099 as "now", without complaint.
        seconds = max(int(moment.timestamp()), 0)
        return self.ask("rev-list", "-1", "--first-parent", f"--before=@{seconds} +0000", "HEAD")

    @cached_property
    def commit(self) -> str | None:
        return self.resolve("HEAD")

    @cached_property
    def remote(self) -> str | None:
        """The URL of `origin`, else of the first remote, without credentials."""
        urls = self.settings(r"^remote\.origin\.url$") or self.settings(r"^remote\..*\.url$")
        if not urls:
            return None
        return without_credentials(urls[0][1])

    @cached_property
    def _origin(self) -> "Repository":
        """The repository that a chain of local clones started from."""
        repository = self
        seen = {self.root}
        while repository.remote and (local := (repository.root / repository.remote).resolve()) not in seen:
            if not (local / ".git").exists():
                break
            seen.add(local)
            repository = Repository(local)
        return repository

    @cached_property
    def identity(self) -> str:
        """A name that is the same for all worktrees and clones of one repository."""
        remote = self._origin.remote
        if remote is None:
            return str(primary_checkout(self._origin.root))
        return remote_identity(remote)

    @property
    def name(self) -> str:
        return re.split(r"[/\\]", self.identity)[-1]

    @cached_property
    def shallow_commits(self) -> frozenset[str]:
        """Where a shallow clone's history is cut."""
        path = self.root / ".git/shallow"
        if not (self.root / ".git").is_dir():
            path = self.root / (self.ask("rev-parse", "--git-path", "shallow") or ".git/shallow")
        return frozenset((read_if_present(path) or b"").decode().split())

    def prefix(self, folder: Path) -> str:
        """Return what git puts before the paths in a folder. It is kept, since callers ask for each of its files."""
        if folder not in self._prefixes:
            relative = folder.relative_to(self.root).as_posix()
            self._prefixes[folder] = "" if relative == "." else relative + "/"
        return self._prefixes[folder]

    @cached_property
    def tracked(self) -> frozenset[str]:
        """Paths in the index, also those outside a sparse checkout."""
        return frozenset(self._index_flags)

    @cached_property
    def by_file_name(self) -> dict[str, list[str]]:
        """The tracked paths by their last part, in lower case."""
        return grouped((path.rpartition("/")[2].lower(), path) for path in self._index_flags)

    @property
    def unwatched(self) -> list[str]:
        """The tracked paths whose edits `git status` does not show: `assume-unchanged` and `skip-worktree`."""
        return [path for path, flag in self._index_flags.items() if flag != "H"]

    @cached_property
    def _index_flags(self) -> dict[str, str]:
        return {entry[2:]: entry[0] for entry in names(self.run("ls-files", "-v", "-z"))}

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
        """Return those of the paths that an ignore rule matches, whether or not they exist or are tracked."""
        arguments = ("check-ignore", "-z", "--stdin", "--no-index")
        plain = {"GIT_LITERAL_PATHSPECS": "0"}
        # Git would take a leading colon for a pattern's magic.
        asked = nul_joined([f"./{path}" for path in paths])
        return {path[2:] for path in names(self.run(*arguments, stdin=asked, ok=(0, 1), env=plain))}

    def left_out(self, paths: list[str]) -> list[str]:
        """Return those of the paths that git neither tracks nor would add."""
        untracked = [path for path in paths if path not in self.tracked]
        if not untracked:
            return []
        return sorted(self.ignored(untracked))

    def tree(self, commit: str, prefix: str = "") -> dict[str, str]:
        """Return the blob of each regular file below a prefix, by its path from there. Callers share it."""
        if not COMMIT_ID.fullmatch(commit):
            return self._tree(commit, prefix)  # A ref may move.
        return once_in_a_run(
            (Repository.tree, self.root, commit, prefix), partial(self._tree, commit, prefix)
        )

    def _tree(self, commit: str, prefix: str) -> dict[str, str]:
        listed = names(self.run("ls-tree", "-rz", commit, "--", prefix or "."))
        entries = (entry.split("\t", 1) for entry in listed)
        return {path[len(prefix) :]: info.split()[2] for info, path in entries if info.startswith("100")}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(ids))
        output = b""
        if wanted:
            output = self.run("cat-file", "--batch", stdin="\n".join(wanted).encode() + b"\n")
        found = {}
        position = 0
        for blob in wanted:
            end = output.index(b"\n", position)
            header = output[position:end].split()
            position = end + 1
            if header[-1] != b"missing":
                found[blob] = output[position : position + int(header[2])]
                position += int(header[2]) + 1
        return found

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Return each blob's size. Far cheaper than the blobs, since git need not rebuild them."""
        wanted = "".join(f"{blob}\n" for blob in dict.fromkeys(ids)).encode()
        output = b""
        if wanted:
            output = self.run("cat-file", "--batch-check", "--buffer", stdin=wanted)
        rows = (line.split() for line in output.decode().splitlines())
        return {row[0]: int(row[2]) for row in rows if row[-1] != "missing"}

    def ahead_behind(self, other: str) -> tuple[int, int]:
        ahead, behind = self.run("rev-list", "--left-right", "--count", f"HEAD...{other}").split()
        return int(ahead), int(behind)


def remote_identity(url: str) -> str:
    """Return a name that is the same for each way of writing one repository's URL."""
    location = re.sub(r"^\w+://|^[\w.-]+@", "", without_credentials(url))
    return location.replace(":", "/").replace("\\", "/").rstrip("/").removesuffix(".git").rstrip("/")


def find_repository(folder: Path) -> Repository | None:
    root = work_tree(folder)
    return Repository(root) if root else None
