"""Checks that compare memory's files with what git holds of them."""

import shlex
from dataclasses import replace

from memkit.checks.survey import CommonChecker, Survey
from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.formats.shared.checker import on_disk
from memkit.formats.shared.reader import is_markdown
from memkit.git.command import names
from memkit.git.repository import Repository
from memkit.language.sameness import comparable
from memkit.model.checks import Findings
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.sources.discovery import memory_paths
from memkit.sources.past import stores_at_commit
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.words import listing

CHECKER = CommonChecker()
_CHANGED = ("diff", "--name-status", "-z", "--no-renames", "--no-ext-diff", "--diff-filter=DM")


@CHECKER.memory(
    "warning",
    "`b.md` is in `HEAD`, or `--against`, but not on disk",
    fix="Restore it with the git command that the finding gives.",
)
def vanished(survey: Survey) -> Findings:
    """A file or an entry with an id is in a git ref but no longer on disk."""
    against = survey.settings.against
    committed = (
        contents for contents in survey.snapshot.stores if contents.store.commit and on_disk(contents)
    )
    groups = grouped((c.store.repository, c) for c in committed if c.store.repository)
    commits = {
        repository: repository.resolve(against) if against else repository.commit for repository in groups
    }
    if against and not any(commits.values()):
        raise UsageError(
            f"{against!r} is not a ref in any store's git repository. Fetch it, or name another."
        )
    for repository, commit in commits.items():
        if not commit:
            continue
        fields = names(repository.run(*_CHANGED, commit, "--"))
        changed = dict(zip(fields[1::2], fields[::2], strict=True))
        stores = groups[repository]
        if memory_paths([path for path, status in changed.items() if status == "D"]):
            stores += _lost_stores(survey.snapshot, repository, commit)
        yield from _vanished_in(repository, commit, against or "HEAD", stores, list(changed))


def _lost_stores(snapshot: Snapshot, repository: Repository, commit: str) -> list[Contents]:
    """Return the stores of a commit that have left the searched folders altogether, each now empty."""
    searched = {c.store.found_under for c in snapshot.stores if c.store.repository is repository}
    folders = {
        max(folder, repository.root, key=lambda path: len(path.parts)) for folder in searched if folder
    }
    loaded = {contents.store.root for contents in snapshot.stores}
    then = {store.root: store for folder in folders for store in stores_at_commit(repository, commit, folder)}
    lost = [store for root, store in then.items() if root not in loaded and not store.among_code]
    # It has no name among the stores, so its findings go with those about sources.
    return [Contents(replace(store, repository=repository), {}) for store in lost]


def _vanished_in(
    repository: Repository, commit: str, ref: str, stores: list[Contents], changed: list[str]
) -> Findings:
    """Yield what these stores have lost. `changed` lists the commit's files that are now edited or gone."""
    for contents in stores:
        store = contents.store
        prefix = repository.prefix(store.root)
        reader = FORMATS[store.format].reader
        inside = (path[len(prefix) :] for path in changed if path.startswith(prefix))
        # Markdown that is still there has only been reworded.
        suspects = (path for path in inside if not (is_markdown(path) and path in contents.files))
        paths = [path for path in suspects if reader.covers(store, path)]
        if not paths:
            continue
        tree = repository.tree(commit, prefix)
        paths = [path for path in paths if path in tree]
        blobs = repository.blobs(tree[path] for path in paths)
        texts = {comparable(record.text) for record in contents.records}
        for path in paths:
            old = reader.read_file(store, path, blobs.get(tree[path], b""))
            now = contents.files.get(path)
            lost = [r for r in old.records if r.id not in contents.by_id and comparable(r.text) not in texts]
            restore = (
                f"git -C {shlex.quote(str(repository.root))} restore "
                f"--source={shlex.quote(ref)} -- {shlex.quote(prefix + path)}"
            )
            for finding in _loss(old, now, lost, ref, restore):
                if not store.name:
                    finding = replace(finding, path=prefix + path, outside=repository.root / prefix / path)
                yield finding


def _loss(old: File, now: File | None, lost: list[Record], ref: str, restore: str) -> Findings:
    """Yield the finding for a file's lost records.

    Rewording an entry of a document is ordinary editing, so only records with ids count there.
    """
    if now is not None:
        if now.problems:
            lost = []
        else:
            lost = [record for record in lost if record.shape in ("line", "json")]
    if lost:
        if now is None:
            what = old.path
        else:
            what = f"{listing([record.id for record in lost])} in {old.path}"
        advice = "Copy them back from git, or drop all edits"
        if now is None:
            advice = "If that was not meant"
        message = f"{what}: in {ref}, but gone now"
        yield vanished.at(old.store, message, fix=f"{advice}: {restore}", path=old.path, private=True)
