"""The GitHub Actions workflow that checks memory and publishes its site."""

import json
import re
from importlib.resources import files
from pathlib import Path

from memkit.curate.scaffold import create_missing
from memkit.errors import RefusedError, UsageError
from memkit.folders import StrPath, user_path
from memkit.syncing.stores import policy_kinds
from memkit.text.secrets import without_credentials

WORKFLOW = ".github/workflows/memory.yml"
PAGES_WARNING = (
    "GitHub Pages may be public even for a private repository. Check Settings > Pages before the first run, "
    "and set its source to GitHub Actions."
)


def workflow_text(
    package: str, secret: str, build: str = "memkit build -o public", check: str = "memkit check"
) -> str:
    text = files("memkit").joinpath("templates/github.yml").read_text("utf-8")
    for name, value in {
        "PACKAGE": json.dumps(package),
        "SECRET": secret,
        "BUILD": build,
        "CHECK": check,
        "SUMMARY": check.removesuffix(" --fail-on never"),
    }.items():
        text = text.replace(f"@{name}@", value)
    return text


def write_workflow(url: str | None, folder: StrPath = ".", *, secret: str = "MEMKIT_TOKEN") -> list[Path]:
    """Write a GitHub workflow that checks and publishes memory. Returns the file if it is new.

    Args:
        url: The git URL to install memkit from.
        folder: The repository's root.
        secret: The name of the secret that reads private sources.

    >>> memkit.write_workflow("https://git.example/team/memkit.git")
    """
    folder = user_path(folder).resolve()
    if url is None or not re.fullmatch(r"(?:git\+)?(?:https?|ssh|file)://[\w.@:/~%+=-]+", url):
        raise UsageError(
            "memkit is not on PyPI, so the workflow needs its git URL: --memkit-url https://host/path/memkit.git"
        )
    if without_credentials(url) != url:
        raise UsageError(
            "The URL holds credentials, which would be committed. Leave them out; the workflow's secret is used."
        )
    if not re.fullmatch(r"(?!GITHUB_)[A-Z_][A-Z0-9_]*", secret):
        raise UsageError(f"{secret!r} is no name for a secret. Use capitals, digits and underscores.")
    if any(kind(folder).enabled() and not kind(folder).shares(WORKFLOW) for kind in policy_kinds()):
        raise RefusedError(
            f"{folder} is a synced memory folder, whose allowlist keeps workflows out. Use a repository for the site."
        )
    package = f"memkit-reporter[notebook] @ git+{url.removeprefix('git+')}"
    return create_missing(folder, {folder / WORKFLOW: workflow_text(package, secret)})
