"""`memkit.toml`."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memkit.errors import MemkitError
from memkit.formats import FORMATS
from memkit.formats.shared.finder import nearest
from memkit.git.locations import is_git_url
from memkit.model.finding import SEVERITIES
from memkit.model.record import CATEGORIES
from memkit.storage.files import read_small
from memkit.text.encoding import decode
from memkit.text.limits import UnreadableError, too_deep

FILE_NAME = "memkit.toml"
ROLES = ("agent", "coordinator")
INSTRUCTION_MODES = ("read", "publish", "off")
FAIL_LEVELS = (*SEVERITIES, "never")
STALE_DAYS = {"thread": 90, "debt": 180, "fact": 365}

# A type, a tuple of allowed words, `list` for a list of text, or a table.
_SOURCE = {
    "path": str,
    "url": str,
    "ref": str,
    "code": bool,
    "project": str,
    "format": tuple(FORMATS),
    "publish": bool,
    "private": list,
}
_SCHEMA: dict[str, Any] = {
    "role": ROLES,
    "agent": str,
    "private": list,
    "instructions": INSTRUCTION_MODES,
    "site": {"dir": str, "name": str, "url": str, "mkdocs": str, "notebooks": list, "generated": list},
    "sync": {"on_push": str},
    "check": {
        "select": list,
        "ignore": list,
        "fail_on": FAIL_LEVELS,
        "baseline": str,
        "against": str,
        "similarity": float,
        "promotion_events": int,
        "stale_days": dict.fromkeys(CATEGORIES, int),
    },
    "curate": {"archive_days": int},
}
_TYPE_NAMES = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list of text",
}


@dataclass(frozen=True)
class Source:
    path: Path | None = None
    url: str | None = field(default=None, repr=False)
    ref: str | None = None
    project: str | None = None
    format: str | None = None
    publish: bool = False
    private: tuple[str, ...] = ()
    code: bool = False
    """Of a remote, also fetch the code and its history."""
    written: Path | None = field(default=None, compare=False)
    """The path before its symlinks were followed."""

    @classmethod
    def named(cls, given: str | Path) -> "Source":
        """A path, or a git URL with an optional `#ref`."""
        if isinstance(given, str) and is_git_url(given):
            url, _, ref = given.partition("#")
            return cls(url=url, ref=ref or None)
        written = Path(os.path.abspath(os.path.expanduser(given)))
        return cls(path=Path(os.path.expanduser(given)).resolve(), written=written)


@dataclass(frozen=True)
class CheckSettings:
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: str = "error"
    baseline: Path | None = None
    against: str | None = None
    similarity: float = 0.8
    promotion_events: int = 3
    stale_days: dict[str, int] = field(default_factory=STALE_DAYS.copy)


@dataclass(frozen=True)
class SiteSettings:
    dir: Path | None = None
    name: str | None = None
    url: str | None = None
    mkdocs: Path | None = None
    notebooks: tuple[Path, ...] = ()
    generated: tuple[str, ...] = ()
    """Patterns for files in the docs folder that are published although git ignores them."""


@dataclass(frozen=True)
class Settings:
    path: Path | None = None
    sources: tuple[Source, ...] = ()
    private: tuple[str, ...] = ()
    instructions: str | None = None
    role: str = "agent"
    agent: str | None = None
    on_push: str | None = None
    archive_days: int = 30
    check: CheckSettings = field(default_factory=CheckSettings)
    site: SiteSettings = field(default_factory=SiteSettings)


def find_settings(here: Path) -> Settings:
    found = nearest(here, FILE_NAME)
    return read_settings(found[0]) if found else Settings()


def read_settings(path: Path, content: bytes | None = None) -> Settings:
    """`content` is given for a past version of the file."""
    import tomllib  # Many loads have no settings.

    try:
        data = tomllib.loads(decode(read_small(path) if content is None else content))
    except OSError as error:
        raise MemkitError(f"{path} cannot be read. {error.strerror}.") from None
    except RecursionError:
        raise MemkitError(f"{path}: {too_deep()}. Flatten them.") from None
    except (UnreadableError, tomllib.TOMLDecodeError) as error:
        hint = (
            " Write a Windows path in 'single quotes'." if "\\" in str(error) or "hex" in str(error) else ""
        )
        raise MemkitError(f"{path} is not valid TOML: {error}. Correct it there.{hint}") from None
    sources = data.pop("source", [])
    if not isinstance(sources, list):
        raise MemkitError(f"{path}: write each source as [[source]], with double brackets.")
    _validate(path, "", data, _SCHEMA)

    def place(text: str) -> Path:
        return (path.parent / os.path.expanduser(text)).resolve()

    def converted(table: dict[str, Any], *paths: str) -> dict[str, Any]:
        values = {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
        return values | {key: place(table[key]) for key in paths if key in table}

    for source in sources:
        _validate(path, "source.", source, _SOURCE)
        if ("path" in source) == ("url" in source):
            raise MemkitError(f"{path}: give each [[source]] either `path` or `url`.")
    check, site = (
        converted(data.get("check", {}), "baseline"),
        converted(data.get("site", {}), "dir", "mkdocs"),
    )
    if not 0.5 <= check.get("similarity", 1) <= 1:
        raise MemkitError(f"{path}: `check.similarity` must be between 0.5 and 1.")
    notebooks = tuple(map(place, site.get("notebooks", ())))
    return Settings(
        path=path,
        sources=tuple(Source(**converted(source, "path")) for source in sources),
        private=tuple(data.get("private", ())),
        instructions=data.get("instructions"),
        role=data.get("role", "agent"),
        agent=data.get("agent"),
        check=CheckSettings(**{**check, "stale_days": STALE_DAYS | check.get("stale_days", {})}),
        site=SiteSettings(**{**site, "notebooks": notebooks, "generated": tuple(site.get("generated", ()))}),
        **data.get("sync", {}),
        **data.get("curate", {}),
    )


def _validate(path: Path, prefix: str, table: Any, schema: dict[str, Any]) -> None:
    if not isinstance(table, dict):
        raise MemkitError(f"{path}: `{prefix[:-1]}` must be a table.")
    for key, value in table.items():
        expected = schema.get(key)
        if expected is None:
            known = ", ".join([*schema, *([] if prefix else ["source"])])
            raise MemkitError(f"{path}: unknown key `{prefix}{key}`. The keys here are: {known}.")
        if isinstance(expected, dict):
            _validate(path, f"{prefix}{key}.", value, expected)
        elif isinstance(expected, tuple):
            if value not in expected:
                raise MemkitError(f"{path}: `{prefix}{key}` must be one of: {', '.join(expected)}.")
        elif not _is_a(value, expected):
            raise MemkitError(f"{path}: `{prefix}{key}` must be {_TYPE_NAMES[expected]}.")


def _is_a(value: Any, expected: type) -> bool:
    if expected is list:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if expected in (int, float):
        return type(value) in (int, expected) and value >= 0
    return type(value) is expected
