"""Sources that are git URLs, kept in the cache with only their memory files."""

import os
import re
import shutil
from pathlib import Path

from filelock import FileLock

from memkit.errors import SourceError
from memkit.folders import cache_folder
from memkit.git.command import GitError, names, operand
from memkit.git.log import commits
from memkit.git.remotes import default_branch, with_credentials
from memkit.git.repository import Repository
from memkit.sources.discovery import memory_paths
from memkit.text.secrets import without_credentials
from memkit.text.words import digest

_FETCH_SECONDS = 300.0
_FETCHED = "refs/memkit/fetched"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=blob:none")


def label(url: str, ref: str | None) -> str:
    return without_credentials(url) + (f"#{ref}" if ref else "")


def fetch_source(url: str, ref: str | None) -> Path:
    """Bring the cached copy up to date and return its folder."""
    operand(url, "git URL")
    folder = cache_folder().resolve() / "sources" / digest(label(url, ref), 16)
    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    env = with_credentials(url)
    with FileLock(f"{folder}.lock"):
        try:
            branch = default_branch(folder.parent, url) if ref is None else operand(ref, "git ref")
            if branch is None:
                raise GitError("the repository is empty")
            try:
                _update(Repository(folder), without_credentials(url), branch, env)
            except GitError:
                # A damaged cache may cost time, and nothing else.
                shutil.rmtree(folder, ignore_errors=True)
                _update(Repository(folder), without_credentials(url), branch, env)
        except GitError as error:
            raise SourceError(
                f"{label(url, ref)} could not be fetched: {error}. Check the URL, the ref and your git credentials."
            ) from None
    return folder


def _update(repository: Repository, url: str, ref: str, env: dict[str, str]) -> None:
    env = {**env, "GIT_CEILING_DIRECTORIES": str(repository.root.parent)}

    def git(*arguments: str, stdin: bytes = b"") -> bytes:
        return repository.run(*arguments, stdin=stdin, env=env, timeout=_FETCH_SECONDS)

    if not (repository.root / ".git").is_dir():
        repository.root.mkdir(exist_ok=True)
        git("init", "--quiet", "--template=")
        git("remote", "add", "origin", "--", url)
        for key, value in (("symlinks", "false"), ("sparseCheckout", "true"), ("autocrlf", "false")):
            git("config", f"core.{key}", value)
    before = repository.ask("rev-parse", "--verify", "--quiet", "HEAD")
    git(*_FETCH, "origin", f"+{ref}:{_FETCHED}")
    head = git("rev-parse", f"{_FETCHED}^{{commit}}").decode().strip()
    paths = memory_paths(names(git("ls-tree", "-rz", "--name-only", head)))
    if head != before and paths and repository.ask("config", "remote.origin.promisor"):
        _fetch_past_versions(repository, head, paths, env)
    patterns = "".join(
        "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) + "\n" for path in paths if "\n" not in path
    )
    (repository.root / ".git/info").mkdir(exist_ok=True)
    (repository.root / ".git/info/sparse-checkout").write_bytes(os.fsencode(patterns or "!/*\n"))
    git("-c", "core.sparseCheckoutCone=false", "checkout", "--quiet", "--force", "--detach", head)


def _fetch_past_versions(repository: Repository, head: str, paths: list[str], env: dict[str, str]) -> None:
    """In one request; git would otherwise fetch each version as dating and history come to it."""
    folders = sorted({path.rpartition("/")[0] for path in paths})
    listed = repository.run("rev-list", "--objects", "--missing=print", head, env=env).decode(
        errors="replace"
    )
    missing = {line[1:] for line in listed.splitlines() if line.startswith("?")}
    wanted = {
        change.new_blob
        for commit in commits(repository, head, folders)
        for change in commit.changes
        if change.new_blob in missing
        and change.path.lower().endswith((".md", ".markdown", ".json", ".jsonl"))
    }
    if wanted:
        arguments = (
            "-c",
            "fetch.negotiationAlgorithm=noop",
            *_FETCH,
            "--no-write-fetch-head",
            "--stdin",
            "origin",
        )
        repository.run(
            *arguments, stdin="\n".join(filter(None, wanted)).encode(), env=env, timeout=_FETCH_SECONDS
        )
