"""Checks of an OACP home's folders and git repository. They describe one machine, so none is published."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from memkit.formats.oacp import allowlist
from memkit.formats.oacp.layout import MARKER, home_of, is_org
from memkit.formats.shared.checker import Checker, Inspection, on_disk
from memkit.formats.shared.finder import text_if_readable
from memkit.git.command import NETWORK_SECONDS, GitError
from memkit.git.log import commits
from memkit.git.repository import Repository
from memkit.model.checks import Check, Findings
from memkit.model.contents import Contents
from memkit.model.finding import Finding
from memkit.storage.files import read_if_present, walk
from memkit.text.dates import parse_date
from memkit.text.words import count, listing

_Stray = tuple[str, Literal["staged", "symlink", "file"]]
_SYNC = "Run `memkit sync`."
_UNTRACK = "Untrack them with `git rm --cached`."


class _Home(NamedTuple):
    """A home that is the root of a git repository."""

    inspection: Inspection
    repository: Repository

    def fault(self, check: Check, message: str, **fields: Any) -> Finding:
        return check.at(self.inspection.store, message, private=True, subject=check.name, **fields)

    def files(self, check: Check, paths: Iterable[str], what: str) -> Findings:
        listed = sorted(paths)
        if listed:
            yield self.fault(check, f"{count(len(listed), 'file')} {what}: {listing(listed)}")


def family(inspection: Inspection) -> list[Contents]:
    """Return the stores of one home."""
    home = home_of(inspection.store)
    return [c for c in inspection.stores if c.store.format == "oacp" and home_of(c.store) == home]


def _speaks_for_home(inspection: Inspection) -> bool:
    return inspection.contents is max(inspection.once(family), key=lambda other: is_org(other.store))


def _in_git(inspection: Inspection) -> list[_Home]:
    repository = inspection.store.repository
    if repository and repository.root == home_of(inspection.store):
        return [_Home(inspection, repository)]
    return []


CHECKER = Checker(applies=on_disk)
_any_home = CHECKER.store.where(_speaks_for_home)
_git_home = _any_home.each(_in_git)
_synced = _git_home.where(lambda home: (home.repository.root / MARKER).exists())
_org = CHECKER.store.where(lambda inspection: is_org(inspection.store))


@_git_home("note", "the marker is committed but deleted here", fix="`memkit sync init` turns it on.")
def memory_marker(home: _Home) -> Findings:
    """The sync marker is committed but missing here, so sync is off on this machine."""
    if not (home.repository.root / MARKER).exists() and MARKER in home.repository.tracked:
        yield home.fault(memory_marker, "sync is turned off on this machine")


@_any_home("warning", "a home with a marker, inside another repository", fix="Run `memkit sync init`.")
def memory_git(inspection: Inspection) -> Findings:
    """The marker is there, but the home is not the root of a git repository."""
    if (home_of(inspection.store) / MARKER).exists() and not _in_git(inspection):
        message = "sync is on, but the home is not a git repository's root"
        yield memory_git.at(inspection.store, message, private=True, subject=memory_git.name)


@_synced("warning", "a marker that was never committed", fix=_SYNC)
def marker_tracked(home: _Home) -> Findings:
    """The marker is not in git, so a clone would have sync off."""
    if MARKER not in home.repository.tracked:
        yield home.fault(marker_tracked, "the sync marker is not in git, so a clone would have sync off")


@_synced(
    "warning",
    "a `.gitignore` without the allowlist",
    fix="`memkit sync init` writes the current allowlist.",
    varies="note if it lacks only `keys/`",
)
def root_gitignore(home: _Home) -> Findings:
    """The allowlist is missing or altered."""
    data = read_if_present(home.repository.root / ".gitignore") or b""
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if text == allowlist.WITHOUT_KEYS:
        yield home.fault(root_gitignore, ".gitignore does not deny `keys/`", severity="note")
    elif allowlist.GITIGNORE not in text and allowlist.UNANCHORED not in text:
        yield home.fault(root_gitignore, ".gitignore is missing or is not OACP's allowlist")


def _is_runtime(path: str) -> bool:
    return path.startswith("agents/") or (path.startswith("projects/") and "/agents/" in path)


@_synced("warning", "`keys/id` is tracked", fix=_UNTRACK)
def tracked_allowlist(home: _Home) -> Findings:
    """A tracked file is outside the allowlist."""
    foreign = (p for p in home.repository.tracked if not allowlist.is_shared(p) and not _is_runtime(p))
    return home.files(tracked_allowlist, foreign, "tracked outside the allowlist")


@_synced("warning", "`projects/shop/agents/claude/status.yaml` is tracked", fix=_UNTRACK)
def agents_tracked(home: _Home) -> Findings:
    """Runtime state under `agents/` is tracked."""
    return home.files(
        agents_tracked, filter(_is_runtime, home.repository.tracked), "of runtime state tracked"
    )


def _new_memory(home: _Home) -> set[str]:
    return {p for p, state in home.repository.changes.items() if state == "??" and allowlist.is_shared(p)}


@_synced("warning", "an event that was never committed", fix=_SYNC)
def untracked_memory(home: _Home) -> Findings:
    """Memory that was never committed."""
    return home.files(untracked_memory, _new_memory(home) - {MARKER}, "of memory never committed")


@_synced("warning", "an uncommitted edit", fix=_SYNC)
def working_tree(home: _Home) -> Findings:
    """Uncommitted changes."""
    dirty = home.repository.changes.keys() - _new_memory(home) - {MARKER}
    return home.files(working_tree, dirty, "with uncommitted changes")


def _last_commit_time(inspection: Inspection) -> str | None:
    repository = inspection.store.repository
    if repository is None or repository.commit is None:
        return None
    return repository.ask("log", "-1", "--no-show-signature", "--format=%cI")


def _fetch(inspection: Inspection) -> GitError | None:
    try:
        if inspection.network and inspection.store.repository:
            inspection.store.repository.run("fetch", "--quiet", timeout=NETWORK_SECONDS)
    except GitError as error:
        return error
    return None


_cloned = _synced.where(lambda home: home.repository.remote and home.inspection.once(_last_commit_time))


@_cloned("warning", "two commits behind", fix=_SYNC)
def sync_state(home: _Home) -> Findings:
    """No upstream, or ahead of it, behind it or diverged, as of the last fetch."""
    home.inspection.once(_fetch)
    branch = home.repository.ask("symbolic-ref", "--quiet", "HEAD")
    if branch is None:
        return  # CI checks out a commit, not a branch; that is no fault.
    upstream = home.repository.ask("for-each-ref", "--format=%(upstream)", branch)
    if upstream is None or home.repository.resolve(upstream) is None:
        yield home.fault(sync_state, "the branch has no upstream")
    elif any(distance := home.repository.ahead_behind(upstream)):
        message = "{} ahead of the remote and {} behind, as of the last fetch".format(*distance)
        yield home.fault(sync_state, message, fix="Run `memkit sync --merge`." if all(distance) else _SYNC)


@_cloned("warning", "a repository that was renamed", fix="Check the URL and your credentials.")
def remote(home: _Home) -> Findings:
    """The remote cannot be fetched. Only with `--network`."""
    error = home.inspection.once(_fetch)
    if error:
        yield home.fault(remote, f"the remote cannot be fetched: {error}")


@_synced("warning", "the last commit is eight days old", fix=_SYNC)
def last_commit(home: _Home) -> Findings:
    """No commit, or none for over seven days."""
    time = home.inspection.once(_last_commit_time)
    if time is None:
        yield home.fault(last_commit, "nothing has been committed")
    elif (age := (home.inspection.now - parse_date(time)).days) > 7:
        yield home.fault(last_commit, f"the last commit is {age} days old")


@_synced("warning", "`!../agents/` in a project's `.gitignore`", fix="Remove the `!` pattern with `..`.")
def memory_overlays(home: _Home) -> Findings:
    """A project's `.gitignore` re-includes a path outside its folder."""
    for path in sorted(home.repository.root.glob("projects/*/memory/.gitignore")):
        lines = text_if_readable(path).splitlines()
        if any(line.strip().startswith("!") and ".." in line.strip()[1:].split("/") for line in lines):
            name = path.relative_to(home.repository.root).as_posix()
            yield home.fault(memory_overlays, f"{name} re-includes a path outside its folder")


