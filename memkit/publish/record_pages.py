"""A page for each record, and for each document that can be read whole."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from markupsafe import Markup

from memkit.formats import FORMATS
from memkit.formats.agents import CUT, NEVER
from memkit.formats.contents import File
from memkit.formats.documents import blocks_of
from memkit.formats.links import Link
from memkit.formats.model import Finding, Record
from memkit.git.locations import commit_url, file_url
from memkit.publish import urls, wording
from memkit.publish.audience import tool_label
from memkit.publish.markdown import Resolver, to_html
from memkit.publish.model import Page, SiteModel, target_url
from memkit.publish.remarks import Remark, Remarks
from memkit.text import frontmatter
from memkit.text.dates import try_date
from memkit.text.fields import as_text
from memkit.text.groups import grouped
from memkit.text.templates import day, render
from memkit.text.words import clip, one_line, plain

_SHOWN_ELSEWHERE = """id type kind name title description summary body tags agent date created created_at updated
    project status metadata supersedes superseded_by related""".split()
_MOST_LISTED = 30
# A noncharacter marks the end of a passage while the text is rendered.
_MARK = "\ufdd1"
_BLOCK_END = re.compile(r"```|~~~|^(?: {4}|\t)|^\[[^\]]*\]:")


class Mention(NamedTuple):
    url: str
    title: str
    note: str
    text: str = ""


def _targets(links: Iterable[Link]) -> dict[str, str]:
    return {link.ref: urls.UP + url for link in links if (url := target_url(link))}


def record_pages(remarks: Remarks) -> Iterator[Page]:
    model = remarks.model
    for contents in model.snapshot.stores:
        store = contents.store
        forge = model.forges.get(store.name)
        prefix = store.repository.prefix(store.root) if store.repository else ""
        for file in contents.files.values():
            # The last commit that changed the file, so that other commits leave its pages as they are.
            changes = [u for r in file.records for u in model.story.of[r][:1] if u.commit] if forge else []
            commit = max(changes, key=lambda change: change.time).commit if changes else store.commit
            for record in file.records:
                source = (
                    file_url(forge, commit, prefix + file.path, record.line) if forge and commit else None
                )
                values = {"source": source, **_about(model, record, file, forge), **_trust(remarks, record)}
                draw = partial(_record_html, record, values)
                yield Page(model.urls[record], values["title"], draw, f"{model.keys[record]}{values}")
            if file.document and file.records:
                title = f"{file.path} in {model.places[store.name]}"
                yield Page(
                    urls.document_url(store.name, file.path), title, partial(_document_page, model, file)
                )


def _mentions(model: SiteModel, records: Iterable[Record]) -> list[Mention]:
    return [
        Mention(
            model.urls[r],
            model.things.title(r),
            model.places[r.store] + f", {wording.standing(r)}" * (not r.live),
        )
        for r in list(records)[:_MOST_LISTED]
    ]


def _about(model: SiteModel, record: Record, file: File, forge: str | None) -> dict[str, Any]:
    """Plain values only: with the record, they are the page's key."""
    links, things = model.outgoing.get(record, []), model.things
    whole, line = things.whole(record), things.index_lines.get(record)
    sources = things.sources(record) if record.kind != "pointer" else []
    told = {*model.versions.around(record), *sources, line and line.record}
    linked = dict.fromkeys(
        k.target for k in links if k.target and k.target not in told and not (k.file and k.file.document)
    )
    backlinks = [other for other in model.backlinks.get(record, ()) if other not in told]
    told.update(linked, backlinks, [whole])
    # Git dates an entry by its present words, and its history may begin with earlier ones.
    first = model.story.of[record][-1:] if record.shape == "entry" else []
    return {
        "created": day(min(filter(None, [record.created, *(u.time for u in first)]), default=None)),
        "url": model.urls[record],
        "title": things.title(record),
        "hook": line.hook if line else "",
        "heading": things.heading(record),
        "label": wording.store_label(file.store),
        "modelled": FORMATS[file.store.format].reader.modelled_keys,
        "document": file.document,
        "targets": _targets(links),
        "references": [k.ref for k in links if not k.target and (k.relation, k.ref) in record.cites],
        "sources": [
            Mention(model.urls[r], r.path, model.places[r.store])
            for r in sources[:_MOST_LISTED]
            if r is not record
        ],
        "links": _mentions(model, linked),
        "backlinks": _mentions(model, backlinks),
        "related": [
            _mentions(model, [other])[0]._replace(text=text)
            for uid, text in model.related.get(record.uid, ())
            if (other := model.snapshot.by_uid[uid]) not in told
        ],
        "history": [
            (
                u.change,
                day(u.time),
                u.author,
                u.commit[:7],
                forge and u.commit and commit_url(forge, u.commit),
            )
            for u in model.story.of[record][:_MOST_LISTED]
        ],
    }


