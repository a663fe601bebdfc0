"""`Check`, and the checks that readers, sources, the gate or several formats must name.

Any other check is written beside its test, with a decorator from `checker.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from memkit.git.command import GitError, NotFetchedError
from memkit.model.finding import Finding
from memkit.model.record import Record
from memkit.model.store import Store

if TYPE_CHECKING:
    from memkit.model.contents import File

Severity = Literal["error", "warning", "note"]
Scope = Literal["file", "store", "memory"]
Findings = Iterable[Finding]
USE_A_FULL_CLONE = "Use a clone made without `--filter`."


@dataclass(frozen=True, eq=False)
class Check:
    name: str
    severity: Severity
    scope: Scope
    description: str
    example: str
    fix: str
    varies: str = ""
    """Where its findings have another severity."""
    test: Callable[[Any], Findings] | None = None
    """None for those below: reading reports them, or tests are added with `adds_to`."""

    def at(self, place: Record | File | Store | None, message: str, **fields: Any) -> Finding:
        """Return a finding. `fields` are those of `Finding`, and override what the check and the place give."""
        given: dict[str, Any] = {"store": "", "path": None, "line": None}
        if isinstance(place, Record):
            given.update(store=place.store, path=place.path, line=place.line, uid=place.uid)
        elif isinstance(place, Store):
            given.update(store=place.name)
        elif place:
            record = place.record_at(fields.get("line"))
            given.update(store=place.store.name, path=place.path, uid=record and record.uid)
        given.update(severity=self.severity, message=message, fix=self.fix)
        return Finding(self.name, **(given | fields))


unreadable = Check(
    "unreadable",
    "error",
    scope="file",
    description="A file or a line cannot be read.",
    example="a torn JSON line, or a file past a size limit",
    fix="Correct the file.",
)
invalid_record = Check(
    "invalid-record",
    "warning",
    scope="file",
    description="A record breaks its format's rules.",
    example="an event with no text; a fact that Overdeck ignores; `updated: 2026-02-30`",
    fix="Correct the file.",
    varies="error if its tool cannot use it; note for YAML that strict readers reject",
)
unclear_privacy = Check(
    "unclear-privacy",
    "warning",
    scope="file",
    description="Something nearly marks a record as private, so it is kept private.",
    example="`private: ture`; `type: user` below a title; `user_health.md` with no type",
    fix="Write `private: true`, or `private: false` to publish it, between two lines of `---` at the very top.",
)
unmatched_pattern = Check(
    "unmatched-pattern",
    "warning",
    scope="memory",
    description="A `private` pattern in memkit.toml matches no file, so it hides nothing.",
    example='`private = ["peple/*"]`',
    fix="Correct the pattern, or remove it.",
)
home_path = Check(
    "home-path",
    "note",
    scope="file",
    description="Shared memory names a person's home folder.",
    example="`/Users/bo/logs` in a shared record",
    fix="Use `~` or a path relative to the repository.",
    varies="error in Overdeck",
)
broken_link = Check(
    "broken-link",
    "warning",
    scope="store",
    description="A link or reference inside a store leads nowhere.",
    example="`[Billing](gone.md)`",
    fix="Correct the link, or restore the file.",
    varies="error in an index; note for a wikilink",
)
missing_source = Check(
    "missing-source",
    "warning",
    scope="memory",
    description="A cited file, folder, heading or line is not in the repository.",
    example="a note cites `src/old.py`, which a commit removed; or `rates.py:301`, in a file of 40 lines",
    fix="Check that the record still holds, then correct the path or retire it.",
)
missing_name = Check(
    "missing-name",
    "warning",
    scope="memory",
    description="A cited identifier is no longer in the code, or a script, workspace or target is not declared.",
    example="a note says to call `load_rates()`, which a commit removed; or to run `make verify`",
    fix="Check that the passage still holds, then correct the name or retire it.",
    varies="note where the history is incomplete",
)
wrong_version = Check(
    "wrong-version",
    "warning",
    scope="memory",
    description="A named version is not the one in a manifest, a lock file or a toolchain file.",
    example="`We use TypeScript 5.9`, where `package.json` has 6.0.3",
    fix="Correct the version, or leave it out, since the manifest has it.",
)
CODE_CHECKS = (missing_source.name, missing_name.name, wrong_version.name)
"""Those that compare memory with the code."""
false_claim = Check(
    "false-claim",
    "warning",
    scope="memory",
    description="An audit found a passage false, and its evidence still holds.",
    example="`Passwords are hashed with argon2`, in a repository that uses bcrypt",
    fix="Correct the passage. Where the judge gave a correction, `memkit curate` drafts it.",
)
recheck = Check(
    "recheck",
    "note",
    scope="memory",
    description="The code that a claim was checked against has changed, so its verdict may no longer be right.",
    example="a commit changed the line `MAX_RETRIES = 3`, which showed that a note was right",
    fix="Read the passages against the change, or let `memkit audit` ask a judge.",
)
UNTRUE_CHECKS = (*CODE_CHECKS, false_claim.name, "contradiction")
"""Those that find memory to be wrong, and not just out of order."""
orphan = Check(
    "orphan",
    "error",
    scope="store",
    description="No chain of links or mentions leads from the index to a topic file.",
    example="`billing.md`, which `MEMORY.md` never names",
    fix="Link it from the part of MEMORY.md that loads. `memkit curate` drafts the line if there is room.",
)
stranded_memory = Check(
    "stranded-memory",
    "warning",
    scope="store",
    description="Claude Code gives a store to no agent, since its project's folder or its subagent is gone.",
    example="auto memory of `~/code/shop`, after that folder was renamed",
    fix="Move the notes to where an agent gets them, or remove them.",
    varies="note where nothing shows what became of the project or the subagent",
)
over_budget = Check(
    "over-budget",
    "warning",
    scope="store",
    description="Records that agents are never shown, because they lie past a limit.",
    example="line 201 of `MEMORY.md`, with the records that are lost",
    fix="`memkit curate` moves logs and finished work. After `memkit audit` it also moves what is only detail.",
    varies="error in an index; note for a limit that is only advice",
)
duplicate_id = Check(
    "duplicate-id",
    "error",
    scope="store",
    description="Two records have one id.",
    example="two lines of OSTwin's ledger, or two records of the PRD plugin, with one `id`",
    fix="Give the later line a new id.",
)
store_ignored = Check(
    "store-ignored",
    "warning",
    scope="store",
    description="Git ignores a store that should travel with its repository.",
    example="`.overdeck/` or `.prd_plugin/` in `.gitignore`",
    fix="Take the store out of .gitignore.",
)
store_name = Check(
    "store-name",
    "note",
    scope="memory",
    description="Two stores have one name, or two projects one store.",
    example="two folders called `shop`",
    fix="Give one of them a [[source]] with its own `project` in memkit.toml.",
)
undated = Check(
    "undated",
    "note",
    scope="store",
    description="Git could not supply dates, as in a shallow clone.",
    example="a clone made with `--depth 1`",
    fix="Only committed memory has a past; a shallow clone needs `git fetch --unshallow`.",
)
unreachable = Check(
    "unreachable",
    "warning",
    scope="memory",
    description="A source was left out under `--allow-missing`.",
    example="a remote that cannot be cloned",
    fix="Check the source in memkit.toml.",
)
git_failed = Check(
    "git-failed",
    "error",
    scope="store",
    description="Git failed, so findings may be missing. It is reported whichever checks were chosen.",
    example="a repository with a damaged object",
    fix="Do what git says, or run `git fsck` there.",
    varies="note where a partial clone lacks the past",
)
unfinished_apply = Check(
    "unfinished-apply",
    "warning",
    scope="store",
    description="An apply was interrupted, and the next write will settle it.",
    example="an apply that was killed",
    fix="Run `memkit curate`; any write settles it.",
)


def git_failure(store: Store, what: str, error: GitError) -> Finding:
    """Return the finding that stands for whatever could not be worked out. Git's message may name any file."""
    if isinstance(error, NotFetchedError):
        message = f"{what}, because this clone was made with `--filter` and lacks some of its past"
        return git_failed.at(store, message, severity="note", fix=USE_A_FULL_CLONE, subject="partial")
    return git_failed.at(store, f"{what}, because git failed: {error}", subject="git", private=True)
