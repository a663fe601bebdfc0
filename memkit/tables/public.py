"""The one gate to the outside: a snapshot with private rows gone and the rest masked."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from memkit.formats import FORMATS
from memkit.formats.checks import broken_link, missing_name, missing_source
from memkit.formats.contents import Contents, File
from memkit.formats.links import Link
from memkit.formats.model import Finding, Record
from memkit.formats.private_globs import is_hidden
from memkit.formats.reader import is_markdown, is_private_path
from memkit.sources.changes import Change
from memkit.sources.masking import PublicMasker
from memkit.sources.snapshot import Snapshot
from memkit.text.encoding import printable
from memkit.text.groups import grouped


def public_snapshot(snapshot: Snapshot) -> Snapshot:
    if snapshot.origin:
        return snapshot
    mask = PublicMasker(snapshot.stores, snapshot.searched)
    stores = [_public_contents(c, mask, snapshot.key) for c in snapshot.stores if not c.store.private]
    public = Snapshot(
        snapshot.request, snapshot.settings, stores, snapshot.searched, origin=snapshot, masker=mask
    )
    public.notices = public_findings(public, snapshot.problems)
    return public


def with_private_included(snapshot: Snapshot) -> Snapshot:
    """For `--include-private`: nothing counts as private, though a public view of it is still masked."""
    stores = []
    for contents in snapshot.stores:
        if not contents.store.local:
            store = replace(contents.store, private_included=True, private_globs=())
            files = {
                path: file.but(
                    store=store,
                    private=False,
                    hidden_lines=frozenset(),
                    records=[r.but(private=False) for r in file.records],
                )
                for path, file in contents.files.items()
            }
            stores.append(replace(contents, store=store, files=files))
    return replace(snapshot, stores=stores)


def _public_contents(contents: Contents, mask: PublicMasker, key: Callable[[Record], str]) -> Contents:
    store = replace(contents.store, read_only="it is a public view; plan on the memory that it came from")
    files, public = {}, [file for file in contents.files.values() if not file.private]
    plain = [record for file in public for record in file.records if not record.private]
    shown = grouped(zip((record.path for record in plain), mask.records(plain, key), strict=True))
    for file in public:
        records = shown.get(file.path, [])
        path = records[0].path if records else mask(file.path)
        data = mask.text(file).encode() if file.document else b""
        files[path] = File(store, path, data, records, document=file.document)
    return Contents(store, files)


def public_file(snapshot: Snapshot, path: Path, pages: Path) -> str | bool:
    """What may be published of a file that a site generator found among a team's own `pages`.

    True if it has nothing to do with memory, False if nothing, and else its masked text. Memory that
    lies among the pages is published as records. Pages that lie in a store remain pages.
    """
    verdict: str | bool = True
    for contents in snapshot.whole.stores:
        store, reader = contents.store, FORMATS[contents.store.format].reader
        if not path.is_relative_to(store.root):
            continue
        inner = printable(path.relative_to(store.root).as_posix())
        file = contents.files.get(inner)
        if store.among_code:
            # Unpublished as a record, it is still the team's own page.
            if file and reader.read_file(replace(store, unpublished=False), inner, file.data).private:
                return False
            continue
        if not (pages.is_relative_to(store.root) and path.is_relative_to(pages)):
            if file or not pages.is_relative_to(store.root):
                return False
        if file and (file.private or file.document or not file.readable or not is_markdown(inner)):
            return False
        if is_hidden(store.private_globs, inner) or (not file and reader.covers(store, inner)):
            return False
        verdict = snapshot.mask.text(file) if file else verdict
    return verdict


def counterpart(snapshot: Snapshot, record: Record) -> Record | None:
    """A record of the whole memory as this snapshot has it, if it does."""
    if snapshot.origin is None:
        return record
    if record.private:
        return None
    return snapshot.by_uid.get(record.uid) or snapshot.by_uid.get(snapshot.mask(record.uid))


def public_links(snapshot: Snapshot) -> list[Link]:
    """The snapshot's links. A public view has none from or to anything private."""
    if snapshot.origin is None:
        return snapshot.links
    links = []
    for link in snapshot.origin.links:
        source = counterpart(snapshot, link.source)
        if source and source is not link.source and _is_on_hidden_line(snapshot, link, source):
            continue
        if source is None or (link.file.private if link.file else link.target and link.target.private):
            continue
        contents = snapshot.by_name.get(link.file.store.name) if link.file else None
        file = contents.files.get(link.file.path) if contents and link.file else None
        target = (
            next(iter(file.records), None) if file else link.target and counterpart(snapshot, link.target)
        )
        ref = link.ref if source is link.source else snapshot.mask(link.ref)
        links.append(Link(source, link.relation, ref, target, file))
    return links


