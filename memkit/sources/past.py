"""Memory as it was at a commit, read from git's objects. The work tree is never touched."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

from memkit.formats import FORMATS
from memkit.git.repository import Repository
from memkit.model.contents import Contents
from memkit.model.finding import Finding
from memkit.model.store import Store
from memkit.privacy.decision import why_private
from memkit.sources.discovery import memory_paths, stores_below
from memkit.sources.privacy import globs_for, pattern_over, read_covering
from memkit.sources.settings import FILE_NAME
from memkit.text.dates import try_date


def commit_at(repository: Repository, at: str | date) -> str | None:
    """Return the commit of a ref, or the last one up to a moment. A bare date means the end of that day, in UTC."""
    if isinstance(at, str) and (commit := repository.resolve(at)):
        return commit
    moment = try_date(at)
    if moment and not isinstance(at, datetime) and ":" not in str(at):
        moment += timedelta(days=1, seconds=-1)
    if not moment:
        return None
    return repository.commit_before(moment)


def hide_as_then_and_now(store: Store, commit: str) -> list[Finding]:
    """Make a past version private if the settings said so then, or if the file says so now."""
    assert store.repository is not None
    repository = store.repository.fetching
    tree = {
        path: blob for path, blob in repository.tree(commit).items() if os.path.basename(path) == FILE_NAME
    }
    blobs = repository.blobs(tree.values())
    then, problems = read_covering({repository.root / path: blobs.get(tree[path], b"?") for path in tree})
    now = FORMATS[store.format].reader.read_store(store)
    for file in now.files.values():
        if file.withheld and file.withheld != why_private(store, file.path):
            store.withheld_files[file.path] = file.withheld
    store.private_globs = globs_for(store, [store.root], then)
    store.withheld = store.withheld or pattern_over(store)
    return problems


def read_at(store: Store, commit: str) -> Contents:
    assert store.repository is not None
    reader = FORMATS[store.format].reader
    if store.among_code:
        return reader.read_store(store)  # It finds its own way through the commit.
    repository = store.repository.fetching
    tree = repository.tree(commit, repository.prefix(store.root))
    wanted = {path: blob for path, blob in tree.items() if reader.covers(store, path)}
    blobs = repository.blobs(wanted.values())
    return reader.read_store(store, {path: blobs[blob] for path, blob in wanted.items() if blob in blobs})


def stores_at_commit(repository: Repository, commit: str, within: Path) -> Iterator[Store]:
    """Yield a commit's stores, also those that have since been removed.

    They are found in a skeleton of the old tree.
    """
    tree = repository.tree(commit)
    paths = [path for path in memory_paths(tree) if ".." not in path.split("/") and not path.startswith("/")]
    telling = {name for format in FORMATS.values() for name in format.finder.telling_files}
    blobs = repository.blobs(tree[path] for path in paths if os.path.basename(path) in telling)
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve() / repository.root.name
        (top / ".git").mkdir(parents=True)
        for path in paths:
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).write_bytes(blobs.get(tree[path], b""))
        for store in stores_below(top / within.relative_to(repository.root)):
            inside = store.base is not None and store.base.is_relative_to(top)
            base = None
            if store.base and inside:
                base = repository.root / store.base.relative_to(top)
            if inside or store.project:
                yield replace(store, root=repository.root / store.root.relative_to(top), base=base)