@_org("note", "a home from before debriefs", fix="`memkit init` adds it.")
def debriefs_dir(inspection: Inspection) -> Findings:
    """`debriefs/` is missing."""
    if not (inspection.store.root / "debriefs").is_dir():
        yield debriefs_dir.at(inspection.store, "debriefs/ is missing", private=True)


def strays(inspection: Inspection) -> list[_Stray]:
    """Return what lies among the debriefs and is not one."""
    root = inspection.store.root
    read = inspection.contents.files
    found: list[_Stray] = []
    for place in sorted(walk(root / "debriefs")):
        path = place.relative_to(root).as_posix()
        if place.name.startswith(".stage."):
            found.append((path, "staged"))
        elif path not in read and place.is_symlink():
            found.append((path, "symlink"))
        elif path not in read and not place.is_dir() and not place.name.startswith("."):
            found.append((path, "file"))
    return found


@_org("warning", "`.stage.1f2e`", fix="Delete it.")
def debriefs_staging(inspection: Inspection) -> Findings:
    """A write left a `.stage.*` file."""
    for path in (path for path, kind in inspection.once(strays) if kind == "staged"):
        yield debriefs_staging.at(inspection.store, "a write left this file", path=path, private=True)


@_org("error", "`debriefs/shop` links to another folder", fix="Put the file itself here.")
def debriefs_irregular(inspection: Inspection) -> Findings:
    """A symlink among the debriefs."""
    for path in (path for path, kind in inspection.once(strays) if kind == "symlink"):
        yield debriefs_irregular.at(inspection.store, "this is a symlink", path=path, private=True)


@_org("warning", "two commits touch one", fix="Publish corrections as new files.", varies="note without git")
def debrief_rewritten(inspection: Inspection) -> Findings:
    """A debrief was changed or deleted after it was written."""
    for path, severity, cause in _rewritten(inspection.contents):
        message = f"debriefs are never changed, but {cause}"
        yield debrief_rewritten.at(inspection.store, message, severity=severity, path=path, private=True)


def _rewritten(org: Contents) -> Iterator[tuple[str, str, str]]:
    store = org.store
    repository = org.store.repository
    if repository is None or store.commit is None:
        for record in org.records:
            if record.kind == "debrief" and record.updated and (store.root / record.path).exists():
                if (store.root / record.path).stat().st_mtime > (
                    record.updated + timedelta(hours=1)
                ).timestamp():
                    yield record.path, "note", "this one was saved over an hour after its session ended"
        return
    prefix = repository.prefix(store.root)
    log = commits(repository, store.commit, [prefix + "debriefs"])
    touched = {change.path for commit in log for change in commit.changes if change.old_blob}
    touched |= {
        path
        for path, state in repository.changes.items()
        if "M" in state and path.startswith(prefix + "debriefs/")
    }
    for path in sorted(touched):
        if path.endswith(".md"):
            yield path[len(prefix) :], "warning", "git shows this one modified or deleted"
