"""Git operations that stop halfway and wait for a person."""

import shlex
from pathlib import Path

from memkit.errors import RefusedError
from memkit.git.locations import git_folder
from memkit.git.repository import Repository

# What git leaves in its folder, the operation, and the command that ends it. A rebase may leave several.
_SIGNS = (
    ("rebase-apply/applying", "`git am`", "am --continue"),
    ("rebase-apply", "a rebase", "rebase --continue"),
    ("rebase-merge", "a rebase", "rebase --continue"),
    ("MERGE_HEAD", "a merge", "commit"),
    ("CHERRY_PICK_HEAD", "a cherry-pick", "cherry-pick --continue"),
    ("REVERT_HEAD", "a revert", "revert --continue"),
    ("sequencer", "a series of cherry-picks or reverts", "status"),
    ("SQUASH_MSG", "a squash merge", "commit"),
    ("BISECT_LOG", "a bisect", "bisect reset"),
)


def unfinished(root: Path) -> str | None:
    """Return what is under way in the repository at `root`, and how to end it."""
    if not (root / ".git").exists():
        return None
    folder = git_folder(root)
    git = f"git -C {shlex.quote(str(root))}"
    repository = Repository(root)
    # A reftable keeps `CHERRY_PICK_HEAD` and its like as refs, and not as files.
    has_reftable = (folder / "reftable").is_dir()
    for sign, operation, command in _SIGNS:
        if (folder / sign).exists() or (has_reftable and sign.endswith("_HEAD") and repository.resolve(sign)):
            return f"{operation} is under way in {root}; finish it (`{git} {command}`) or abort it"
    # A conflict from `git stash pop` shows only in the index.
    if repository.ask("ls-files", "--unmerged"):
        return (
            f"files in {root} have unresolved conflicts; settle those that `{git} status` lists, and add them"
        )
    return None


def refuse_unfinished(root: Path) -> None:
    """Refuse to go on while a git operation is under way.

    memkit merges beside the repository, so whatever is under way there is someone else's.
    """
    reason = unfinished(root)
    if reason:
        raise RefusedError(f"Nothing was changed, because {reason}.")
