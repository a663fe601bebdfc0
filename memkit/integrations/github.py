"""The GitHub Actions workflow that checks memory and publishes its site."""

import json
import re
from importlib.resources import files
from pathlib import Path

from memkit.curate.scaffold import create_missing
from memkit.errors import RefusedError
from memkit.formats.oacp.layout import MARKER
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


def write_workflow(folder: Path, url: str | None, secret: str) -> list[Path]:
    if url is None or not re.fullmatch(r"(?:git\+)?(?:https?|ssh|file)://[\w.@:/~%+=-]+", url):
        raise ValueError(
            "memkit is not on PyPI, so the workflow needs its git URL: --memkit-url https://host/path/memkit.git"
        )
    if without_credentials(url) != url:
        raise ValueError(
            "The URL holds credentials, which would be committed. Leave them out; the workflow's secret is used."
        )
    if not re.fullmatch(r"(?!GITHUB_)[A-Z_][A-Z0-9_]*", secret):
        raise ValueError(f"{secret!r} is no name for a secret. Use capitals, digits and underscores.")
    if (folder / MARKER).exists():
        raise RefusedError(
            f"{folder} is a synced OACP home, whose allowlist keeps workflows out. Use a repository for the site."
        )
    package = f"memkit-reporter[notebook] @ git+{url.removeprefix('git+')}"
    return create_missing(folder, {folder / WORKFLOW: workflow_text(package, secret)})
