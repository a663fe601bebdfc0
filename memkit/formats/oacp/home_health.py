"""Checks of an OACP home's folders and git repository. They describe one machine, so none is published."""

import os
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from memkit.formats.checker import Inspection, finding
from memkit.formats.contents import Contents
from memkit.formats.model import Finding, Store
from memkit.formats.oacp import allowlist
from memkit.formats.oacp.layout import MARKER, home_of
from memkit.git.command import NETWORK_SECONDS, GitError
from memkit.git.log import commits
from memkit.git.repository import Repository
from memkit.text.dates import parse_date
from memkit.text.files import read_if_present
from memkit.text.words import count, listing

HOME_CHECKS = {
    "memory-marker": "The sync marker is committed but missing here, so sync is off on this machine.",
    "memory-git": "The marker is there, but the home is not the root of a git repository.",
    "marker-tracked": "The marker is not in git, so a clone would have sync off.",
    "root-gitignore": "The allowlist is missing or altered.",
    "tracked-allowlist": "A tracked file is outside the allowlist.",
    "agents-tracked": "Runtime state under `agents/` is tracked.",
    "untracked-memory": "Memory that was never committed.",
    "working-tree": "Uncommitted changes.",
    "sync-state": "No upstream, or ahead of it, behind it or diverged, as of the last fetch.",
    "remote": "The remote cannot be fetched. Only with `--network`.",
    "last-commit": "No commit, or none for over seven days.",
    "memory-overlays": "A project's `.gitignore` re-includes a path outside its folder.",
    "debriefs-dir": "`debriefs/` is missing.",
    "debriefs-staging": "A write left a `.stage.*` file.",
    "debriefs-irregular": "A symlink among the debriefs.",
    "debrief-rewritten": "A debrief was changed or deleted after it was written.",
}
_Fault = tuple[str, str, str, str]
_SYNC = "Run `memkit sync`."


def check_home(store: Store, inspection: Inspection) -> Iterator[Finding]:
    for check, severity, message, fix in _home_faults(home_of(store), store.repository, inspection):
        yield finding(check, severity, store, message, fix, private=True, subject=check)


def _home_faults(home: Path, repository: Repository | None, inspection: Inspection) -> Iterator[_Fault]:
    is_root = repository is not None and repository.root == home
    if not (home / MARKER).exists():
        if repository and is_root and MARKER in repository.tracked:
            yield (
                "memory-marker",
                "note",
                "sync is turned off on this machine",
                "`memkit sync init` turns it on.",
            )
        return
    if repository is None or not is_root:
        yield (
            "memory-git",
            "warning",
            "sync is on, but the home is not a git repository's root",
            "Run `memkit sync init`.",
        )
        return
    yield from _ignore_files(home)
    yield from _files(repository)
    yield from _commits(repository, inspection)


def _ignore_files(home: Path) -> Iterator[_Fault]:
    text = (read_if_present(home / ".gitignore") or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")
    fix = "`memkit sync init` writes the current allowlist."
    if text == allowlist.WITHOUT_KEYS:
        yield "root-gitignore", "note", ".gitignore does not deny `keys/`", fix
    elif allowlist.GITIGNORE not in text and allowlist.UNANCHORED not in text:
        yield "root-gitignore", "warning", ".gitignore is missing or is not OACP's allowlist", fix
    for path in sorted(home.glob("projects/*/memory/.gitignore")):
        lines = path.read_text(errors="replace").splitlines()
        if any(line.strip().startswith("!") and ".." in line.strip()[1:].split("/") for line in lines):
            message = f"{path.relative_to(home).as_posix()} re-includes a path outside its folder"
            yield "memory-overlays", "warning", message, "Remove the `!` pattern with `..`."


def _files(repository: Repository) -> Iterator[_Fault]:
    tracked, changes = sorted(repository.tracked), repository.changes
    runtime = [
        p for p in tracked if p.startswith("agents/") or (p.startswith("projects/") and "/agents/" in p)
    ]
    foreign = sorted({path for path in tracked if not allowlist.is_shared(path)} - set(runtime))
    untracked = [
        p for p, state in changes.items() if state == "??" and allowlist.is_shared(p) and p != MARKER
    ]
    dirty = sorted(changes.keys() - {*untracked, MARKER})
    untrack = "Untrack them with `git rm --cached`."
    for check, paths, what, fix in (
        ("agents-tracked", runtime, "of runtime state tracked", untrack),
        ("tracked-allowlist", foreign, "tracked outside the allowlist", untrack),
        ("untracked-memory", untracked, "of memory never committed", _SYNC),
        ("working-tree", dirty, "with uncommitted changes", _SYNC),
    ):
        if paths:
            yield check, "warning", f"{count(len(paths), 'file')} {what}: {listing(paths)}", fix
    if MARKER not in repository.tracked:
        yield (
            "marker-tracked",
            "warning",
            "the sync marker is not in git, so a clone would have sync off",
            _SYNC,
        )


def _commits(repository: Repository, inspection: Inspection) -> Iterator[_Fault]:
    time = repository.ask("log", "-1", "--no-show-signature", "--format=%cI")
    if time is None:
        yield "last-commit", "warning", "nothing has been committed", _SYNC
    elif (age := (inspection.now - parse_date(time)).days) > 7:
        yield "last-commit", "warning", f"the last commit is {age} days old", _SYNC
    if repository.remote is None or time is None:
        return
    if inspection.network:
        try:
            repository.run("fetch", "--quiet", timeout=NETWORK_SECONDS)
        except GitError as error:
            yield (
                "remote",
                "warning",
                f"the remote cannot be fetched: {error}",
                "Check the URL and your credentials.",
            )
    if repository.resolve("@{upstream}") is None:
        # CI checks out a commit, not a branch; that is no fault.
        if repository.ask("symbolic-ref", "--quiet", "HEAD"):
            yield "sync-state", "warning", "the branch has no upstream", _SYNC
    elif any(distance := repository.ahead_behind("@{upstream}")):
        message = "{} ahead of the remote and {} behind, as of the last fetch".format(*distance)
        yield "sync-state", "warning", message, "Run `memkit sync --merge`." if all(distance) else _SYNC


def check_debrief_folder(org: Contents) -> Iterator[Finding]:
    store, top = org.store, org.store.root / "debriefs"
    if not top.is_dir():
        yield finding(
            "debriefs-dir", "note", store, "debriefs/ is missing", "`memkit init` adds it.", private=True
        )
    for folder, folders, names in os.walk(top):
        for name in sorted(folders + names):
            path = Path(folder, name).relative_to(store.root).as_posix()
            if name.startswith(".stage."):
                yield finding(
                    "debriefs-staging",
                    "warning",
                    store,
                    "a write left this file",
                    "Delete it.",
                    path=path,
                    private=True,
                )
            elif path not in org.files and os.path.islink(store.root / path):
                fix = "Put the file itself here."
                yield finding(
                    "debriefs-irregular", "error", store, "this is a symlink", fix, path=path, private=True
                )
            elif name in names and path not in org.files and not name.startswith("."):
                yield finding(
                    "debriefs-layout",
                    "error",
                    store,
                    "this file is no debrief",
                    "Move it out.",
                    path=path,
                    private=True,
                )
    for path, severity, cause in _rewritten(org):
        message = f"debriefs are never changed, but {cause}"
        yield finding(
            "debrief-rewritten",
            severity,
            store,
            message,
            "Publish corrections as new files.",
            path=path,
            private=True,
        )


def _rewritten(org: Contents) -> Iterator[tuple[str, str, str]]:
    store, repository = org.store, org.store.repository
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
