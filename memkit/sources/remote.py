"""Sources that are git URLs, kept in the cache with only their memory files."""

import os
import re
import shutil
from pathlib import Path

from memkit.claims.evidence import VERDICT_FILE
from memkit.errors import SourceError
from memkit.formats.shared.reader import is_markdown
from memkit.git.code import is_code
from memkit.git.command import GitError, names, operand
from memkit.git.log import commits
from memkit.git.remotes import Remote, with_credentials
from memkit.git.repository import Repository
from memkit.secrets.finder import without_credentials
from memkit.sources.discovery import memory_paths
from memkit.sources.settings import FILE_NAME
from memkit.storage.folders import cache_folder
from memkit.storage.locks import Lock, holding
from memkit.text.words import digest

_FETCH_SECONDS = 300.0
_FETCHED = "refs/memkit/fetched"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=blob:none")


def label(url: str, ref: str | None) -> str:
    return without_credentials(url) + (f"#{ref}" if ref else "")


def _folder(url: str, ref: str | None) -> Path:
    return cache_folder().resolve() / "sources" / digest(label(url, ref), 16)


def has_moved(url: str, ref: str | None) -> bool:
    """Bring the cached copy up to date, and say whether that changed its memory."""
    listing = _folder(url, ref) / ".git/index"

    def memory() -> bytes | None:
        try:
            entries = b""
            if listing.exists():
                entries = Repository(_folder(url, ref)).run("ls-files", "-stz")
        except GitError:
            return None
        return b"".join(entry for entry in entries.split(b"\0") if entry.startswith(b"H"))

    before = memory()
    fetch_source(url, ref)
    return memory() != before


def fetch_source(url: str, ref: str | None, code: bool = False) -> Path:
    """Bring the cached copy up to date and return its folder."""
    operand(url, "git URL")
    folder = _folder(url, ref)
    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with holding([Lock(Path(f"{folder}.lock"))], 3600):
        try:
            branch = None if ref is None else operand(ref, "git ref")
            # Asked first, so that a remote that is down is not waited for twice, nor taken for a damaged cache.
            remote = Remote(folder.parent, url)
            branch = branch or remote.default_branch()
            if branch is None:
                raise GitError("the repository is empty")
            try:
                _update(Repository(folder, fetches=True), url, branch, code, remote.object_format)
            except GitError:
                # A damaged cache may cost time, and nothing else.
                shutil.rmtree(folder, ignore_errors=True)
                _update(Repository(folder, fetches=True), url, branch, code, remote.object_format)
        except GitError as error:
            raise SourceError(
                f"{label(url, ref)} could not be fetched: {error}. Check the URL, the ref and your git credentials."
            ) from None
    return folder


def _update(repository: Repository, url: str, ref: str, code: bool, object_format: str) -> None:
    env = {**with_credentials(url), "GIT_CEILING_DIRECTORIES": str(repository.root.parent)}

    def git(*arguments: str, stdin: bytes = b"") -> bytes:
        return repository.run(*arguments, stdin=stdin, env=env, timeout=_FETCH_SECONDS)

    if not (repository.root / ".git").is_dir():
        repository.root.mkdir(exist_ok=True)
        git("init", "--quiet", "--template=", f"--object-format={object_format}")
        git("remote", "add", "origin", "--", without_credentials(url))
        for key, value in (("symlinks", "false"), ("sparseCheckout", "true"), ("autocrlf", "false")):
            git("config", f"core.{key}", value)
    git(*_FETCH, "origin", f"+{ref}:{_FETCHED}")
    head = git("rev-parse", f"{_FETCHED}^{{commit}}").decode().strip()
    paths = _wanted(names(git("ls-tree", "-rz", "--name-only", head)))
    # A new commit or a lost pack changes the stamp.
    complete = repository.root / ".git/memkit-complete"
    stamp = _stamp(repository, head, code)
    if paths and (not complete.exists() or complete.read_text(errors="replace") != stamp):
        _fetch_past_versions(repository, head, paths, env, code)
    patterns = "".join(
        "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) + "\n" for path in paths if "\n" not in path
    )
    (repository.root / ".git/info").mkdir(exist_ok=True)
    (repository.root / ".git/info/sparse-checkout").write_bytes(os.fsencode(patterns or "!/*\n"))
    git("-c", "core.sparseCheckoutCone=false", "checkout", "--quiet", "--force", "--detach", head)
    git("clean", "--quiet", "-fdx")
    complete.write_text(_stamp(repository, head, code))


def _stamp(repository: Repository, head: str, code: bool) -> str:
    packs = sorted((repository.root / ".git/objects/pack").glob("pack-*"))
    return " ".join([head, *["code"] * code, *(f"{pack.name}:{pack.stat().st_size}" for pack in packs)])


def _wanted(paths: list[str]) -> list[str]:
    """Pick the paths to fetch: memory, its verdicts, and the source's own settings, which say what is private."""
    own = (path for path in paths if os.path.basename(path) in (FILE_NAME, VERDICT_FILE))
    return [*memory_paths(paths), *own]


def _fetch_past_versions(
    repository: Repository, head: str, paths: list[str], env: dict[str, str], code: bool
) -> None:
    """Fetch past versions in one request. Git would otherwise fetch each as dating and history come to it."""
    listed = repository.run("rev-list", "--objects", "--no-object-names", "--missing=print", head, env=env)
    missing = {line[1:] for line in listed.decode().splitlines() if line.startswith("?")}
    if not missing:
        return
    log = commits(repository, head, [""], options=["--full-history"])
    changes = [change for commit in log for change in commit.changes]
    past = list({change.path for change in changes})
    # Also of stores that are gone, which `at` can still load.
    memory = set(_wanted(past))
    if not memory.issuperset(paths):
        memory.update(paths, filter(is_markdown, past))
    if code:
        memory.update(filter(is_code, past), filter(is_markdown, past))
    wanted = {change.new_blob for change in changes if change.new_blob in missing and change.path in memory}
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
