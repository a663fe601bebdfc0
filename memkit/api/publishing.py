"""`build` and `serve`."""

import logging
import tempfile
from pathlib import Path

from memkit.api.outlet import SiteOutlet
from memkit.errors import SourceError
from memkit.memory.whole import Memory, read
from memkit.model.checks import git_failed
from memkit.publish.build.folder import BuildOptions, BuildResult, build_site
from memkit.publish.model.publication import Outlet
from memkit.sources.loading import Progress, no_progress
from memkit.storage.folders import StrPath, user_path
from memkit.text.dates import When

_log = logging.getLogger("memkit")


def build(
    memory: Memory,
    output: StrPath | None = "public",
    *,
    now: When = None,
    mkdocs: StrPath | None = None,
    include_private: bool = False,
    meaning: bool | None = None,
    progress: Progress = no_progress,
) -> BuildResult:
    """Write the site of `memory.public()`. A failed build leaves the last site whole.

    Args:
        memory: What to publish.
        output: The site's folder. None means `site.dir` in memkit.toml.
        now: The moment that ages are counted to.
        mkdocs: Your own mkdocs.yml. By default the one beside memkit.toml is used.
        include_private: Publish private records too. Secrets are still masked.
        meaning: Let the site's search also find what is said in other words. As in `Memory.search`.
        progress: As in `load`.

    >>> print(memkit.build(memory, "public"))
    """
    options = BuildOptions(now, user_path(mkdocs) if mkdocs else None, meaning, progress)
    folder = Path(output or memory._snapshot.settings.site.dir or "public")
    whole = memory._answers().gates.whole
    outlet = SiteOutlet(whole, memory._audience(include_private))
    refusals = [notice.message for notice in whole.notices if notice.is_of(git_failed)]
    if refusals and not outlet.view.records:
        raise SourceError(f"Nothing can be published, so the last site is unchanged. {refusals[0]}")
    return build_site(outlet, folder, options)


def serve(
    memory: Memory,
    port: int = 8000,
    *,
    now: When = None,
    mkdocs: StrPath | None = None,
    include_private: bool = False,
    meaning: bool | None = None,
) -> None:
    """Preview the site on loopback until interrupted, and rebuild it when a local store or page changes.

    Args:
        port: The port to listen on. 0 takes any free one.
        memory, now, mkdocs, include_private, meaning: As in `build`.

    >>> memkit.serve(memory, port=0)  # doctest: +SKIP
    """
    from memkit.publish.preview.live_reload import LiveReload
    from memkit.publish.preview.server import serving  # The HTTP server is slow to import.

    def read_again() -> Outlet:
        return SiteOutlet(read(memory._request)._snapshot, memory._audience(include_private))

    options = BuildOptions(now, user_path(mkdocs) if mkdocs else None, meaning)
    with tempfile.TemporaryDirectory(prefix="memkit-serve-") as scratch:
        live = LiveReload(read_again, memory._request, folder := Path(scratch, "site"), options)
        with serving(folder, port) as preview:
            _log.info("Serving at %s until you press Ctrl+C.", preview.url)
            live.follow(preview)
