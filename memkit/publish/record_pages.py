"""A page for each record, and for each document that can be read whole."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from markupsafe import Markup

from memkit.formats import FORMATS
from memkit.formats.contents import File
from memkit.formats.documents import blocks_of
from memkit.formats.links import Link
from memkit.formats.model import Record
from memkit.git.locations import file_url, web_url
from memkit.publish import urls
from memkit.publish.markdown import to_html
from memkit.publish.model import Page, SiteModel, target_url
from memkit.text import frontmatter
from memkit.text.fields import as_text
from memkit.text.templates import render
from memkit.text.words import clip, one_line, plain

_SHOWN_ELSEWHERE = """id type kind name title description summary body tags agent date created created_at updated
    project status metadata supersedes superseded_by related""".split()
_MOST_LISTED = 30


class Mention(NamedTuple):
    url: str
    title: str
    note: str


def _targets(links: Iterable[Link]) -> dict[str, str]:
    return {link.ref: urls.UP + url for link in links if (url := target_url(link))}


def record_pages(model: SiteModel) -> Iterator[Page]:
    for contents in model.snapshot.stores:
        store = contents.store
        forge = web_url(store.repository.remote) if store.repository and store.commit else None
        prefix = store.repository.prefix(store.root) if store.repository else ""
        for file in contents.files.values():
            # The last commit that changed the file, so that other commits leave its pages as they are.
            changes = (
                [model.history[r.uid][0] for r in file.records if r.uid in model.history] if forge else []
            )
            commit = max(changes, key=lambda change: change.time).commit if changes else store.commit
            for record in file.records:
                source = (
                    file_url(forge, commit, prefix + file.path, record.line) if forge and commit else None
                )
                values = _values(model, record, file, source)
                yield Page(
                    model.urls[record],
                    record.title,
                    partial(_record_html, record, values),
                    f"{model.keys[record]}{values}",
                )
            if file.document and file.records:
                title = f"{file.path} in {store.name}"
                yield Page(
                    urls.document_url(store.name, file.path), title, partial(_document_page, model, file)
                )


def _values(model: SiteModel, record: Record, file: File, source: str | None) -> dict[str, Any]:
    """Plain values only: with the record, they are the page's key."""

    def mentions(records: list[Record]) -> list[Mention]:
        return [
            Mention(model.urls[r], r.title, r.store if r.live else f"{r.store}, {r.status}")
            for r in records[:_MOST_LISTED]
        ]

    links, chain = model.outgoing.get(record, []), model.chain(record)
    linked = [
        link.target
        for link in links
        if link.target and link.target not in chain and not (link.file and link.file.document)
    ]
    backlinks = [other for other in model.backlinks.get(record, ()) if other not in chain]
    return {
        "url": model.urls[record],
        "tool": FORMATS[file.store.format].label,
        "modelled": FORMATS[file.store.format].reader.modelled_keys,
        "document": file.document,
        "source": source,
        "targets": _targets(links),
        "references": [
            link.ref for link in links if not link.target and (link.relation, link.ref) in record.cites
        ],
        "chain": mentions(chain),
        "links": mentions(list(dict.fromkeys(linked))),
        "backlinks": mentions(backlinks),
        "similar": mentions([r for r in model.similar(record) if r not in linked and r not in backlinks]),
        "findings": [
            (f.severity, f.check, f.message, f.fix)
            for f in model.findings_of.get(record.uid, ())[:_MOST_LISTED]
        ],
        "history": [
            (c.time, c.change, c.author, c.commit[:7])
            for c in model.history.get(record.uid, ())[:_MOST_LISTED]
        ],
    }


def _record_html(record: Record, values: dict[str, Any]) -> str:
    resolve, body = values["targets"].get, record.body
    first, _, rest = body.partition("\n")
    if record.titled and first.startswith("#") and plain(first.lstrip("#")) == record.title:
        body = rest
    fields = [
        (key, clip(one_line(", ".join(map(as_text, value if isinstance(value, list) else [value]))), 300))
        for key, value in record.meta.items()
        if key not in (*_SHOWN_ELSEWHERE, *values["modelled"])
        and value not in (None, "", [], {})
        and not (record.shape == "entry" and key != "heading")
    ]
    adds_to_title = record.summary and record.summary.rstrip(".") != record.title
    summary, body = to_html(record.summary, resolve) if adds_to_title else "", to_html(body, resolve)
    return render(
        "site/record.html", record=record, summary=summary, body=body, fields=fields, urls=urls, **values
    )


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
        "site/document.html", file=file, text=document_html(model, file), entries=entries, urls=urls
    )
