"""The one gate to the outside: a snapshot with private rows gone and the rest masked."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from memkit.formats.contents import Contents, File
from memkit.formats.links import Link
from memkit.formats.model import Finding, Record
from memkit.sources.changes import Change
from memkit.sources.snapshot import Snapshot
from memkit.text.secrets import MASK, find_secrets, mask_home_paths, mask_secrets
from memkit.text.words import headline


class SecretMasker:
    def __call__(self, text: str) -> str:
        return mask_secrets(text)

    def value(self, value: Any, key: str = "") -> Any:
        if isinstance(value, str):
            # `"password": "..."` is a secret by its key alone.
            labelled = key and not find_secrets(value) and find_secrets(f"{key}: {value[:400]}")
            return MASK if labelled else self(value)
        if isinstance(value, dict):
            return {self(name): self.value(item, name) for name, item in value.items()}
        return [self.value(item, key) for item in value] if isinstance(value, list) else value

    def record(self, record: Record) -> Record:
        """Most records have nothing to hide, and one look at all their text settles that."""
        text = "\n".join(
            [record.path, record.id, record.title, record.summary, record.body, *_flat(record.meta, record)]
        )
        if self(text) == text:
            return record
        names = ("id", "uid", "path", "kind", "project", "author", "title", "summary", "body", "tags", "meta")
        masked = replace(record, **{name: self.value(getattr(record, name)) for name in names})
        masked.cites = [(relation, self(ref)) for relation, ref in record.cites]
        if not record.titled and masked.text != record.text:
            masked.title = headline(masked.text)
        return masked


class Masker(SecretMasker):
    """Hides secrets, where the stores are, and whose home folder it is."""

    def __init__(self, snapshot: Snapshot) -> None:
        places = {path: "<source>" for path in snapshot.searched if path.is_dir()}
        for store in (contents.store for contents in snapshot.stores):
            above = [store.base, store.repository.root if store.repository else None]
            places |= dict.fromkeys(filter(None, above), "<project>")
        places |= {
            c.store.root: "<store>" if c.store.private else f"<{c.store.name}>" for c in snapshot.stores
        }
        places |= dict.fromkeys((Path.home(), Path.home().resolve()), "~")
        self._names = {str(path): name for path, name in places.items() if len(path.parts) > 1}
        self._starts = {os.path.join(*Path(path).parts[:2]) for path in self._names}
        self._pattern = cache(self._compile)

    def _compile(self) -> re.Pattern[str]:
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        return re.compile(rf"(?<![\w.~-])(?:{longest_first})(?![\w-])")

    def __call__(self, text: str) -> str:
        if "/" in text or "\\" in text:
            if any(start in text for start in self._starts):
                text = self._pattern().sub(lambda found: self._names[found[0]], text)
            text = mask_home_paths(text)
        return mask_secrets(text)


def _flat(value: Any, record: Record, key: str = "") -> list[str]:
    if isinstance(value, dict):
        return [text for name, item in value.items() for text in _flat(item, record, name) or [name]]
    if isinstance(value, list):
        return [text for item in value for text in _flat(item, record, key)]
    return [f"{key}: {value}"] if isinstance(value, str) and value is not record.body else []


def public_snapshot(snapshot: Snapshot) -> Snapshot:
    if snapshot.origin:
        return snapshot
    mask = Masker(snapshot)
    stores = [_public_contents(contents, mask) for contents in snapshot.stores if not contents.store.private]
    public = Snapshot(
        snapshot.request, snapshot.settings, stores, snapshot.searched, origin=snapshot, mask=mask
    )
    public.notices = public_findings(public, snapshot.problems)
    return public


def unveiled(snapshot: Snapshot) -> Snapshot:
    """For `--include-private`: nothing counts as private, though a public view of it is still masked."""
    stores = []
    for contents in snapshot.stores:
        if not contents.store.local:
            store = replace(contents.store, unveiled=True, private_globs=())
            files = {
                path: replace(
                    file,
                    store=store,
                    private=False,
                    hidden_lines=frozenset(),
                    records=[replace(r, private=False) for r in file.records],
                )
                for path, file in contents.files.items()
            }
            stores.append(Contents(store, files, contents.notices))
    return replace(snapshot, stores=stores)


def _public_contents(contents: Contents, mask: Masker) -> Contents:
    store = replace(contents.store, read_only="it is a public view; plan on the memory that it came from")
    files = {}
    for file in contents.files.values():
        if not file.private:
            records = [mask.record(record) for record in file.records if not record.private]
            path = records[0].path if records else mask(file.path)
            data = _public_document(file, mask) if file.document else b""
            files[path] = File(store, path, data, records, document=file.document)
    return Contents(store, files)


def _public_document(file: File, mask: Masker) -> bytes:
    """Private lines are blanked, so that the others keep their numbers."""
    hidden = file.private_lines()
    text = "\n".join("" if n in hidden else line for n, line in enumerate(file.text.split("\n"), 1))
    for found in reversed(find_secrets(text)):
        text = (
            text[: found.start] + MASK + "\n" * text.count("\n", found.start, found.end) + text[found.end :]
        )
    return mask(text).encode()


def counterpart(snapshot: Snapshot, record: Record) -> Record | None:
    """A record of the whole memory as this snapshot has it, if it does."""
    if snapshot.origin is None:
        return record
    return (
        None
        if record.private
        else snapshot.by_uid.get(record.uid) or snapshot.by_uid.get(snapshot.mask(record.uid))
    )


def public_links(snapshot: Snapshot) -> list[Link]:
    """The snapshot's links. A public view has none from or to anything private."""
    if snapshot.origin is None:
        return snapshot.links
    links = []
    for link in snapshot.origin.links:
        source = counterpart(snapshot, link.source)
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


def public_findings(snapshot: Snapshot, findings: Iterable[Finding]) -> list[Finding]:
    """Of the whole memory's findings, those that tell of nothing private."""
    whole, mask = snapshot.whole, snapshot.mask
    kept = []
    for finding in findings:
        if finding.private or (finding.store and finding.store not in snapshot.by_name):
            continue
        file = whole.by_name[finding.store].files.get(finding.path or "") if finding.store else None
        if file and (
            file.private
            or (finding.line is not None and not finding.uid and finding.line in file.private_lines())
        ):
            continue
        if not any(whole.by_uid[uid].private for uid in filter(None, (finding.uid, *finding.others))):
            path, uid = (value and mask(value) for value in (finding.path, finding.uid))
            others = tuple(map(mask, finding.others))
            kept.append(
                replace(
                    finding,
                    path=path,
                    uid=uid,
                    others=others,
                    message=mask(finding.message),
                    fix=mask(finding.fix),
                )
            )
    return kept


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
    names = {name: name and snapshot.mask(name) for change in kept for name in (change.author, change.host)}
    return [
        change._replace(author=names[change.author] or "", host=names[change.host])
        for change in reversed(kept)
    ]
