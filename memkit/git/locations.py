"""Where a repository is, on disk and on the web. None of this starts a process."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from memkit.storage.files import read_regular


def work_tree(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def is_repository(folder: Path) -> bool:
    """Tell whether git has anything to say of this folder.

    A `.git` with nothing of git's only marks a project's top.
    """
    path = folder / ".git"
    if os.path.isdir(path) and os.access(path, os.R_OK):
        return not {"HEAD", "config", "index", "objects"}.isdisjoint(os.listdir(path))
    return os.path.exists(path)


def git_folder(root: Path) -> Path:
    """Return `.git`, or where a linked worktree's `.git` file points."""
    path = root / ".git"
    if path.is_file():
        return (root / path.read_text(errors="replace").removeprefix("gitdir:").strip()).resolve()
    return path


def common_folder(root: Path) -> Path:
    """Return the git folder that a work tree shares with all others of its repository."""
    return _common_folder(git_folder(root))


def _common_folder(own: Path) -> Path:
    """Return the git folder that all worktrees share."""
    if own.parent.name != "worktrees":
        return own
    return own.parent.parent


def head_files(root: Path) -> list[Path]:
    """List the files of which one changes whenever HEAD comes to name another commit. Some may not exist."""
    try:
        own = git_folder(root)
        head = read_regular(own / "HEAD")
    except OSError:
        return []
    common = _common_folder(own)
    files = [own / "HEAD", common / "reftable/tables.list", own / "reftable/tables.list"]
    if head.startswith(b"ref:"):
        branch = common / os.fsdecode(head.removeprefix(b"ref:").strip())
        files.append(branch if os.path.exists(branch) else common / "packed-refs")
    return files


def primary_checkout(root: Path) -> Path:
    own = git_folder(root)
    common = _common_folder(own)
    if common == own:
        return root
    if common.name in (".git", ".bare"):
        return common.parent
    return common


def is_git_url(text: str) -> bool:
    return re.match(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:", text) is not None


def web_url(remote: str | None) -> str | None:
    """Return the repository's page on its forge."""
    found = re.fullmatch(
        r"(?:https?://([\w.-]+(?::\d+)?)/|(?:ssh|git)://(?:[\w.-]+@)?([\w.-]+)(?::\d+)?/|[\w.-]+@([\w.-]+):)"
        r"([\w./~%-]+?)(?:\.git)?/?",
        remote or "",
    )
    if not found:
        return None
    return f"https://{found[1] or found[2] or found[3]}/{found[4]}"


def commit_url(site: str, commit: str) -> str:
    """Return the address of a commit on a repository's forge."""
    host = site.split("/")[2]
    if "bitbucket" in host:
        return f"{site}/commits/{commit}"
    if "gitlab" in host:
        return f"{site}/-/commit/{commit}"
    return f"{site}/commit/{commit}"


def file_url(site: str, commit: str, path: str, line: int) -> str:
    host = site.split("/")[2]
    if "bitbucket" in host:
        return f"{site}/src/{commit}/{quote(path)}#lines-{line}"
    is_gitea = re.search("codeberg|gitea|forgejo", host)
    verb = "-/blob"
    if "gitlab" not in host:
        verb = "src/commit" if is_gitea else "blob"
    return f"{site}/{verb}/{commit}/{quote(path)}" + (f"?plain=1#L{line}" if line > 1 else "")
