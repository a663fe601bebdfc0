"""Get the frames of a site's pages: from MkDocs, or from the last build where they would be the same."""

import os
from dataclasses import replace
from pathlib import Path

from memkit.formats.shared.finder import SITE_MARKER
from memkit.publish.build.output import Output
from memkit.publish.build.shell import Frames
from memkit.publish.build.site import Site
from memkit.publish.model.publication import Outlet, Publication
from memkit.sources.loading import Progress
from memkit.sources.settings import Settings
from memkit.storage.cache import Memo


def own_mkdocs(settings: Settings, here: Path, given: Path | None) -> tuple[Path | None, bool]:
    """The team's own mkdocs.yml, and whether it was named rather than found."""
    named = given or settings.site.mkdocs
    nearby = (settings.path.parent if settings.path else here) / "mkdocs.yml"
    return named or (nearby if nearby.is_file() else None), named is not None


def framed_site(
    outlet: Outlet,
    publication: Publication,
    output: Output,
    memo: Memo,
    mkdocs: Path | None,
    progress: Progress,
) -> tuple[Site, Frames]:
    """The generator's own files are then in the output, and none of the memory's."""
    snapshot, now = publication.view, publication.now
    settings = snapshot.settings
    own, is_named = own_mkdocs(settings, snapshot.request.here, mkdocs)
    wanted = replace(settings.site, url=settings.site.url or os.environ.get("MEMKIT_SITE_URL") or None)
    key = f"frames {wanted!r} {now:%F}"
    # The plugins and hooks of a team's own mkdocs.yml may read anything, so with one MkDocs always runs.
    if not own and (known := memo.get(key)) and output.reuse(known[0], key):
        return Site(outlet, publication, output, "", settings.site.notebooks, progress), Frames(*known[1])
    from memkit.publish.build.standalone import run_mkdocs  # MkDocs is slow to import.

    site, frames = run_mkdocs(outlet, publication, wanted, output, own, is_named, progress)
    if not own:
        files = (path for path in output.folder.rglob("*") if path.is_file() and path.name != SITE_MARKER)
        paths = [path.relative_to(output.folder).as_posix() for path in files]
        output.note(paths, key)
        memo.put(key, (paths, tuple(frames)))
    return site, frames
