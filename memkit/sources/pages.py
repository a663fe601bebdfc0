"""A team's own documentation: where a site generator takes its pages from, and which of them are private."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memkit.formats import PLAIN_NOTES
from memkit.formats.shared.finder import text_if_readable
from memkit.formats.shared.reader import is_markdown
from memkit.git.repository import Repository, find_repository
from memkit.markdown import frontmatter
from memkit.model.contents import Contents, File
from memkit.model.store import Store
from memkit.privacy.decision import why_private
from memkit.privacy.ignored import note_ignored
from memkit.privacy.marks import Mark, is_declared_public, mark_in
from memkit.privacy.patterns import PrivateGlob, matching
from memkit.privacy.reasons import ABOUT_THE_USER, Privacy, Reason, privacy_of, strongest
from memkit.sources.privacy import globs_for, read_covering, settings_above
from memkit.sources.snapshot import Snapshot
from memkit.storage.files import files_below
from memkit.text.encoding import printable

_MKDOCS = ("mkdocs.yml", "mkdocs.yaml")
_ZENSICAL = "zensical.toml"
_PUBLISH_DOCS = (
    "docusaurus.config.js",
    "docusaurus.config.ts",
    "docs/_config.yml",
    "docs/conf.py",
    "docs/.vitepress",
)
"""Signs of the other generators that publish the folder `docs`."""
_MOST_INHERITED = 5


class Screened(NamedTuple):
    """What becomes of one of a team's own pages."""

    is_published: bool
    text: str | None = None
    """What to publish in its place, if that is not the file itself."""
    is_private: bool = False


def docs_folders(snapshot: Snapshot) -> list[Path]:
    """Return the folders that a site generator is set to publish, in the projects on this machine."""
    stores = [contents.store for contents in snapshot.stores if not contents.store.is_from_git]
    tops = {
        top for store in stores for top in (store.base, store.repository and store.repository.root) if top
    }
    tops |= {store.root.parent for store in stores if store.root.name == "docs"}
    tops |= {above.parent for store in stores for above in store.root.parents if above.name == "docs"}
    if snapshot.settings.path:
        tops.add(snapshot.settings.path.parent)
    configs = [top / name for top in tops for name in (*_MKDOCS, _ZENSICAL)]
    configs += filter(None, [snapshot.settings.site.mkdocs])
    folders = {config.parent / _docs_dir(config) for config in configs if os.path.isfile(config)}
    folders |= {top / "docs" for top in tops if any(os.path.exists(top / sign) for sign in _PUBLISH_DOCS)}
    return sorted({folder.resolve() for folder in folders if os.path.isdir(folder)})


def _docs_dir(config: Path) -> str:
    """Return the docs folder that a generator's settings name.

    A file that cannot be read is taken to leave the generator's default as it is.
    """
    import tomllib

    import yaml

    try:
        if config.name == _ZENSICAL:
            return str(tomllib.loads(text_if_readable(config)).get("project", {}).get("docs_dir", "docs"))
        for _ in range(_MOST_INHERITED):
            # This loader knows no tags, so it runs nothing and passes over MkDocs' own.
            settings = yaml.load(text_if_readable(config), yaml.BaseLoader)
            if "docs_dir" in settings or "INHERIT" not in settings:
                return str(settings.get("docs_dir", "docs"))
            config = config.parent / settings["INHERIT"]
    except (ValueError, TypeError, AttributeError, RecursionError, yaml.YAMLError):
        pass
    return "docs"


class Pages:
    """Judges the files of one docs folder, whether or not they were read as memory."""

    def __init__(self, snapshot: Snapshot, folder: Path) -> None:
        self._stores = snapshot.stores
        self._folder = folder
        self._store = Store(PLAIN_NOTES, folder, publishes_instructions=True)
        self._store.repository = find_repository(folder)
        covering, _ = read_covering(dict.fromkeys(settings_above([folder])))
        self._store.private_globs = globs_for(self._store, [folder], [snapshot.settings, *covering])
        self._note_ignored(snapshot.settings.site.generated)

    def _note_ignored(self, generated: Iterable[str]) -> None:
        """Ask git which pages it ignores.

        A docs folder that git ignores whole is a build's product, which the generator's settings name.
        """
        repository = self._store.repository
        if repository is None or _is_ignored_folder(repository, self._folder):
            return
        globs = [PrivateGlob(pattern, self._folder.name) for pattern in generated]
        paths = [path.relative_to(self._folder).as_posix() for path in files_below(self._folder)]
        note_ignored(self._store, [path for path in paths if not matching(globs, path)])

    def in_stores(self, path: Path) -> Iterator[tuple[Contents, str, File | None]]:
        """Yield each store that a path lies in, with the path from there, and the file if it was read."""
        for contents in self._stores:
            if path.is_relative_to(contents.store.root):
                inner = printable(path.relative_to(contents.store.root).as_posix())
                yield contents, inner, contents.files.get(inner)

    def why_private(self, path: Path) -> Reason | None:
        """Return why a page, or a line of it, is private. An instruction file is a page like any other."""
        files = [file for _, _, file in self.in_stores(path) if file]
        if files:
            return _beyond_unpublished(reason for file in files for reason in _reasons(file))
        if path.is_relative_to(self._folder):
            inner = path.relative_to(self._folder)
        else:
            inner = Path(path.name)
        mark = mark_of_page(path)
        return why_private(self._store, printable(inner.as_posix()), mark and mark.reason)


def mark_of_page(path: Path) -> Mark | None:
    """Find a page's private mark.

    A page is no note, so its `type: user` may mean a page for users, and `private: false` settles that too.
    """
    if not is_markdown(path.name):
        return None
    text = text_if_readable(path)
    mark = mark_in(text)
    if mark and mark.reason == ABOUT_THE_USER and is_declared_public(frontmatter.parse(text)):
        return None
    return mark


def _is_ignored_folder(repository: Repository, folder: Path) -> bool:
    prefix = repository.prefix(folder)
    if not prefix or any(path.startswith(prefix) for path in repository.tracked):
        return False
    return bool(repository.ignored([prefix]))


def _reasons(file: File) -> Iterator[Reason | None]:
    yield file.withheld
    yield from (record.withheld for record in file.records)


def _beyond_unpublished(reasons: Iterable[Reason | None]) -> Reason | None:
    reason = strongest(*reasons)
    if privacy_of(reason) >= Privacy.PRIVATE:
        return reason
    return None