def _is_on_hidden_line(snapshot: Snapshot, link: Link, shown: Record) -> bool:
    hidden = snapshot.whole.by_name[shown.store].files[link.source.path].hidden_lines
    return bool(hidden) and link.ref not in shown.text and (link.relation, link.ref) not in shown.cites


def public_findings(snapshot: Snapshot, findings: Iterable[Finding]) -> list[Finding]:
    """Of the whole memory's findings, those that tell of nothing private."""
    return list(filter(None, (_public_finding(snapshot, finding) for finding in findings)))


def _public_finding(snapshot: Snapshot, finding: Finding) -> Finding | None:
    whole = snapshot.whole
    if finding.private or (finding.store and finding.store not in snapshot.by_name):
        return None
    file = whole.by_name[finding.store].files.get(finding.path or "") if finding.store else None
    if (
        file.private
        if file
        else finding.path and is_private_path(whole.store(finding.store).store, finding.path)
    ):
        return None
    on_private_line = file and finding.line and not finding.uid and finding.line in file.private_lines()
    records = [whole.by_uid[uid] for uid in (finding.uid, *finding.others) if uid]
    # A note's finding may quote the very line that is hidden.
    quotes_link = finding.is_of(broken_link, missing_name, missing_source)
    quotes_hidden = file and not file.document and file.hidden_lines and quotes_link
    if on_private_line or quotes_hidden or any(record.private for record in records):
        if not finding.is_of(broken_link):
            return None
        message = "a line that is not published points nowhere"
        finding = replace(finding, uid=None, others=(), message=message, subject="")
    return masked_finding(finding, snapshot.mask)


def masked_finding(finding: Finding, mask: Callable[[str], str]) -> Finding:
    path, uid = (value and mask(value) for value in (finding.path, finding.uid))
    others = tuple(map(mask, finding.others))
    texts: dict[str, Any] = {
        name: mask(getattr(finding, name)) for name in ("message", "fix", "cited", "new_path")
    }
    return replace(finding, path=path, uid=uid, others=others, **texts)


def for_shared_log(snapshot: Snapshot, findings: Iterable[Finding], own: Path | None) -> list[Finding | None]:
    """What a CI log may say of each finding. Its readers can also read what its `own` repository tracks."""
    public = public_snapshot(snapshot)

    def is_tracked(name: str, path: str | None) -> bool:
        store = snapshot.by_name[name].store if name in snapshot.by_name else None
        if store is None or path is None or store.repository is None or store.repository.root != own:
            return False
        return store.repository.prefix(store.root) + path in store.repository.tracked

    def shown(finding: Finding) -> Finding | None:
        records = [snapshot.by_uid[uid] for uid in (finding.uid, *finding.others) if uid in snapshot.by_uid]
        places = [(finding.store, finding.path), *((record.store, record.path) for record in records)]
        if all(is_tracked(*place) for place in places):
            return finding
        return _public_finding(public, finding)

    return list(map(shown, findings))


def public_changes(snapshot: Snapshot, changes: list[Change]) -> list[Change]:
    """The past of what is public now. A record that was removed or made private takes its past along."""
    known = set(snapshot.by_uid)
    kept = []
    for change in reversed(changes):
        if change.uid in known:
            kept.append(change)
            earlier = change.previous_uid
            if earlier and earlier not in snapshot.whole.by_uid:
                known.add(earlier)
    people = {change.author for change in kept} | {change.host for change in kept}
    names = {name: name and snapshot.mask(name) for name in people}
    if all(name == shown for name, shown in names.items()):
        return kept[::-1]
    return [
        change._replace(author=names[change.author] or "", host=names[change.host])
        for change in reversed(kept)
    ]
