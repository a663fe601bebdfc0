"""One run of pull and push on one synced folder."""

import os
import tempfile
from collections.abc import Iterable
from functools import cached_property

from memkit.errors import MemkitError
from memkit.formats.shared.policy import SyncPolicy
from memkit.git.command import NETWORK_SECONDS, GitError, names, nul_joined, operand
from memkit.git.log import commit_texts, commits
from memkit.git.operations import unfinished
from memkit.git.repository import Repository
from memkit.secrets.finder import find_secrets
from memkit.storage.locks import holding
from memkit.syncing.checkout import PartlyPulledError, fast_forward, resume
from memkit.syncing.merge import ConflictError, merge_commit
from memkit.syncing.pending import pending
from memkit.syncing.result import SyncResult
from memkit.text.words import count, listing

_PUSH_TRIES = 3
_MOVED_ON = ("[rejected]", "cannot lock ref", "failed to update ref")
_DEFAULT_BRANCHES = ("main", "master")
_STAGE = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


class _StopError(Exception):
    """Ends the run with a state and a message."""


class Session:
    def __init__(self, policy: SyncPolicy, agent: str | None = None, timeout: float | None = None) -> None:
        self.policy = policy
        self.agent = agent
        self.timeout = timeout
        self.repository = Repository(policy.root, fetches=True)
        self.pulled = self.pushed = self.committed = False
        self.held: dict[str, str] = {}
        self.notes: list[str] = []

    def run(self, *, pull: bool, push: bool, merge: bool | None = False) -> SyncResult:
        """Sync the folder.

        With neither `pull` nor `push`, it only reports, offline. `merge=None` forbids even a policy's merge.
        """
        if not self.policy.enabled():
            return SyncResult("", "disabled", "sync is off")
        try:
            root = self.policy.root
            if not (root / ".git").exists():
                raise MemkitError(f"{root} is not the root of a git repository; run `memkit sync init`")
            if pull or push:
                with holding(self.policy.locks(), self.timeout or 120):
                    self._exchange(pull, push, merge is not None and (merge or self.policy.always_merges))
            state, message = self._standing(offline=not (pull or push))
        except _StopError as stop:
            state, message = stop.args
        except (MemkitError, OSError) as error:
            state = "failed"
            message = str(error)
            if self._done:
                self.notes.append(f"already {self._done}")
        notes = [*self.notes, *(f"held back {path}: {reason}" for path, reason in self.held.items())]
        message = "; ".join([message, *notes])
        return SyncResult("", state, message, self.pulled, self.pushed, self.committed, tuple(self.held))

    @property
    def _done(self) -> str:
        steps = {"pulled": self.pulled, "committed": self.committed, "pushed": self.pushed}
        return ", ".join(word for word, was_done in steps.items() if was_done)

    @property
    def _unchanged(self) -> str:
        if not self._done:
            return "nothing was changed"
        return f"{self._done}, but nothing more was changed"

    def _exchange(self, pull: bool, push: bool, merge: bool) -> None:
        reason = unfinished(self.policy.root)
        if reason:
            raise _StopError("failed", f"{reason}; nothing was changed")
        self.pulled = resume(self.repository)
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

    @cached_property
    def _branch(self) -> str:
        local = self.repository.ask("symbolic-ref", "--quiet", "HEAD")
        if local is None:
            raise _StopError("failed", f"{self.policy.root} is on no branch; check one out")
        return local.removeprefix("refs/heads/")

    @cached_property
    def _remote(self) -> str:
        known = (self.repository.ask("remote") or "origin").splitlines()
        named = self.repository.ask("config", f"branch.{self._branch}.remote")
        return operand(next(name for name in (named, "origin", *known) if name and name in known), "remote")

    @cached_property
    def _upstream(self) -> str | None:
        name = self.repository.ask("config", f"branch.{self._branch}.merge")
        return name and name.removeprefix("refs/heads/")

    def _target(self) -> tuple[str, str | None]:
        """Return the remote's branch, and its commit as of the last fetch."""
        top = f"refs/remotes/{self._remote}/"
        lines = self.repository.ask("for-each-ref", "--format=%(refname) %(objectname)", top) or ""
        tips = dict(line[len(top) :].split(" ") for line in lines.splitlines())
        tips.pop("HEAD", None)
        branch = self.policy.branch or self._upstream or self._branch
        if branch not in tips and branch in _DEFAULT_BRANCHES and not self.policy.branch:
            # Machines differ in git's default name; a second branch would split the memory unnoticed.
            fallbacks = (*_DEFAULT_BRANCHES, *(tips if len(tips) == 1 else ()))
            branch = next((name for name in fallbacks if name in tips), branch)
        return branch, tips.get(branch)

    def _theirs(self) -> str | None:
        return self._target()[1]

    def _distance(self) -> tuple[int, int]:
        head = self.repository.resolve("HEAD")
        theirs = self._theirs()
        if head and theirs:
            return self.repository.ahead_behind(theirs)
        tip = head or theirs
        only = int(self.repository.ask("rev-list", "--count", tip) or 0) if tip else 0
        return (only, 0) if head else (0, only)

    def _over_network(self, command: str, *arguments: str) -> None:
        self.repository.run(command, "--quiet", *arguments, timeout=self.timeout or NETWORK_SECONDS)

    def _fetch(self) -> None:
        try:
            self._over_network("fetch", "--prune", "--no-tags", self._remote)
        except GitError as error:
            raise _StopError("unreachable", f"cannot reach {self.repository.remote}: {error}") from None
        branch, theirs = self._target()
        if theirs and branch != self._upstream:
            # The owner's tool goes by the upstream.
            self.repository.run("config", f"branch.{self._branch}.remote", self._remote)
            self.repository.run("config", f"branch.{self._branch}.merge", f"refs/heads/{branch}")

    def _fast_forward(self, commit: str) -> bool:
        moved = fast_forward(self.repository, commit)
        self.pulled |= moved
        return moved

    def _integrate(self, merge: bool) -> None:
        (ahead, behind) = self._distance()
        theirs = self._theirs()
        if not behind or theirs is None or (not ahead and self._fast_forward(theirs)):
            return
        if not merge:
            commits_here = f"{count(ahead, 'local commit')} and"
            cause = commits_here if ahead else "uncommitted changes to the same files as"
            message = (
                f"{cause} {count(behind, 'new commit')} on the remote; {self._unchanged}. "
                "`memkit sync --merge` keeps both sides' entries"
            )
            raise _StopError("diverged" if ahead else "dirty", message)
        before = self.repository.resolve("HEAD")
        had_committed = self.committed
        paths = self._commit()
        try:
            if self._distance()[0]:
                differing = names(self.repository.run("diff-tree", "-r", "-z", "--name-only", "HEAD", theirs))
                subject = self.policy.subject(len(differing), self.agent)
                theirs = merge_commit(self.repository, self.policy, theirs, subject, self._identity())
            if self._fast_forward(theirs):
                return
            stop = "dirty", "files that are not committed here also changed on the remote"
        except ConflictError as error:
            cause = f"both sides changed {listing(error.args[0])} in ways that cannot be joined"
            stop = "diverged", f"{cause}, so merge by hand in {self.policy.root}"
        except PartlyPulledError:
            # The files already written belong to a merge with this commit.
            raise
        except (GitError, OSError) as error:
            stop = "failed", str(error)
        if paths:
            self.repository.run("update-ref", *(("HEAD", before) if before else ("-d", "HEAD")))
            self.repository.run("reset", "--quiet", *_FROM_STDIN, stdin=nul_joined(paths))
            self.committed = had_committed
        raise _StopError(stop[0], f"{stop[1]}; {self._unchanged}")

    def _pending(self) -> list[str]:
        paths, self.held = pending(self.repository, self.policy)
        return paths

    def _identity(self) -> dict[str, str]:
        identity = self.policy.identity()
        if identity is None and not (
            self.repository.ask("config", "user.email") or os.environ.get("GIT_COMMITTER_EMAIL")
        ):
            identity = (self.agent or "memkit", "memkit@localhost")
        roles = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL")
        if not identity:
            return {}
        return dict(zip(roles, identity * 2, strict=True))

    def _commit(self) -> list[str]:
        """Commit only the paths that are ready, whatever else is staged."""
        paths = self._pending()
        if paths:
            self.repository.run(*_STAGE, stdin=nul_joined(paths))
            staged = {path for path, state in self.repository.status().items() if state[0] in "AMDT"}
            paths = [path for path in paths if path in staged]
        if paths:
            # Through an index of its own: `commit --only` fails where a file has become a folder.
            with tempfile.TemporaryDirectory() as scratch:
                env = {**self._identity(), "GIT_INDEX_FILE": os.path.join(scratch, "index")}
                self.repository.run("read-tree", self.repository.resolve("HEAD") or "--empty", env=env)
                self.repository.run(*_STAGE, stdin=nul_joined(paths), env=env)
                subject = self.policy.subject(len(paths), self.agent)
                self.repository.run("commit", "--quiet", f"--message={subject}", env=env)
            self.committed = True
        return paths

    def _unfit_outgoing(self) -> Iterable[tuple[str, str]]:
        """Yield what another tool has committed and memkit would have held back."""
        theirs = self._theirs()
        span = f"{theirs}..HEAD" if theirs else "HEAD"
        for commit, words in commit_texts(self.repository, span).items():
            if find_secrets(words):
                yield f"commit {commit[:7]}", "a secret-like message or author"
        outgoing = commits(self.repository, span, [])
        changes = [change for commit in outgoing for change in commit.changes]
        blobs = self.repository.blobs(change.new_blob for change in changes if change.new_blob)
        for change in changes:
            if change.new_blob is None and not self.policy.may_delete(change.path):
                yield change.path, "deleted, in a commit"
            elif change.new_blob or not change.old_blob:  # With neither it is a symlink, which has a name.
                reason = self.policy.why_held(change.path, blobs.get(change.new_blob or "", b""))
                if reason or not self.policy.shares(change.path):
                    yield change.path, f"{reason or 'outside the allowlist'}, in a commit"

    def _push(self, may_retry: bool) -> bool:
        """Push, and return False if the remote moved on meanwhile."""
        if self._distance()[1]:
            return True
        self._commit()
        if not self._distance()[0]:
            return True
        unfit = dict(self._unfit_outgoing())
        if unfit:
            self.held |= unfit
            raise _StopError(
                "held-back", "nothing was pushed; undo the local commits with `git reset`, then sync again"
            )
        try:
            self._over_network("push", "--set-upstream", self._remote, f"HEAD:refs/heads/{self._target()[0]}")
        except GitError as error:
            if may_retry and any(sign in str(error) for sign in _MOVED_ON):
                return False
            raise _StopError("ahead", f"the push failed: {error}") from None
        self.pushed = True
        return True

    def _standing(self, offline: bool) -> tuple[str, str]:
        uncommitted = self._pending()
        ahead, behind = self._distance() if self.repository.remote else (0, 0)
        if offline:
            last = "none"
            if self.repository.resolve("HEAD"):
                last = self.repository.ask("log", "-1", "--no-show-signature", "--format=%h %cs") or last
            self.notes += [f"remote: {self.repository.remote or 'none'}", f"last commit: {last}"]
            self.notes += filter(None, [unfinished(self.policy.root)])
        copies = self.policy.conflict_copies()
        if copies:
            self.notes.append(f"conflict copies: {listing(copies)}")
        since = " as of the last fetch" if offline else ""
        if ahead and behind:
            return "diverged", f"{ahead} ahead and {behind} behind{since}; run `memkit sync --merge`"
        if behind:
            return "behind", f"{count(behind, 'commit')} behind{since}; run `memkit sync`"
        if uncommitted:
            return "dirty", f"{count(len(uncommitted), 'file')} not committed; run `memkit sync`"
        if ahead:
            return "ahead", f"{count(ahead, 'commit')} not pushed{since}; run `memkit sync`"
        if self.held:
            return "held-back", "the rest is synced"
        return "synced" if self.repository.remote else "local-only", self._done or "up to date"
