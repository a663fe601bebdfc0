"""Bring the work tree to a later commit, also over several tries.

Git that is stopped halfway leaves the files that it wrote, and takes them for the user's own the next time.
"""

from pathlib import Path

from memkit.errors import MemkitError
from memkit.git.command import GitError, nul_joined
from memkit.git.locations import git_folder
from memkit.git.repository import Repository
from memkit.storage.files import read_if_present, write_atomically
from memkit.syncing.merge import Entry, entries

_REFUSALS = ("would be overwritten", "would be removed", "would lose", "not uptodate")


class PartlyPulledError(MemkitError):
    """Some files are new and HEAD is old, until `resume` has run."""

    def __init__(self, root: Path, error: GitError) -> None:
        what = f"the pull stopped halfway, so only some files in {root} are new"
        super().__init__(f"{what}: {error}. Mend that; the next sync completes it")


def _note(repository: Repository) -> Path:
    return git_folder(repository.root) / "memkit-pull"


def _head(repository: Repository) -> str:
    return repository.resolve("HEAD") or "unborn"


def fast_forward(repository: Repository, commit: str) -> bool:
    """Move to a later commit. If uncommitted files are in the way, change nothing and return False."""
    note = _note(repository)
    before = repository.status()
    write_atomically(note, f"{_head(repository)} {commit}\n".encode())
    try:
        repository.run(
            "-c", "merge.autoStash=false", "merge", "--quiet", "--ff-only", "--no-overwrite-ignore", commit
        )
    except GitError as error:
        refused = any(sign in str(error) for sign in _REFUSALS)
        if not refused and repository.status() != before:
            raise PartlyPulledError(repository.root, error) from None
        note.unlink()
        if refused:
            return False
        raise
    note.unlink()
    return True


def resume(repository: Repository) -> bool:
    """Complete a fast-forward that was cut short, if there is one."""
    head, _, commit = (read_if_present(_note(repository)) or b"").decode().strip().partition(" ")
    if not commit or head != _head(repository) or not repository.resolve(commit):
        _note(repository).unlink(missing_ok=True)
        return False
    written = _written(repository, head, commit)
    if written:
        rows = [f"{mode} {blob}\t{path}" for path, (mode, blob) in written.items()]
        try:
            repository.run("update-index", "-z", "--index-info", stdin=nul_joined(rows))
            repository.run("checkout-index", "-f", "-u", "-z", "--stdin", stdin=nul_joined(list(written)))
        except GitError as error:
            raise PartlyPulledError(repository.root, error) from None
    return fast_forward(repository, commit)


def _written(repository: Repository, head: str, commit: str) -> dict[str, Entry]:
    """Return the files that hold the start of the commit's version and nothing else, so no text of the user's."""
    old = {} if head == "unborn" else entries(repository, head)
    root = repository.root.resolve()
    due = {
        path: entry
        for path, entry in entries(repository, commit).items()
        if entry != old.get(path) and entry.is_file and (root / path).is_file()
    }
    blobs = repository.blobs(entry.blob for entry in due.values())

    def is_begun(place: Path, whole: bytes) -> bool:
        # Git may have been told to write CRLF.
        found = place.read_bytes().replace(b"\r", b"")
        return place.resolve() == place and whole.replace(b"\r", b"").startswith(found)

    return {path: entry for path, entry in due.items() if is_begun(root / path, blobs[entry.blob])}
