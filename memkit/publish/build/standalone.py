"""Run MkDocs for `memkit build`, with the user's own mkdocs.yml if there is one."""

import logging
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mkdocs.commands.build import build
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import MkDocsException
from mkdocs.plugins import get_plugins
from mkdocs.utils.yaml import get_yaml_loader, yaml_load

from memkit.errors import MemkitError
from memkit.publish.build.material import MaterialPlugin
from memkit.publish.build.output import Output
from memkit.publish.build.shell import Frames
from memkit.publish.build.site import Site
from memkit.publish.model.publication import Outlet, Publication
from memkit.sources.loading import Progress
from memkit.sources.settings import SiteSettings
from memkit.storage.files import walk

_THEME = {
    "name": "material",
    "icon": {"logo": "material/brain"},
    "palette": [
        {
            "media": f"(prefers-color-scheme: {mode})",
            "scheme": scheme,
            "toggle": {"icon": f"material/{icon}", "name": f"Switch to {other} mode"},
        }
        for mode, scheme, icon, other in (
            ("light", "default", "weather-night", "dark"),
            ("dark", "slate", "weather-sunny", "light"),
        )
    ],
}

_PLUGIN_NAME = re.compile(r"[a-z][\w/-]*")
# Of the settings that are read before MkDocs validates them.
_SHAPES = {
    "theme": (str | dict, "a name, or `key: value` settings"),
    "plugins": (list | dict, "a list"),
    "docs_dir": (str, "the name of a folder"),
    "watch": (list, "a list"),
}


class ForeignSettingsError(MemkitError):
    """A mkdocs.yml that nobody named is for a build that cannot be run here."""


class _Given(MaterialPlugin):  # type: ignore[no-untyped-call]
    def __init__(self, outlet: Outlet, publication: Publication) -> None:
        self._given = outlet, publication, publication.view.settings.site.notebooks

    def finish(self, frames: Frames) -> None:
        self.frames = frames

    def prepare(self, config: MkDocsConfig) -> tuple[Outlet, Publication, Sequence[Path]]:
        return self._given


@contextmanager
def _explained(file: Path | None) -> Iterator[None]:
    """Turn what MkDocs raises into an error that names the settings file.

    MkDocs checks only some of a team's settings. The rest, like its hooks and templates, may raise anything.
    """
    try:
        yield
    except MkDocsException as error:
        raise MemkitError(f"MkDocs could not build the site: {error}") from None
    except Exception as error:
        is_of_the_disk = isinstance(error, OSError) and error.errno is not None
        if file is None or is_of_the_disk or isinstance(error, MemkitError):
            raise
        reason = f"{type(error).__name__}: {error}"
        raise MemkitError(f"MkDocs could not build the site with {file}: {reason}") from error


def _own_settings(path: Path | None, named: bool, config: MkDocsConfig) -> tuple[Path | None, dict[str, Any]]:
    """Read the team's own settings.

    A mkdocs.yml that is merely nearby counts unless it is for another theme, or for memkit's demo.
    `config` is what its `!relative` paths will be read from, during a build.
    """
    if path is None:
        return None, {}
    if path.exists() and not path.is_file():
        raise MemkitError(f"{path} is not a regular file. Name another with --mkdocs.")
    try:
        with path.open(encoding="utf-8-sig") as stream:  # INHERIT is relative to the stream's name.
            values: object = yaml_load(stream, get_yaml_loader(config=config))
    except (OSError, UnicodeError) as error:
        raise MemkitError(f"{path} cannot be read: {error}. Name another with --mkdocs.") from None
    if not isinstance(values, dict):
        raise MemkitError(f"{path} holds no `key: value` settings. Name another with --mkdocs.")
    for key, (kinds, wanted) in _SHAPES.items():
        if not isinstance(values.get(key), kinds | None):
            raise MemkitError(f"{path}: `{key}` is not valid: it must be {wanted}.")
    plugins = _plugins_by_name(values.get("plugins") or [])
    theme = values.get("theme") or {}
    if isinstance(theme, str):
        theme = {"name": theme}
    ours = plugins.pop("memkit", None)
    is_demo = isinstance(ours, dict) and ours.get("demo")
    if not named and (is_demo or theme.get("name", "material") != "material"):
        return None, {}
    missing = [
        name
        for name in plugins
        if _PLUGIN_NAME.fullmatch(name) and not {name, f"material/{name}"} & get_plugins().keys()
    ]
    if missing and not named:
        raise ForeignSettingsError(f"{path} needs the plugin {missing[0]!r}, which is not installed")
    return path.resolve(), {
        **values,
        "theme": theme,
        "plugins": [{name: options or {}} for name, options in plugins.items()],
    }


def own_files(file: Path | None, named: bool) -> list[str]:
    """Return the settings, the pages and templates that MkDocs would read, and what the settings say to watch."""
    found = [str(file)] if file else []
    with suppress(MemkitError), _explained(file):  # The build says what is wrong with the settings.
        path, own = _own_settings(file, named, MkDocsConfig())
        if path:
            places = own.get("docs_dir") or "docs", own["theme"].get("custom_dir"), *(own.get("watch") or ())
            for place in filter(None, places):
                found += _files_at(path.parent / place)
    return found


def _files_at(place: Path) -> Iterator[str]:
    """Yield the files at or below a place. Like MkDocs, this passes over dotted names."""
    if place.is_file():
        yield str(place)
    below = walk(place, lambda name: name[0] == ".", follows_links=True)
    yield from sorted(str(path) for path in below if path.name[0] != "." and not path.is_dir())


def run_mkdocs(
    outlet: Outlet,
    publication: Publication,
    site: SiteSettings,
    output: Output,
    file: Path | None,
    named: bool,
    progress: Progress,
) -> tuple[Site, Frames]:
    config = MkDocsConfig()
    try:
        with _explained(file):
            path, own = _own_settings(file, named, config)
    except ForeignSettingsError as error:
        logging.getLogger("memkit").warning("%s, so the site has only the memory's pages.", error)
        path, own = None, {}
    with tempfile.TemporaryDirectory() as empty, _explained(path):
        has_pages = path is not None and ("docs_dir" in own or (path.parent / "docs").is_dir())
        config.config_file_path = str(path or Path(empty, "mkdocs.yml"))
        Path(empty, "docs").mkdir()
        defaults: dict[str, Any] = {
            "site_name": site.name or "Agent memory",
            "site_url": site.url,
            "use_directory_urls": False,
            "plugins": [],
        }
        fixed = {"site_dir": str(output.folder), "theme": _THEME | own.get("theme", {})}
        config.load_dict(
            defaults | own | fixed | ({} if has_pages else {"docs_dir": str(Path(empty, "docs"))})
        )
        errors = config.validate()[0]
        if errors:
            raise MemkitError(f"{path}: `{errors[0][0]}` is not valid: {errors[0][1]}")
        plugin = _Given(outlet, publication)
        plugin.output = output
        plugin.progress = progress
        config.plugins["memkit"] = plugin
        config.plugins.on_startup(command="build", dirty=False)
        try:
            build(config)
        finally:
            config.plugins.on_shutdown()
    return plugin.site, plugin.frames


def _plugins_by_name(listed: dict[str, Any] | list[Any]) -> dict[str, Any]:
    """Return each plugin's options. MkDocs takes a mapping, or a list of names and mappings."""
    if isinstance(listed, dict):
        return listed
    plugins: dict[str, Any] = {}
    for plugin in listed:
        plugins |= plugin if isinstance(plugin, dict) else {str(plugin): {}}
    return plugins