def _trust(remarks: Remarks, record: Record) -> dict[str, Any]:
    model = remarks.model

    def version(r: Record) -> Mention:
        first = model.story.of[r][-1:]
        when, who = (
            r.created or (first[0].time if first else None),
            r.author or (first[0].author if first else None),
        )
        note = ", ".join(filter(None, [day(when), who, wording.standing(r)]))
        return Mention(model.urls[r], model.things.title(r), note)

    def placed(finding: Finding) -> tuple[int, Remark]:
        passage = remarks.passage(record, finding.line if finding.uid == record.uid else None)
        return passage.end_line - record.body_line if passage else -1, remarks.of(finding)

    store = model.snapshot.by_name[record.store].store
    ways = model.audience.get(record, []) if record.live else []
    line = model.things.index_lines.get(record)
    own, indexed = (model.findings_of.get(r.uid, []) if r else [] for r in (record, line and line.record))
    findings = list({id(finding): finding for finding in (*own, *indexed)}.values())
    return {
        "versions": list(map(version, model.versions.around(record))),
        "holding": _mentions(model, [] if record.live else model.versions.holding(record)),
        "replaced": _mentions(model, [r for r in model.versions.older.get(record, ()) if not r.live]),
        "unseen": (ways[0].reason,) if ways and ways[0].reach in (CUT, NEVER) else None,
        "ways": [
            (reach, ", ".join(tool_label(way.tool, store) for way in same), reason)
            for (reach, reason), same in grouped(
                ((w.reach, w.reason * (w.reach != NEVER)), w) for w in ways
            ).items()
        ],
        "remarks": list(map(placed, findings[:_MOST_LISTED])),
        "more_findings": max(0, len(findings) - _MOST_LISTED),
    }


def _body(
    record: Record, remarks: list[tuple[int, Remark]], resolve: Resolver
) -> tuple[Markup, list[Remark]]:
    """The text with each remark after its passage, and the remarks that have no such place."""
    everything = [remark for _, remark in remarks]
    if record.shape in ("line", "json"):
        return Markup('<p class="mk-typed">{}</p>').format(wording.as_typed(record.body)), everything
    lines = record.body.replace(_MARK, "\ufffd").split("\n")
    if record.titled and lines[0].startswith("#") and plain(lines[0].lstrip("#")) == record.title:
        lines[0] = ""
    placed = grouped(
        (at, remark) for at, remark in remarks if 0 <= at < len(lines) and not _BLOCK_END.search(lines[at])
    )
    marked = [
        re.sub(r"\|?\s*$", rf" {_MARK}\g<0>", s, count=1) if n in placed else s for n, s in enumerate(lines)
    ]
    first, *rest = to_html("\n".join(marked), resolve).split(_MARK)
    if len(rest) != len(placed):
        return to_html("\n".join(lines), resolve), everything
    notes = (Markup(render("site/remarks.html", remarks=placed[at], urls=urls)) for at in sorted(placed))
    body = first + Markup().join(note + part for note, part in zip(notes, rest, strict=True))
    return body, [remark for at, remark in remarks if at not in placed]


def _record_html(record: Record, values: dict[str, Any]) -> str:
    fields = [
        (key, clip(text, 300))
        for key, value in record.meta.items()
        if key not in _SHOWN_ELSEWHERE and record.shape != "entry" and value not in (None, "", [], {})
        for text in [one_line(", ".join(map(as_text, value if isinstance(value, list) else [value])))]
        if key not in values["modelled"] or (record.shape == "file" and not try_date(text))
    ]
    title, summary = values["title"], record.summary or values["hook"]
    body, loose = _body(record, values["remarks"], values["targets"].get)
    # An entry with no title of its own is headed by its first words, so they need not come twice.
    if not record.titled and len(loose) == len(values["remarks"]) and record.body.rstrip(".。") == title:
        body = Markup()
    page = {
        "summary": summary if summary.rstrip(".。") != title else "",
        "is_quoted": not record.titled
        and bool(body)
        and plain(record.text[:300]).startswith(title.rstrip("…")),
        "body": body,
        "loose": loose,
        "fields": fields,
    }
    return render("site/record.html", record=record, urls=urls, wording=wording, **values, **page)


def document_html(model: SiteModel, file: File) -> Markup:
    """The whole text without its frontmatter, title and comments, which are not memory."""
    text = file.text
    blocks = blocks_of(text)
    skipped = [
        b for b in blocks if b.kind == "comment" or (b.kind == "heading" and b.level == 1 and b is blocks[0])
    ]
    hidden = {line for block in skipped for line in range(block.line, block.end_line + 1)}
    start = frontmatter.parse(text).body_line
    kept = "\n".join(
        line for number, line in enumerate(text.split("\n"), 1) if number >= start and number not in hidden
    )
    links = (link for record in file.records for link in model.outgoing.get(record, ()))
    return to_html(kept, _targets(links).get)


def _document_page(model: SiteModel, file: File) -> str:
    entries = [(model.urls[record], record.title) for record in file.records[:200]]
    return render(
        "site/document.html",
        file=file,
        text=document_html(model, file),
        entries=entries,
        place=model.places[file.store.name],
        urls=urls,
    )
