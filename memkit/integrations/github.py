"""The GitHub Actions workflow that checks memory and publishes its site."""

import json
import logging
import re
from importlib.metadata import PackageNotFoundError, distribution
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from memkit.curate.scaffold import create_missing
from memkit.errors import RefusedError, UsageError
from memkit.git.repository import Repository
from memkit.secrets.finder import without_credentials
from memkit.sources.settings import find_settings
from memkit.storage.folders import StrPath, user_path
from memkit.syncing.stores import policy_kinds

WORKFLOW = ".github/workflows/memory.yml"
CLEANUP_WORKFLOW = ".github/workflows/memory-cleanup.yml"
CLEANUP_ADVICE = (
    "For the weekly cleanup, let GitHub Actions create pull requests, under Settings > Actions > General."
)
PAGES_WARNING = (
    "GitHub Pages may be public even for a private repository, and then the workflow refuses to deploy. "
    "Under Settings > Pages, set the source to GitHub Actions. In a public repository, GitHub stops the "
    "schedule after 60 days without activity; `gh workflow enable memory.yml` starts it again."
)


def workflow_text(
    package: str, secret: str, build: str = 'memkit build -o "$RUNNER_TEMP/site"', check: str = "memkit check"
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


def _own_commit() -> str | None:
    """Return this memkit's commit, as pip noted it, or else that of the clone which it is or was installed from."""
    try:
        origin = json.loads(distribution("memkit-reporter").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        origin = {}
    commit = origin.get("vcs_info", {}).get("commit_id")
    if commit:
        return str(commit)
    if "dir_info" in origin:
        clone = Path(url2pathname(urlsplit(origin["url"]).path))
    else:
        clone = Path(__file__).parents[2]
    if not (clone / ".git").exists():
        return None
    return Repository(clone).resolve("HEAD")


def _pinned(url: str) -> str:
    """Add this memkit's commit to a URL.

    An upgrade may find more, and should not fail a gate on a day when nobody chose it.
    """
    if "@" in urlsplit(url).path:
        return url
    commit = _own_commit()
    if commit:
        return f"{url}@{commit}"
    logging.getLogger("memkit").warning(
        "This memkit does not know its commit, so the workflow installs the latest. Add @TAG to the URL to pin it."
    )
    return url


def write_workflow(
    url: str | None, folder: StrPath = ".", *, secret: str = "MEMKIT_TOKEN", cleanup: bool = False
) -> list[Path]:
    """Write a GitHub workflow that checks and publishes memory. Returns the files that are new.

    Args:
        url: The git URL to install memkit from. Unless it ends in `@REF`, this memkit's commit is added.
        folder: The repository's root.
        secret: The name of the secret that reads private sources.
        cleanup: Also write one that keeps a pull request with the sure steps of a cleanup, each week.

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
    source = f"git+{_pinned(url.removeprefix('git+'))}"
    extras = "notebook,meaning" if find_settings(folder).search.meaning else "notebook"
    texts = {folder / WORKFLOW: workflow_text(f"memkit-reporter[{extras}] @ {source}", secret)}
    if cleanup:
        template = files("memkit").joinpath("templates/github-cleanup.yml").read_text("utf-8")
        texts[folder / CLEANUP_WORKFLOW] = template.replace(
            "@PACKAGE@", json.dumps(f"memkit-reporter @ {source}")
        )
    return create_missing(folder, texts)
