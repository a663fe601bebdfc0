"""`plugins: [memkit]` in mkdocs.yml."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mkdocs.config import config_options as options
from mkdocs.config.base import Config
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer

from memkit.api.outlet import SiteOutlet
from memkit.errors import MemkitError
from memkit.git.locations import is_git_url
from memkit.meaning.model import wanted_model
from memkit.model.contents import Contents
from memkit.publish.build.material import MaterialPlugin
from memkit.publish.model.publication import Outlet, Publication
from memkit.sources.loading import garbage_collection_paused, load_snapshot
from memkit.sources.settings import Source
from memkit.sources.snapshot import Request
from memkit.storage.folders import user_path
from memkit.tables.query import moment_or_now


class MemkitConfig(Config):  # type: ignore[no-untyped-call]
    sources = options.ListOfItems(options.Type(str), default=[])
    demo = options.Type(bool, default=False)
    notebooks = options.ListOfItems(options.Type(str), default=[])
    now = options.Optional(options.Type(object))


class MemkitPlugin(MaterialPlugin):  # type: ignore[no-untyped-call]
    config_class = MemkitConfig
    config: MemkitConfig

    def warn(self, message: str) -> None:
        super().warn(f"WARNING -  memkit: {message}")

    def on_serve(self, server: LiveReloadServer, /, **_: Any) -> None:
        for place in self._watched:
            server.watch(str(place))

    def prepare(self, config: MkDocsConfig) -> tuple[Outlet, Publication, Sequence[Path]]:
        here = Path(config.config_file_path).resolve().parent
        named = [source if is_git_url(source) else here / user_path(source) for source in self.config.sources]
        try:
            if self.config.demo:
                from memkit.sample.unpack import demo_request

                snapshot = load_snapshot(demo_request())
            else:
                snapshot = load_snapshot(Request(here, tuple(map(Source.named, named))))
            if not snapshot.stores:
                raise MemkitError(snapshot.nothing_found())
            now = moment_or_now(self.config.now)
            wanted_model(snapshot.settings, None)  # If it is missing, that is said before the long work.
        except (MemkitError, OSError, ValueError) as error:
            raise PluginError(str(error)) from None
        self._watched = [place for contents in snapshot.stores for place in _places_to_watch(contents)]
        outlet = SiteOutlet(snapshot)
        logging.getLogger("mkdocs.plugins.memkit").info(
            "memkit: %d records; %d private ones left out", len(outlet.view.records), outlet.view.left_out
        )
        notebooks = [*snapshot.settings.site.notebooks, *(here / name for name in self.config.notebooks)]
        with garbage_collection_paused():
            return outlet, outlet.publication(now), notebooks


def _places_to_watch(contents: Contents) -> list[Path]:
    store = contents.store
    if store.read_only:
        return []
    if store.among_code:
        # A project's top folder holds far more than its instruction files.
        return [store.root / path for path in contents.files]
    return [store.root]
