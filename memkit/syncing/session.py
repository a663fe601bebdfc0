"""One run of pull and push on one synced folder."""

import os
from collections.abc import Iterable

from memkit.errors import MemkitError
from memkit.formats.policy import SyncPolicy
from memkit.git.command import NETWORK_SECONDS, GitError, nul_joined, operand
from memkit.git.locations import git_folder
from memkit.git.log import commits
from memkit.git.repository import Repository
from memkit.syncing.merge import ConflictError, merge_commit
from memkit.syncing.result import SyncResult
from memkit.text.locks import holding
from memkit.text.words import count, listing

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_PUSH_TRIES = 3
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


class _StopError(Exception):
    """Ends the run with a state and a message."""


class Session:
    def __init__(self, policy: SyncPolicy, agent: str | None = None, timeout: float | None = None) -> None:
        self.policy, self.agent, self.timeout = policy, agent, timeout
        self.repository = Repository(policy.root)
        self.pulled = self.pushed = self.committed = False
        self.held: dict[str, str] = {}
        self.notes: list[str] = []

    def run(self, *, pull: bool, push: bool, merge: bool | None = False) -> SyncResult:
        """With neither `pull` nor `push`, it only reports, offline. `merge=None` forbids even a policy's merge."""
        if not self.policy.enabled():
            return SyncResult("", "disabled", "sync is off")
        try:
            if not (self.policy.root / ".git").exists():
                raise _StopError(
                    "failed",
                    f"{self.policy.root} is not the root of a git repository; run `memkit sync init`",
                )
            if pull or push:
                with holding(self.policy.locks(), self.timeout or 120):
                    self._exchange(pull, push, merge is not None and (merge or self.policy.always_merges))
            state, message = self._standing(offline=not (pull or push))
        except _StopError as stop:
            state, message = stop.args
        except MemkitError as error:
            state, message = "failed", str(error)
        notes = [*self.notes, *(f"held back {path}: {reason}" for path, reason in self.held.items())]
        return SyncResult(
            "",
            state,
            "; ".join([message, *notes]),
            self.pulled,
            self.pushed,
            self.committed,
            tuple(self.held),
        )

    def _exchange(self, pull: bool, push: bool, merge: bool) -> None:
        self._require_idle()
        if self.repository.remote is None:
            if push:
                self._commit()
            return
        for tries_left in reversed(range(_PUSH_TRIES)):
            try:
                self._fetch()
            except _StopError:
                if push:
                    self._commit()
                raise
            if pull or merge:
                self._integrate(merge)
            if not push or self._push(tries_left > 0):
                return

    def _require_idle(self) -> None:
        folder = git_folder(self.policy.root)
        if self.policy.always_merges and (folder / "MERGE_HEAD").exists():
            self.repository.run("merge", "--abort")
        if any((folder / name).exists() for name in _UNFINISHED):
            raise _StopError(
                "failed", f"a merge or rebase is under way in {self.policy.root}; finish or abort it"
            )

    def _target(self) -> tuple[str, str]:
        """The remote and its branch."""
        local = self.repository.ask("symbolic-ref", "--quiet", "--short", "HEAD")
        if local is None:
            raise _StopError("failed", f"{self.policy.root} is on no branch; check one out")
        remote = self.repository.ask("config", f"branch.{local}.remote") or "origin"
        upstream = (self.repository.ask("config", f"branch.{local}.merge") or local).removeprefix(
            "refs/heads/"
        )
        return operand(remote, "remote"), self.policy.branch or upstream

    def _theirs(self) -> str | None:
        return self.repository.resolve("refs/remotes/{}/{}".format(*self._target()))

    def _distance(self) -> tuple[int, int]:
        head, theirs = self.repository.resolve("HEAD"), self._theirs()
        if head and theirs:
            return self.repository.ahead_behind(theirs)
        only = (
            int(self.repository.ask("rev-list", "--count", head or theirs or "") or 0)
            if head or theirs
            else 0
        )
        return (only, 0) if head else (0, only)

    def _fetch(self) -> None:
        try:
            self.repository.run(
                "fetch",
                "--quiet",
                "--prune",
                "--no-tags",
                self._target()[0],
                timeout=self.timeout or NETWORK_SECONDS,
            )
        except GitError as error:
            raise _StopError("unreachable", f"cannot reach {self.repository.remote}: {error}") from None

    def _fast_forward(self, commit: str) -> bool:
        """Git allows it over uncommitted files that the incoming commits do not touch."""
        try:
            self.repository.run(
                "-c",
                "merge.autoStash=false",
                "merge",
                "--quiet",
                "--ff-only",
                "--no-overwrite-ignore",
                commit,
            )
        except GitError:
            return False
        self.pulled = True
        return True

    def _integrate(self, merge: bool) -> None:
        (ahead, behind), theirs = self._distance(), self._theirs()
        if not behind or theirs is None or (not ahead and self._fast_forward(theirs)):
            return
        if not merge:
            cause = (
                f"{count(ahead, 'local commit')} and" if ahead else "uncommitted changes to the same files as"
            )
            message = (
                f"{cause} {count(behind, 'new commit')} on the remote; nothing was changed. "
                "`memkit sync --merge` keeps both sides' entries"
            )
            raise _StopError("diverged" if ahead else "dirty", message)
        before = self.repository.resolve("HEAD")
        paths = self._commit()
        try:
            if self._distance()[0]:
                theirs = merge_commit(
                    self.repository,
                    self.policy,
                    theirs,
                    self.policy.subject(len(paths), self.agent),
                    self._identity(),
                )
            if not self._fast_forward(theirs):
                raise _StopError(
                    "dirty",
                    "files that are not committed here also changed on the remote; nothing was changed",
                )
        except (ConflictError, _StopError, GitError) as error:
            self._uncommit(before, paths)
            if isinstance(error, ConflictError):
                message = (
                    f"both sides changed {listing(error.args[0])}, and not only by adding; nothing was changed. "
                    f"Merge by hand in {self.policy.root}"
                )
                raise _StopError("diverged", message) from None
            raise

    def _uncommit(self, before: str | None, paths: list[str]) -> None:
        if paths and before:
            self.repository.run("reset", "--quiet", "--soft", before)
            self.repository.run("reset", "--quiet", *_FROM_STDIN, stdin=nul_joined(paths))
            self.committed = False

    def _pending(self) -> list[str]:
        """Changed files that may be shared. Those that may not are noted as held."""
        paths = []
        for path in self.repository.status():
            place = self.policy.root / path
            if not self.policy.shares(path) or place.is_dir():
                continue
            if not os.path.lexists(place):
                paths += [path] if self.policy.may_delete(path) else []
            elif (
                reason := "a symlink"
                if place.is_symlink()
                else self.policy.why_held(path, place.read_bytes())
            ):
                self.held[path] = reason
            else:
                paths.append(path)
        return paths

    def _identity(self) -> dict[str, str]:
        identity = self.policy.identity()
        if identity is None and not (
            self.repository.ask("config", "user.email") or os.environ.get("GIT_COMMITTER_EMAIL")
        ):
            identity = (self.agent or "memkit", "memkit@localhost")
        parts = dict(zip(("NAME", "EMAIL"), identity or (), strict=False))
        return {
            f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in parts.items()
        }

    def _commit(self) -> list[str]:
        """Only these paths, whatever else is staged."""
        if paths := self._pending():
            self.repository.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_joined(paths))
            staged = {path for path, state in self.repository.status().items() if state[0] in "AMDT"}
            paths = [path for path in paths if path in staged]
        if paths:
            subject = f"--message={self.policy.subject(len(paths), self.agent)}"
            self.repository.run(
                "commit",
                "--quiet",
                "--only",
                subject,
                *_FROM_STDIN,
                stdin=nul_joined(paths),
                env=self._identity(),
            )
            self.committed = True
        return paths

    def _unfit_outgoing(self) -> Iterable[tuple[str, str]]:
        """Another tool may have committed what memkit would have held back."""
        theirs = self._theirs()
        changes = [
            c
            for commit in commits(self.repository, f"{theirs}..HEAD" if theirs else "HEAD", [""])
            for c in commit.changes
        ]
        blobs = self.repository.blobs(change.new_blob for change in changes if change.new_blob)
        for change in changes:
            if change.new_blob in blobs:
                reason = self.policy.why_held(change.path, blobs[change.new_blob])
                if reason or not self.policy.shares(change.path):
                    yield change.path, f"{reason or 'outside the allowlist'}, in a commit"

    def _push(self, may_retry: bool) -> bool:
        """False if the remote moved on meanwhile."""
        if self._distance()[1]:
            return True
        self._commit()
        if not self._distance()[0]:
            return True
        if unfit := dict(self._unfit_outgoing()):
            self.held |= unfit
            raise _StopError(
                "held-back", "nothing was pushed; undo the local commits with `git reset`, then sync again"
            )
        remote, branch = self._target()
        try:
            self.repository.run(
                "push",
                "--quiet",
                "--set-upstream",
                remote,
                f"HEAD:refs/heads/{branch}",
                timeout=NETWORK_SECONDS,
            )
        except GitError as error:
            if may_retry and any(
                sign in str(error) for sign in ("[rejected]", "cannot lock ref", "failed to update ref")
            ):
                return False
            raise _StopError("ahead", f"the push failed: {error}") from None
        self.pushed = True
        return True

    def _standing(self, offline: bool) -> tuple[str, str]:
        self.held.clear()
        pending = self._pending()
        ahead, behind = self._distance() if self.repository.remote else (0, 0)
        if offline:
            last = self.repository.ask("log", "-1", "--no-show-signature", "--format=%h %cs") or "none"
            self.notes += [f"remote: {self.repository.remote or 'none'}", f"last commit: {last}"]
            copies = sorted(path.stem for path in self.policy.root.glob("*-conflict-*.md"))
            self.notes += [f"conflict copies: {listing(copies)}"] if copies else []
        since = " as of the last fetch" if offline else ""
        if ahead and behind:
            return "diverged", f"{ahead} ahead and {behind} behind{since}; run `memkit sync --merge`"
        if behind:
            return "behind", f"{count(behind, 'commit')} behind{since}; run `memkit sync`"
        if pending:
            return "dirty", f"{count(len(pending), 'file')} not committed; run `memkit sync`"
        if ahead:
            return "ahead", f"{count(ahead, 'commit')} not pushed{since}; run `memkit sync`"
        if self.held:
            return "held-back", "the rest is synced"
        done = [
            word
            for word, flag in (
                ("pulled", self.pulled),
                ("committed", self.committed),
                ("pushed", self.pushed),
            )
            if flag
        ]
        return "synced" if self.repository.remote else "local-only", ", ".join(done) or "up to date"
