"""`memkit.toml`."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec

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

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_Count = Annotated[int, msgspec.Meta(ge=0)]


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
        """Make a source of a path, or of a git URL with an optional `#ref`."""
        if isinstance(given, str) and is_git_url(given):
            url, _, ref = given.partition("#")
            return cls(url=url, ref=ref or None)
        written = Path(os.path.abspath(os.path.expanduser(given)))
        return cls(path=Path(os.path.expanduser(given)).resolve(), written=written)


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the file. Its fields are the keys that it may have."""


class CheckSettings(_Table, frozen=True):
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: str = "error"
    baseline: Path | None = None
    against: str | None = None
    similarity: Annotated[float, msgspec.Meta(ge=0.5, le=1)] = 0.8
    promotion_events: _Count = 3
    start_tokens: _Count = 10_000
    stale_days: dict[str, _Count] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        _choose("fail_on", self.fail_on, FAIL_LEVELS)
        for category in self.stale_days:
            _choose("stale_days", category, CATEGORIES)

    def stale_after(self, category: str) -> int | None:
        """Return the days after which a record of this category is stale, if it ever is."""
        return self.stale_days.get(category, STALE_DAYS.get(category))


class SiteSettings(_Table, frozen=True):
    dir: Path | None = None
    name: str | None = None
    url: str | None = None
    mkdocs: Path | None = None
    folder: Annotated[str, msgspec.Meta(pattern=r"^(?:\w[\w-]*)?$")] = ""
    """Where memkit's pages lie within a site that has pages of its own."""
    notebooks: tuple[Path, ...] = ()
    generated: tuple[str, ...] = ()
    """Patterns for files in the docs folder that are published although git ignores them."""


class SearchSettings(_Table, frozen=True):
    meaning: bool = False
    model: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+$")] = "Xenova/all-MiniLM-L6-v2"
    """A name on the Hugging Face Hub, or a folder. Once the file is read, a folder is absolute."""

    def uses_meaning(self, asked: bool | None) -> bool:
        return self.meaning if asked is None else asked


class _SourceTable(_Table, frozen=True):
    path: Path | None = None
    url: str | None = None
    ref: str | None = None
    code: bool = False
    project: str | None = None
    format: str | None = None
    publish: bool = False
    private: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.path is None) == (self.url is None):
            raise ValueError("Give each [[source]] either `path` or `url`")
        _choose("format", self.format, FORMATS)


class _SyncTable(_Table, frozen=True):
    on_push: str | None = None


class _CurateTable(_Table, frozen=True):
    archive_days: _Count = 30
    dismiss: tuple[str, ...] = ()


class _TopTable(_Table, frozen=True):
    role: str = "agent"
    agent: str | None = None
    private: tuple[str, ...] = ()
    instructions: str | None = None
    source: tuple[_SourceTable, ...] = ()
    site: SiteSettings = SiteSettings()
    search: SearchSettings = SearchSettings()
    sync: _SyncTable = _SyncTable()
    check: CheckSettings = msgspec.field(default_factory=CheckSettings)
    curate: _CurateTable = _CurateTable()

    def __post_init__(self) -> None:
        _choose("role", self.role, ROLES)
        _choose("instructions", self.instructions, INSTRUCTION_MODES)


_TABLES: dict[str, type[_Table]] = {
    "": _TopTable,
    "source": _SourceTable,
    "site": SiteSettings,
    "search": SearchSettings,
    "sync": _SyncTable,
    "check": CheckSettings,
    "curate": _CurateTable,
}
_UNKNOWN_KEY = "Object contains unknown field"
_TYPE_NAMES = {
    "str": "text in quotes",
    "array": "a list in brackets",
    "object": "a table",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}


def _choose(key: str, value: str | None, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices. Unlike msgspec's own refusal, this one lists them."""
    if value is not None and value not in choices:
        raise ValueError(f"`{key}` takes one of: {', '.join(choices)}")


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
    dismiss: tuple[str, ...] = ()
    """The ids of suggestions that the team has turned down."""
    check: CheckSettings = field(default_factory=CheckSettings)
    site: SiteSettings = field(default_factory=SiteSettings)
    search: SearchSettings = field(default_factory=SearchSettings)


def find_settings(here: Path) -> Settings:
    found = nearest(here, FILE_NAME)
    if found:
        return read_settings(found[0])
    return Settings()


def read_settings(path: Path, content: bytes | None = None) -> Settings:
    """Read a settings file. `content` is given for a past version of it."""

    def as_path(_: type, written: Any) -> Path:
        if not isinstance(written, str):
            raise TypeError("Expected a path in quotes")
        return (path.parent / os.path.expanduser(written)).resolve()

    data = _read_toml(path, content)
    if isinstance(data.get("source"), dict):
        raise MemkitError(f"{path}: write each source as [[source]], with double brackets.")
    try:
        top = msgspec.convert(data, _TopTable, dec_hook=as_path)
    except msgspec.ValidationError as error:
        raise MemkitError(f"{path}: {_in_plain_words(error)}.") from None
    return Settings(
        path=path,
        sources=tuple(Source(**msgspec.structs.asdict(source)) for source in top.source),
        private=top.private,
        instructions=top.instructions,
        role=top.role,
        agent=top.agent,
        on_push=top.sync.on_push,
        archive_days=top.curate.archive_days,
        dismiss=top.curate.dismiss,
        check=top.check,
        site=top.site,
        search=msgspec.structs.replace(top.search, model=_name_or_folder(top.search.model, path.parent)),
    )


def _name_or_folder(model: str, here: Path) -> str:
    """Leave a name such as `owner/model` as it is, unless there is such a folder. Make anything else a path."""
    folder = here / os.path.expanduser(model)
    if _HUB_NAME.fullmatch(model) and not folder.is_dir():
        return model
    return str(folder.resolve())


def _in_plain_words(error: msgspec.ValidationError) -> str:
    """Reword msgspec's refusal in the terms of a TOML file. For an unknown key, list those that there are."""
    cause, _, place = str(error).partition(" - at `$.")
    place = place.removesuffix("`").removesuffix("[...]")
    if cause.startswith(_UNKNOWN_KEY):
        keys = _TABLES[place.partition("[")[0]].__struct_fields__
        cause = f"there is no key{cause.removeprefix(_UNKNOWN_KEY)}. The keys are: {', '.join(keys)}"
    elif cause.startswith("Expected"):
        cause = cause.replace("Expected", "it must be").replace(", got", ", not").replace(" | null", "")
        for name, words in _TYPE_NAMES.items():
            cause = cause.replace(f"`{name}`", words)
    return f"in `{place}`, {cause}" if place else cause


def _read_toml(path: Path, content: bytes | None) -> dict[str, Any]:
    import tomllib  # Many loads have no settings.

    try:
        return tomllib.loads(decode(read_small(path) if content is None else content))
    except OSError as error:
        raise MemkitError(f"{path} cannot be read. {error.strerror}.") from None
    except RecursionError:
        raise MemkitError(f"{path}: {too_deep()}. Flatten them.") from None
    except (UnreadableError, tomllib.TOMLDecodeError) as error:
        fix = "Correct it there. A Windows path needs 'single quotes'."
        raise MemkitError(f"{path} is not valid TOML: {error}. {fix}") from None
