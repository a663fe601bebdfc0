"""Build a site beside its folder, and swap it in only when it is whole."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from memkit.errors import MemkitError, RefusedError
from memkit.formats.shared.finder import SITE_MARKER, beside_site
from memkit.publish.build.output import Output
from memkit.publish.model.publication import Outlet
from memkit.sources.loading import Progress, garbage_collection_paused, no_progress
from memkit.storage.cache import open_cache, shareable
from memkit.storage.folders import user_path
from memkit.storage.locks import Lock, holding
from memkit.tables.query import moment_or_now
from memkit.text.words import count

if TYPE_CHECKING:
    from memkit.publish.build.shell import Shell

# What a person or a host puts into a published folder.
_CARRIED_OVER = (".git", "CNAME", ".nojekyll")


@dataclass(frozen=True)
class BuildOptions:
    now: str | date | None = None
    mkdocs: Path | None = None
    meaning: bool | None = None
    progress: Progress = no_progress


@dataclass(frozen=True)
class BuildResult:
    """What a build published, and what it left out. `str()` of it says so in a sentence.

    >>> memkit.build(memory).private
    """

    path: Path
    records: int
    """How many were published."""
    private: int
    """How many were left out."""
    masked: int
    """How many had a secret, a store's location or a home folder masked."""
    unreadable: int = 0
    """How many files or lines were left out because they could not be read."""
    instructions: int = 0
    """How many of the private ones are in instruction files that a setting would publish."""
    findings: int = 0
    """How many findings were left out, because they tell of something private."""

    def __str__(self) -> str:
        sentences = [
            f"Published {count(self.records, 'record')} to {self.path}.",
            f"Left out {count(self.private, 'private record')}, and masked secrets or local paths in {self.masked:,}.",
        ]
        if self.unreadable:
            sentences.append(
                f"Left out {count(self.unreadable, 'unreadable part')}; `memkit check` names the files."
            )
        if self.instructions:
            sentences.append(
                f"Instruction files such as CLAUDE.md hold {self.instructions:,} of the private records; to publish "
                'them, pass --instructions publish, or put instructions = "publish" at the top of memkit.toml.'
            )
        if self.private > self.instructions:
            if not self.records:
                sentences.append(
                    "All of it is private. To see it, pass "
                    "--include-private; to publish a store, set `publish = true` on its source in memkit.toml."
                )
            sentences.append("`memkit ls --table withheld` gives each reason.")
        return " ".join(sentences)


def build_site(outlet: Outlet, folder: Path, options: BuildOptions) -> BuildResult:
    folder = user_path(folder).resolve()
    if (
        folder.exists()
        and not (folder / SITE_MARKER).exists()
        and (not folder.is_dir() or any(folder.iterdir()))
    ):
        raise RefusedError(
            f"{folder} is not a site that memkit made, so it is left alone. Name a new or empty folder."
        )
    with _taking_turns(folder):
        result, _ = replace_site(outlet, folder, options)
    return result


@contextmanager
def _taking_turns(folder: Path) -> Iterator[None]:
    """Hold the site's lock.

    The lock lies beside the site, since two users or jobs that build it need not share a cache.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(holding([Lock(beside_site(folder, "lock"), "passing")], 3600))
        except OSError as error:
            raise _not_written(folder, error) from None
        yield


def _not_written(folder: Path, error: OSError) -> MemkitError:
    return MemkitError(f"The site could not be written to {folder}: {error}. The last one is unchanged.")


def replace_site(outlet: Outlet, folder: Path, options: BuildOptions) -> tuple[BuildResult, "Shell"]:
    from memkit.meaning.model import wanted_model
    from memkit.publish.build.frames import framed_site  # The pages' code is slow to import.

    fresh = beside_site(folder, "new")
    old = beside_site(folder, "old")
    now = moment_or_now(options.now)
    output = Output(fresh, folder)
    try:
        _settle(folder, old)  # The last build may have been killed during its swap.
        shutil.rmtree(fresh, ignore_errors=True)
        fresh.mkdir(parents=True)
        (fresh / SITE_MARKER).touch()
        with open_cache(), garbage_collection_paused():
            # If the model is missing, that is said before the long work.
            wanted_model(outlet.view.settings, options.meaning)
            publication = outlet.publication(now)
            with shareable(outlet.is_public):
                site, frames = framed_site(outlet, publication, output, options.mkdocs, options.progress)
                shell = site.finish(frames, options.meaning)
        _swap(fresh, folder, old)
    except OSError as error:
        raise _not_written(folder, error) from None
    finally:
        shutil.rmtree(fresh, ignore_errors=True)
    output.save()
    left = publication.left_out
    published = len(publication.view.records)
    result = BuildResult(
        folder, published, left.records, left.masked, left.unreadable, left.instructions, left.findings
    )
    return result, shell


def _swap(fresh: Path, folder: Path, old: Path) -> None:
    if folder.exists():
        folder.rename(old)
    try:
        fresh.rename(folder)
    finally:
        _settle(folder, old)


def _settle(folder: Path, old: Path) -> None:
    """End a swap, wherever it stopped: put the old site back, or else take from it what is carried over."""
    if old.exists() and not folder.exists():
        old.rename(folder)
    for name in _CARRIED_OVER:
        if (old / name).exists() and not (folder / name).exists():
            (old / name).rename(folder / name)
    shutil.rmtree(old, ignore_errors=True)
