"""Questions to a remote."""

import os
import re
from pathlib import Path

from memkit.git.command import NETWORK_SECONDS, GitError, operand, run
from memkit.secrets.finder import without_credentials


def with_credentials(url: str) -> dict[str, str]:
    """Return an environment in which the URL without its credentials still uses them, so none is stored."""
    clean = without_credentials(url)
    if clean == url:
        return {}
    n = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(n + 1),
        f"GIT_CONFIG_KEY_{n}": f"url.{url}.insteadOf",
        f"GIT_CONFIG_VALUE_{n}": clean,
    }


class Remote:
    """What one request tells of a remote."""

    def __init__(self, folder: Path, url: str) -> None:
        clean = without_credentials(operand(url, "git URL"))
        arguments = ("ls-remote", "--symref", "--", clean, "HEAD", "refs/heads/*")
        self._listing = os.fsdecode(
            run(folder, *arguments, timeout=NETWORK_SECONDS, env=with_credentials(url))
        )

    def default_branch(self) -> str | None:
        """Return the branch to use, also where its HEAD names one that does not exist. None if it has none."""
        branches: list[str] = re.findall(r"^\w+\trefs/heads/(.+)$", self._listing, re.MULTILINE)
        named = re.findall(r"^ref: refs/heads/(.+)\tHEAD$", self._listing, re.MULTILINE)
        for branch in (*named, "main"):
            if branch in branches:
                return operand(branch, "branch name")
        if len(branches) == 1:
            return operand(branches[0], "branch name")
        if branches:
            raise GitError(f"its HEAD names no branch, and it has several: {', '.join(branches)}")
        return None

    @property
    def object_format(self) -> str:
        """The hash that it names its objects by. A repository can fetch only from its like."""
        if re.search(r"(?m)^[0-9a-f]{64}\t", self._listing):
            return "sha256"
        return "sha1"
