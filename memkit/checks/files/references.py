"""Checks on what records point to."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memkit.checks.survey import CommonChecker, Survey
from memkit.formats.shared.checker import Inspection, quoted
from memkit.formats.shared.reader import is_markdown
from memkit.markdown.links import links_in
from memkit.markdown.references import file_part, is_url
from memkit.model.checks import Findings, broken_link
from memkit.model.contents import Contents
from memkit.model.links import Link
from memkit.model.record import DEFINITIONS, Record
from memkit.storage.cache import remembered
from memkit.text.words import listing

CHECKER = CommonChecker()
_NO_PATH = re.compile(r"^[~/$]|[*<>{}…\0]|\.\.\.|-\[[\w-]+\]")
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|pdf|canvas|base|mp[34]|excalidraw)(?:#|$)", re.IGNORECASE
)


def local_path(link: Link) -> str | None:
    """Return the relative path that an unresolved link names, if it names one that could be looked for."""
    if link.target or link.file or is_url(link.ref) or not (path := file_part(link.ref)):
        return None
    return None if _NO_PATH.search(path) else path


def place_of(link: Link, contents: Contents, path: str) -> Path:
    return Path(os.path.normpath(os.path.join(contents.store.root, os.path.dirname(link.source.path), path)))


def line_of_link(link: Link, contents: Contents) -> int:
    record = link.source
    lines = contents.text(record.path).split("\n")[record.line - 1 :]
    if record.shape != "file":
        lines = lines[: record.end_line - record.line + 1]
    text = "\n".join(lines)
    # A name may also be an ordinary word further up, so it is first looked for as a link.
    starts = []
    if link.relation in ("link", "wikilink", "source") and link.ref in (addresses := _address_starts(text)):
        starts.append(addresses[link.ref])
    starts += [text.find(lead + link.ref) for lead in ("mem:", "`", "")]
    start = next((start for start in starts if start >= 0), 0)
    return record.line + text.count("\n", 0, start)


@remembered
def _address_starts(text: str) -> dict[str, int]:
    """Return where each address is first written as a link."""
    return {written.target: written.address_start for written in reversed(links_in(text))}


def is_internal(link: Link, contents: Contents) -> bool:
    """Tell whether a markdown link is meant for the store, and not for the repository around it."""
    if link.relation != "link" or (path := local_path(link)) is None:
        return False
    if not is_markdown(path):
        return False
    place = place_of(link, contents, path)
    if not place.is_relative_to(contents.store.root):
        return False
    folder = place.parent.relative_to(contents.store.root).as_posix()
    if link.source.kind in DEFINITIONS and place.parent.is_dir():
        return True
    return folder == "." or link.source.kind == "pointer" or folder in contents.folders


def _place(link: Link, contents: Contents) -> dict[str, Any]:
    return {"line": line_of_link(link, contents), "subject": link.ref}


@CHECKER.store.adds_to(broken_link)
def _links(inspection: Inspection) -> Findings:
    contents = inspection.contents
    store = inspection.store
    for link in inspection.links_from(store):
        record = link.source
        if link.target or link.file or not record.live or record.category == "log":
            continue
        if link.relation == "wikilink":
            if _ATTACHMENT.search(link.ref):
                continue
            # Agents also write a wikilink to mark a note that is still to be written.
            message = f"no note is called {quoted(link.ref)}"
            fix = "Correct the name, or write that note."
            yield broken_link.at(record, message, severity="note", fix=fix, **_place(link, contents))
        elif is_internal(link, contents):
            path = file_part(link.ref)
            places = [place_of(link, contents, path), *([store.base / path] if store.base else [])]
            tracked = store.repository is not None and path in store.repository.tracked and store.read_only
            if not tracked and not any(map(os.path.exists, places)):
                severity = "error" if record.kind == "pointer" else "warning"
                message = f"{quoted(link.ref)} does not exist"
                yield broken_link.at(record, message, severity=severity, **_place(link, contents))


@CHECKER.store("warning", "`supersedes: event/none`", fix="Correct the reference.")
def dangling_supersedes(inspection: Inspection) -> Findings:
    """A record replaces, or is replaced by, one that does not exist."""
    for link in inspection.links_from(inspection.store):
        if link.relation in ("supersedes", "superseded_by") and not (link.target or link.file):
            if link.source.status != "proposed":
                message = f"{link.relation} names {quoted(link.ref)}, which does not exist"
                line = line_of_link(link, inspection.contents)
                yield dangling_supersedes.at(link.source, message, line=line, subject=link.ref)


@CHECKER.memory(
    "error",
    "two entries that replace each other",
    fix="Publish the right version as a new record, or remove one `supersedes`.",
)
def supersede_cycle(survey: Survey) -> Findings:
    """Records that replace each other, so that none is live."""
    replaces: dict[Record, list[Record]] = defaultdict(list)
    for link in survey.snapshot.links:
        if link.target and link.relation == "supersedes":
            replaces[link.source].append(link.target)
        elif link.target and link.relation == "superseded_by":
            replaces[link.target].append(link.source)
    for cycle in _cycles(replaces):
        first, *others = sorted(cycle, key=lambda record: record.uid)
        message = "it replaces itself"
        if others:
            message = f"it and {listing([r.id for r in others])} replace each other"
        yield supersede_cycle.at(first, f"{message}, so none is live", others=tuple(r.uid for r in others))


def _cycles(edges: dict[Record, list[Record]]) -> Iterator[list[Record]]:
    """Yield each cycle. It searches depth first and without recursion, since a chain can be as long as a ledger."""
    done: set[Record] = set()
    for start in list(edges):
        trail = {} if start in done else {start: iter(dict.fromkeys(edges[start]))}
        while trail:
            node = next(reversed(trail))
            following = next(trail[node], None)
            if following is None:
                done.add(trail.popitem()[0])
            elif following in trail:
                path = list(trail)
                yield path[path.index(following) :]
            elif following not in done:
                trail[following] = iter(dict.fromkeys(edges.get(following, ())))
