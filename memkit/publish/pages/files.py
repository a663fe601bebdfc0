"""A page for each file of entries or sections, to read whole, with marks in its margin."""

from collections.abc import Iterable, Iterator
from functools import partial

from markupsafe import Markup

from memkit.display.templates import render
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, CUT
from memkit.markdown import frontmatter
from memkit.markdown.blocks import blocks_of
from memkit.model import view
from memkit.model.contents import File
from memkit.model.record import Record
from memkit.publish.model import urls, wording
from memkit.publish.model.reach import by_reach
from memkit.publish.model.remarks import Remark, Remarks, Ruled
from memkit.publish.model.site_model import Page, SiteModel
from memkit.publish.pages.html import to_html
from memkit.publish.pages.marking import markable_lines, marked_html
from memkit.publish.pages.records import link_targets, source_link
from memkit.text.groups import grouped

_SIGNS = {
    "holds": ("good", "✓ holds"),
    "false": ("error", "✗ false"),
    "false-claim": ("error", "✗ false"),
    "recheck": ("warning", "? recheck"),
    "contradiction": ("error", "⇄ conflict"),
}
"""The tone and the words in the margin, for a claim's state or a finding's check."""


def file_pages(remarks: Remarks, files: Iterable[File]) -> Iterator[Page]:
    for file in files:
        if file.document and file.records:
            title = f"{file.path} in {remarks.model.places[file.store.name]}"
            yield Page(urls.document_url(file.store.name, file.path), title, partial(_page, remarks, file))


def summary_html(model: SiteModel, file: File) -> Markup:
    """Return a file's text without its title, to stand inside another page."""
    titles = [block for block in blocks_of(file.text)[:1] if block.kind == "heading" and block.level == 1]
    return to_html(
        _text_of(file, max((title.end_line for title in titles), default=0)), _links(model, file).get
    )


def _text_of(file: File, skipped: int = 0) -> str:
    """Return the text with its frontmatter and some first lines blanked, so that lines keep their numbers."""
    skipped = max(skipped, frontmatter.parse(file.text).body_line - 1)
    return "\n" * skipped + "\n".join(file.text.split("\n")[skipped:])


def _links(model: SiteModel, file: File) -> dict[str, str]:
    return link_targets(link for record in file.records for link in model.outgoing.get(record, ()))


def _page(remarks: Remarks, file: File) -> str:
    model = remarks.model
    text = _text_of(file)
    markable = markable_lines(text)
    reaches = {record: _reach_of(model, record) for record in file.records}
    margin: dict[int, Markup] = {}
    for record, reach in reaches.items():
        line = next((n for n in range(record.line, record.end_line + 1) if n in markable), 0)
        if line:
            margin[line] = _reach_mark(model, record, reach, line)
    placed: list[tuple[int, Remark | Ruled]] = []
    signs = []
    for record, line, remark in remarks.on(file.records):
        passage = remarks.passage(record, line) or record
        end = next((n for n in range(passage.end_line, passage.line - 1, -1) if n in markable), 0)
        placed.append((end, remark))
        sign = _SIGNS.get(remark.state if isinstance(remark, Ruled) else remark.check)
        if sign and passage.line in markable:
            signs.append((passage.line, sign))
    by_end = grouped(placed)
    loose = by_end.pop(0, [])
    ends = {end: Markup(render("site/remarks.html", remarks=own, urls=urls)) for end, own in by_end.items()}
    past_the_cut = _past_the_cut(model, reaches)
    cut = next(iter(past_the_cut), None)
    cut_words = "Cut off" if cut and reaches[cut] == CUT else "If loaded, cut off"
    if cut and (before := max((n for n in markable if n < cut.line), default=0)):
        rule = Markup('<span class="mk-cut-line" id="cut">✂ {} from line {}</span>').format(
            cut_words, cut.line
        )
        ends[before] = ends.get(before, Markup()) + rule
    link_to = source_link(model, file)
    return render(
        "site/document.html",
        file=file,
        text=marked_html(text, _links(model, file).get, _gutters(margin, signs), ends),
        loose=loose,
        cut=cut,
        cut_count=len(past_the_cut),
        cut_words=cut_words,
        ways=by_reach(model.audience.get(file.records[0], ()), file.store),
        source=link_to and link_to(1),
        place=model.places[file.store.name],
        urls=urls,
        wording=wording,
    )


def _past_the_cut(model: SiteModel, reaches: dict[Record, str]) -> list[Record]:
    """List the entries that are cut off, or that would be if a tool loaded their store."""
    own_view = model.publication.store_views.get(next(iter(reaches)).store)
    states = own_view.states if own_view else {}
    return [
        r
        for r, reach in reaches.items()
        if reach == CUT or (states.get(r) == view.CUT and not r.is_instruction)
    ]


def _reach_of(model: SiteModel, record: Record) -> str:
    """Return how a record reaches the tool that it reaches best."""
    ways = model.audience.get(record)
    if not (ways and record.live):
        return ""
    # A subagent's index is conditional only in that the subagent must be started.
    is_subagents_own = ways[0].reach == CONDITIONAL and model.file_of(record).store.agent
    return ALWAYS if is_subagents_own else ways[0].reach


def _reach_mark(model: SiteModel, record: Record, reach: str, line: int) -> Markup:
    word = wording.REACHES[reach][0].lower() if reach else wording.standing(record)
    # Others link to the record's first line, which may be one that takes no mark.
    anchor = Markup('<span id="L{}"></span>').format(record.line) if line != record.line else ""
    link = Markup('<a href="{}{}" class="mk-{}">{}</a>').format(
        urls.UP, model.urls[record], reach or "never", word
    )
    return anchor + link


def _gutters(margin: dict[int, Markup], signs: list[tuple[int, tuple[str, str]]]) -> dict[int, Markup]:
    marks = dict(margin)
    for line, sign in dict.fromkeys(signs):
        marks[line] = marks.get(line, Markup()) + Markup('<b class="mk-{}">{}</b>').format(*sign)
    gutter = Markup('<span class="mk-gutter" id="L{0}"><i>{0}</i>{1}</span>')
    return {line: gutter.format(line, own) for line, own in marks.items()}
