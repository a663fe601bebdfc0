"""Checks that compare memory with the repository around it."""

import os
import re
import shlex
from collections import defaultdict

from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.formats.checker import on_disk, quoted
from memkit.formats.checks import Findings, missing_source
from memkit.formats.contents import Contents, File
from memkit.formats.links import Link
from memkit.formats.model import Record
from memkit.git.command import names
from memkit.git.repository import Repository
from memkit.health.references import is_internal, local_path, place_of
from memkit.health.survey import CommonChecker, Survey
from memkit.text.groups import grouped
from memkit.text.sameness import comparable
from memkit.text.words import listing

CHECKER = CommonChecker()
_Cited = tuple[Link, Contents, str]
_FILE_LIKE = re.compile(r"[^\s:]*(?:/[^\s:]+|\.[A-Za-z]\w{0,7})")


@CHECKER.memory.adds_to(missing_source)
def _cited_files(survey: Survey) -> Findings:
    cited: dict[tuple[Repository | None, str | None], list[_Cited]] = defaultdict(list)
    for contents in survey.snapshot.whole.stores:
        store = contents.store
        for link in survey.links_from(store) if store.base else ():
            if path := _cited_path(link, contents):
                repository = (
                    store.repository
                    if store.base and store.repository and store.base.is_relative_to(store.repository.root)
                    else None
                )
                cited[repository, None if on_disk(contents) else store.commit].append((link, contents, path))
    for (repository, commit), group in cited.items():
        yield from _missing(repository, commit, group)


def _cited_path(link: Link, contents: Contents) -> str | None:
    """From the project's folder. An event tells of its own day, so what it cites may well be gone."""
    record, base, path = link.source, contents.store.base, local_path(link)
    if base is None or path is None or link.relation not in ("link", "source") or is_internal(link, contents):
        return None
    if (
        not record.live
        or record.category in ("log", "event")
        or not _FILE_LIKE.fullmatch(path)
        or "/local/" in path
        or "YYYY" in path  # a pattern for dated names
    ):
        return None
    place = place_of(link, contents, path)
    if os.path.exists(place):
        return None
    if path.startswith(".."):
        is_inside = link.relation == "link" and place.is_relative_to(base)
        return place.relative_to(base).as_posix() if is_inside else None
    return os.path.normpath(path).replace("\\", "/")


def _missing(repository: Repository | None, commit: str | None, group: list[_Cited]) -> Findings:
    """With `commit`, the files on disk are not the ones to go by."""
    tracked = (
        (repository.tree(commit).keys() if commit else repository.tracked) if repository else frozenset[str]()
    )
    by_name = defaultdict(list)
    for path in tracked:
        for ending in {path, *(path[: found.start()] for found in re.finditer("/", path))}:
            by_name[ending.rpartition("/")[2]].append(f"/{ending}")
    absent = []
    for link, contents, path in group:
        base = contents.store.base
        assert base is not None
        full = (repository.prefix(base) if repository else "") + path
        # Notes often give a path from a subfolder.
        matches = [match for match in by_name.get(path.rpartition("/")[2], ()) if match.endswith(f"/{path}")]
        if repository and not commit:
            matches = [match for match in matches if os.path.lexists(repository.root / match[1:])]
        if not matches and (commit or not os.path.exists(base / path)):
            absent.append((link, full, os.path.isdir((base / path).parent) and "/" in path))
    paths = sorted({full for _, full, _ in absent})
    ignored = repository.ignored(paths) if repository and paths else set()
    known = _ever_tracked(repository, commit, paths) | set(tracked) if repository and paths else set()
    for link, full, has_folder in absent:
        # A declared source must exist. A path in prose may be an example, a plan or another repository's.
        certain = full in known or (link.relation, link.ref) in link.source.cites
        if full not in ignored and (certain or (has_folder and repository)):
            message = f"it cites {quoted(link.ref)}, which is {'gone' if full in known else 'not in the repository'}"
            severity = "warning" if certain else "note"
            yield missing_source.at(link.source, message, severity=severity, subject=link.ref)


def _ever_tracked(repository: Repository, commit: str | None, paths: list[str]) -> set[str]:
    head = commit or repository.commit
    if head is None:
        return set()
    request = "\n".join([head, "--", *paths, ""]).encode()
    arguments = ("log", "--stdin", "--no-renames", "--diff-filter=D", "--name-only", "--format=", "-z")
    return {name.lstrip("\n") for name in names(repository.run(*arguments, stdin=request))}


@CHECKER.memory(
    "warning",
    "`b.md` is in `HEAD`, or `--against`, but not on disk",
    fix="Restore it with the git command that the finding gives.",
)
def vanished(survey: Survey) -> Findings:
    """A file or an entry with an id is in a git ref but no longer on disk."""
    if survey.snapshot.origin:
        return  # Nobody can tell whether what is gone was private.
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
        if commit:
            yield from _vanished_in(repository, commit, against or "HEAD", groups[repository])


def _vanished_in(repository: Repository, commit: str, ref: str, stores: list[Contents]) -> Findings:
    prefixes = {contents: repository.prefix(contents.store.root) for contents in stores}
    arguments = ("diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--diff-filter=DM", commit)
    changed = names(repository.run(*arguments, "--", *(prefix or "." for prefix in prefixes.values())))
    for contents, prefix in prefixes.items() if changed else ():
        store, reader = contents.store, FORMATS[contents.store.format].reader
        paths = [path[len(prefix) :] for path in changed if path.startswith(prefix)]
        tree = repository.tree(commit, prefix) if paths else {}
        paths = [path for path in paths if path in tree and reader.covers(store, path)]
        blobs = repository.blobs(tree[path] for path in paths)
        texts = {comparable(record.text) for record in contents.records} if paths else set()
        for path in paths:
            old, now = reader.read_file(store, path, blobs[tree[path]]), contents.files.get(path)
            lost = [r for r in old.records if r.id not in contents.by_id and comparable(r.text) not in texts]
            restore = (
                f"git -C {shlex.quote(str(repository.root))} restore "
                f"--source={shlex.quote(ref)} -- {shlex.quote(prefix + path)}"
            )
            yield from _loss(old, now, lost, ref, restore)


def _loss(old: File, now: File | None, lost: list[Record], ref: str, restore: str) -> Findings:
    """Rewording an entry of a document is ordinary editing, so only records with ids count there."""
    if now is not None:
        lost = [] if now.problems else [record for record in lost if record.shape in ("line", "json")]
    if lost:
        what = old.path if now is None else f"{listing([record.id for record in lost])} in {old.path}"
        advice = "If that was not meant" if now is None else "Copy them back from git, or drop all edits"
        message = f"{what}: in {ref}, but gone now"
        yield vanished.at(old.store, message, fix=f"{advice}: {restore}", path=old.path, private=True)
