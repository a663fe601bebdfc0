"""Get the frames of a site's pages: from MkDocs, or from the last build where they would be the same."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from memkit.formats.shared.finder import SITE_MARKER
from memkit.publish.build.output import Output
from memkit.publish.build.shell import Frames
from memkit.publish.build.site import Site
from memkit.publish.model.publication import Outlet, Publication
from memkit.sources.loading import Progress
from memkit.sources.settings import Settings
from memkit.storage.cache import cache_key, open_cache


class _Generated(NamedTuple):
    """What MkDocs made."""

    paths: list[str]
    frames: Frames


def own_mkdocs(settings: Settings, here: Path, given: Path | None) -> tuple[Path | None, bool]:
    """Return the team's own mkdocs.yml, and whether it was named rather than found."""
    named = given or settings.site.mkdocs
    nearby = (settings.path.parent if settings.path else here) / "mkdocs.yml"
    return named or (nearby if nearby.is_file() else None), named is not None


def framed_site(
    outlet: Outlet,
    publication: Publication,
    output: Output,
    mkdocs: Path | None,
    progress: Progress,
) -> tuple[Site, Frames]:
    """Get the site and its frames. The generator's own files are then in the output, and none of the memory's."""
    settings = publication.view.settings
    own, is_named = own_mkdocs(settings, publication.view.request.here, mkdocs)
    wanted = structs.replace(
        settings.site, url=settings.site.url or os.environ.get("MEMKIT_SITE_URL") or None
    )
    inputs = f"{wanted!r} {publication.now:%F}"
    key = cache_key("frames", inputs)
    with open_cache() as cache:
        # The plugins and hooks of a team's own mkdocs.yml may read anything, so with one MkDocs always runs.
        known: _Generated | None = None if own else cache.get(key, _Generated)
        if known and output.reuse(known.paths, inputs):
            return Site(outlet, publication, output, "", settings.site.notebooks, progress), known.frames
        from memkit.publish.build.standalone import run_mkdocs  # MkDocs is slow to import.

        site, frames = run_mkdocs(outlet, publication, wanted, output, own, is_named, progress)
        if not own:
            files = (path for path in output.folder.rglob("*") if path.is_file() and path.name != SITE_MARKER)
            paths = [path.relative_to(output.folder).as_posix() for path in files]
            output.note(paths, inputs)
            cache.put(key, _Generated(paths, frames))
        return site, frames
