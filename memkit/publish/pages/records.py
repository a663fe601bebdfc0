"""A page for each record, and for each document that can be read whole."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from markupsafe import Markup

from memkit.display.templates import day, render
from memkit.formats import FORMATS
from memkit.formats.shared.agents import CUT, NEVER
from memkit.git.locations import commit_url, file_url
from memkit.markdown.plain_text import plain
from memkit.model.contents import File
from memkit.model.links import Link
from memkit.model.record import Record
from memkit.publish.model import urls, wording
from memkit.publish.model.reach import by_reach
from memkit.publish.model.related import shared_passage
from memkit.publish.model.remarks import Remark, Remarks, Ruled
from memkit.publish.model.site_model import Page, SiteModel, target_url
from memkit.publish.pages.html import Resolver
from memkit.publish.pages.marking import markable_lines, marked_html
from memkit.text.dates import try_date
from memkit.text.fields import as_list, as_text
from memkit.text.groups import grouped
from memkit.text.words import clip, one_line

_SHOWN_ELSEWHERE = """id type kind name title description summary body tags agent date created created_at updated
    project status metadata supersedes superseded_by related""".split()
_MOST_LISTED = 30
_NOTHING_MORE: dict[str, Any] = {"targets": {}, "more_findings": 0} | dict.fromkeys(
    "sources links backlinks related versions holding replaced remarks".split(), ()
)
_encode = msgspec.json.Encoder().encode


class Mention(NamedTuple):
    url: str
    title: str
    note: str
    text: str = ""


def link_targets(links: Iterable[Link]) -> dict[str, str]:
    return {link.ref: urls.UP + url for link in links if (url := target_url(link))}


def record_pages(remarks: Remarks, files: Iterable[File]) -> Iterator[Page]:
    """Yield a page for each record.

    With the record, a page's `values` are all that it shows, and so they are its key.
    """
    model = remarks.model
    for file in files:
        link_to = source_link(model, file)
        for record in file.records:
            values = _about(model, record, file)
            related: list[Record] = []
            values["source"] = link_to and link_to(record.line)
            if record in model.connected:
                values |= _relations(model, record)
                related = [model.snapshot.by_uid[uid] for _, uid, *_ in values["related"]]
            line = model.groups.index_lines.get(record)
            if record.uid in model.findings_of or record.uid in model.claims_of or line:
                values |= _findings(remarks, record, line and line.record)
            key = model.snapshot.key(record) + _encode(values).decode()
            yield Page(values["url"], values["title"], partial(_record_html, record, values, related), key)


def source_link(model: SiteModel, file: File) -> Callable[[int], str] | None:
    """Return a maker of links to a file on its forge, at the last commit that changed it, so that other commits
    leave its pages alone.
    """
    store = file.store
    forge = model.forges.get(store.name)
    if not (forge and store.repository and store.commit):
        return None
    changes = [u for r in file.records for u in model.changes.of[r][:1] if u.commit]
    if changes:
        commit = max(changes, key=lambda change: change.time).commit
    else:
        commit = store.commit
    return partial(file_url, forge, commit, store.repository.prefix(store.root) + file.path)


def _mention(model: SiteModel, r: Record) -> Mention:
    standing = "" if r.live else f", {wording.standing(r)}"
    return Mention(model.urls[r], model.groups.title(r), model.places[r.store] + standing)


def _mentions(model: SiteModel, records: Collection[Record]) -> list[Mention]:
    if not records:
        return []
    return [_mention(model, record) for record in islice(records, _MOST_LISTED)]


def _about(model: SiteModel, record: Record, file: File) -> dict[str, Any]:
    groups = model.groups
    updates = model.changes.of[record]
    forge = model.forges.get(record.store)
    links = model.outgoing.get(record, ())
    line = groups.index_lines.get(record)
    ways = model.audience.get(record, ()) if record.live else ()
    created = record.created
    if record.shape == "entry" and updates:
        # Git dates an entry by its present words, and its history may begin with earlier ones.
        created = min(updates[-1].time, created or updates[-1].time)
    return {
        "created": day(created),
        "url": model.urls[record],
        "title": groups.title(record),
        "hook": line.hook if line else "",
        "heading": groups.heading(record),
        "label": wording.store_label(file.store),
        "modelled": FORMATS[file.store.format].reader.modelled_keys,
        "place_url": model.place_url(record) if file.document else "",
        "noun": wording.noun(record, model.is_guessed(record)),
        "references": [k.ref for k in links if not k.target and (k.relation, k.ref) in record.cites],
        "unseen": (ways[0].reason,) if ways and ways[0].reach in (CUT, NEVER) else None,
        "ways": by_reach(ways, file.store),
        "history": [
            (
                u.change,
                day(u.time),
                u.author,
                u.commit[:7],
                forge and u.commit and commit_url(forge, u.commit),
            )
            for u in updates[:_MOST_LISTED]
        ],
    }


def _relations(model: SiteModel, record: Record) -> dict[str, Any]:
    """Gather the other records that a page names, each of them once."""
    links = model.outgoing.get(record, ())
    groups = model.groups
    versions = model.versions.around(record)
    line = groups.index_lines.get(record)
    sources = groups.sources(record) if record.kind != "pointer" else []
    told = {*versions, *sources, line and line.record}
    linked = dict.fromkeys(
        k.target for k in links if k.target and k.target not in told and not (k.file and k.file.document)
    )
    backlinks = [other for other in model.backlinks.get(record, ()) if other not in told]
    told.update(linked, backlinks, [groups.whole(record)])
    return {
        "targets": link_targets(links),
        "sources": [
            Mention(model.urls[r], r.path, model.places[r.store])
            for r in sources[:_MOST_LISTED]
            if r is not record
        ],
        "links": _mentions(model, linked),
        "backlinks": _mentions(model, backlinks),
        "related": [
            (_mention(model, other), other.uid, model.snapshot.key(other), terms)
            for uid, terms in model.publication.related.get(record.uid, ())
            if (other := model.snapshot.by_uid[uid]) not in told
        ],
        "versions": [_version(model, version) for version in versions],
        "holding": _mentions(model, [] if record.live else model.versions.holding(record)),
        "replaced": _mentions(model, [r for r in model.versions.older.get(record, ()) if not r.live]),
    }


def _version(model: SiteModel, r: Record) -> Mention:
    first = model.changes.of[r][-1:]
    when = r.created or (first[0].time if first else None)
    who = r.author or (first[0].author if first else None)
    return Mention(
        model.urls[r], model.groups.title(r), ", ".join(filter(None, [day(when), who, wording.standing(r)]))
    )


def _findings(remarks: Remarks, record: Record, index_line: Record | None) -> dict[str, Any]:
    placed = []
    for about, line, remark in remarks.on(filter(None, (record, index_line))):
        passage = remarks.passage(record, line) if about is record else None
        placed.append((passage.end_line - record.body_line + 1 if passage else 0, remark))
    findings = [pair for pair in placed if isinstance(pair[1], Remark)]
    return {
        "remarks": [*findings[:_MOST_LISTED], *(pair for pair in placed if isinstance(pair[1], Ruled))],
        "more_findings": max(0, len(findings) - _MOST_LISTED),
    }


def _body(
    record: Record, title: str, remarks: list[tuple[int, Remark | Ruled]], resolve: Resolver
) -> tuple[Markup, list[Remark | Ruled]]:
    """Return the text with each remark after its passage, and the remarks that have no such place."""
    if record.shape in ("line", "json"):
        typed = Markup('<p class="mk-typed">{}</p>').format(wording.as_typed(record.body))
        return typed, [remark for _, remark in remarks]
    first, newline, rest = record.body.partition("\n")
    is_titled_twice = record.titled and first.startswith("#") and plain(first.lstrip("#")) == title
    text = newline + rest if is_titled_twice else record.body
    markable = markable_lines(text) if remarks else set()
    placed = grouped((line, remark) for line, remark in remarks if line in markable)
    ends = {line: Markup(render("site/remarks.html", remarks=own, urls=urls)) for line, own in placed.items()}
    return marked_html(text, resolve, {}, ends), [remark for line, remark in remarks if line not in placed]


def _record_html(record: Record, values: dict[str, Any], related: list[Record]) -> str:
    values = _NOTHING_MORE | values
    fields = [
        (key, clip(text, 300))
        for key, value in record.meta.items()
        if key not in _SHOWN_ELSEWHERE and record.shape != "entry" and value not in (None, "", [], {})
        for text in [one_line(", ".join(map(as_text, as_list(value))))]
        if key not in values["modelled"] or (record.shape == "file" and not try_date(text))
    ]
    title = values["title"]
    summary = record.summary or values["hook"]
    body, loose = _body(record, title, values["remarks"], values["targets"].get)
    # An entry with no title of its own is headed by its first words, so they need not come twice.
    if not record.titled and len(loose) == len(values["remarks"]) and record.body.rstrip(".。") == title:
        body = Markup()
    page = {
        "summary": summary if plain(summary).rstrip(".。") != title.rstrip(".。") else "",
        "is_quoted": _opens_with(record, summary, title, has_body=bool(body)),
        "body": body,
        "loose": loose,
        "fields": fields,
        "related": [
            mention._replace(text=shared_passage(other.text, terms))
            for (mention, *_, terms), other in zip(values["related"], related, strict=True)
        ],
    }
    return render("site/record.html", record=record, urls=urls, wording=wording, **values | page)


def _opens_with(record: Record, summary: str, title: str, has_body: bool) -> bool:
    """Tell whether a title only repeats the first words of what is shown below it."""
    start = title.rstrip("…")
    if record.titled:
        return title != record.title and plain(summary).startswith(start) and len(summary) > len(title) + 2
    return has_body and plain(record.text[:300]).startswith(start)
