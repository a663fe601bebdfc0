"""The versions that a repository declares, in manifests, lock files and toolchain files."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from memkit.git.codebase import Codebase
from memkit.markdown.document import line_at
from memkit.storage.cache import recall
from memkit.text.encoding import decode

_REQUIREMENT = re.compile(r"(?m)^[ \t]*([A-Za-z][\w.-]*)(?:\[[^]\n]*\])? *\(?([=~<>!][^;#\n\\)]*)")
_SAME_TOOL = {"nodejs": "node", "golang": "go"}
_Pairs = Iterable[tuple[str, Any]]


class Declared(NamedTuple):
    name: str
    versions: str
    """A version or a range, as it is written."""
    path: str
    line: int
    is_locked: bool = False
    """A lock file gives it, so it may be only a dependency's dependency."""


def declared_versions(code: Codebase) -> list[Declared]:
    """List them, outermost first. A file that cannot be read declares nothing."""
    paths = [path for path in code.files if _reader(path) and "node_modules/" not in path]
    paths.sort(key=lambda path: path.count("/"))

    def read_all() -> list[Declared]:
        files = code.read(paths)
        return [declared for path in paths if path in files for declared in _declared_in(path, files[path])]

    if code.lacks(paths):
        return []
    return recall("declared versions", (code.state_of(paths),), list[Declared], read_all)


def _declared_in(path: str, data: bytes) -> list[Declared]:
    reader = _reader(path)
    assert reader is not None
    is_locked = "lock" in posixpath.basename(path).lower()
    with suppress(ValueError, TypeError, AttributeError, KeyError, RecursionError, yaml.YAMLError):
        text = decode(data)
        return [
            Declared(
                _SAME_TOOL.get(name, name),
                versions,
                path,
                _line_of(text, name, versions, is_locked),
                is_locked,
            )
            for name, given in reader(text)
            if re.match(r"[\^~<>=v* ]*[\d*]", versions := _versions(given))
        ]
    return []


def _versions(given: Any) -> str:
    """Return the versions of a text, a number, or a table that has them under `version`."""
    if isinstance(given, Mapping):
        given = given.get("version", "")
    return str(given).strip()


def _line_of(text: str, name: str, versions: str, is_locked: bool) -> int:
    """Find the line that has both, or else the versions. A lock file is too long to search, and nobody edits it."""
    if is_locked:
        return 0
    start = first = text.find(versions)
    while start >= 0 and name not in text[text.rfind("\n", 0, start) + 1 : start]:
        start = text.find(versions, start + 1)
    return line_at(text, max(start if start >= 0 else first, 0))


def _tables(data: Mapping[str, Any], *names: str) -> _Pairs:
    return (pair for name in names for pair in data.get(name, {}).items())


def _package_json(text: str) -> Iterator[tuple[str, Any]]:
    data = json.loads(text)
    yield from _tables(data, "dependencies", "devDependencies", "peerDependencies", "engines", "volta")
    manager, _, version = data.get("packageManager", "").partition("@")
    yield manager, version.partition("+")[0]


def _pnpm_workspace(text: str) -> _Pairs:
    data = yaml.load(text, yaml.BaseLoader)
    return [*_tables(data, "catalog"), *_tables(data.get("catalogs", {}), *data.get("catalogs", {}))]


def _npm_lock(text: str) -> _Pairs:
    return (
        (path.rpartition("node_modules/")[2], entry) for path, entry in json.loads(text)["packages"].items()
    )


def _pnpm_lock(text: str) -> _Pairs:
    return re.findall(r"(?m)^  '?/?(@?[^@\s']+)@(\d[\w.-]*)", text)


def _yarn_lock(text: str) -> _Pairs:
    return re.findall(r'(?m)^"?(@?[^@\s"]+)@.*\n  version:? "?(\d[\w.-]*)', text)


def _toml_lock(text: str) -> _Pairs:
    return re.findall(r'(?m)^name = "(.+)"\nversion = "(.+)"', text)


def _pyproject(text: str) -> Iterator[tuple[str, Any]]:
    data = tomllib.loads(text)
    project = data.get("project", {})
    groups = [*_tables(project, "optional-dependencies"), *_tables(data, "dependency-groups")]
    for requirements in (project.get("dependencies", ()), *(group for _, group in groups)):
        yield from _REQUIREMENT.findall("\n".join(map(str, requirements)))
    yield "python", project.get("requires-python", "")
    poetry = data.get("tool", {}).get("poetry", {})
    for group in (poetry, *poetry.get("group", {}).values()):
        yield from _tables(group, "dependencies", "dev-dependencies")


def _go_mod(text: str) -> Iterator[tuple[str, Any]]:
    yield from (("go", version) for version in re.findall(r"(?m)^(?:go |toolchain go)(\d\S*)", text))
    yield from re.findall(r"(?m)^(?:require |[ \t]+)(\S+) (v\d\S*)[ \t]*$", text)


def _cargo(text: str) -> Iterator[tuple[str, Any]]:
    data = tomllib.loads(text)
    for top in (data, data.get("workspace", {})):
        yield "rust", top.get("package", {}).get("rust-version", "")
        for name, given in _tables(top, "dependencies", "dev-dependencies", "build-dependencies"):
            # Cargo reads a bare version as a caret range.
            yield name, re.sub(r"^(?=\d)", "^", _versions(given))


def _only(name: str) -> Callable[[str], _Pairs]:
    """Return the reader of a file that holds only a tool's version."""
    return lambda text: [
        (name, version) for version in re.findall(r'(?m)^(?:channel *= *")?(v?\d[\d.]*)', text)
    ]


_READERS: dict[str, Callable[[str], _Pairs]] = {
    "package.json": _package_json,
    "pnpm-workspace.yaml": _pnpm_workspace,
    "package-lock.json": _npm_lock,
    "pnpm-lock.yaml": _pnpm_lock,
    "yarn.lock": _yarn_lock,
    "pyproject.toml": _pyproject,
    "go.mod": _go_mod,
    "Cargo.toml": _cargo,
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "Cargo.lock"), _toml_lock),
    **dict.fromkeys((".nvmrc", ".node-version"), _only("node")),
    **dict.fromkeys(("rust-toolchain", "rust-toolchain.toml"), _only("rust")),
    **{f".{name}-version": _only(name) for name in ("python", "go", "ruby", "java")},
    ".tool-versions": lambda text: re.findall(r"(?m)^([\w-]+) +(\d\S*)", text),
    **dict.fromkeys(("mise.toml", ".mise.toml"), lambda text: _tables(tomllib.loads(text), "tools")),
}


def _reader(path: str) -> Callable[[str], _Pairs] | None:
    name = path.rpartition("/")[2]
    if name.startswith("requirements") and name.endswith(".txt"):
        return _REQUIREMENT.findall
    return _READERS.get(name)
