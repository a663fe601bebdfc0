"""Records and changes as the rows of a list. There are many, so no template is involved."""

from collections.abc import Iterable
from functools import cache
from html import escape

from markupsafe import Markup

from memkit.display.templates import day
from memkit.formats.shared.agents import CUT, NEVER
from memkit.markdown.plain_text import flattened
from memkit.model.record import Record
from memkit.publish.model import urls, wording
from memkit.publish.model.changes import Update
from memkit.publish.model.site_model import SiteModel
from memkit.text.words import clip, count

_MOST_LINES = 4


class Rows:
    def __init__(self, model: SiteModel) -> None:
        self.model = model
        self._parts = cache(self._parts_of)
        self._link = cache(self._link_to)

    def _link_to(self, record: Record) -> str:
        return f'<a href="{urls.UP}{self.model.urls[record]}">{escape(self.model.groups.title(record))}</a>'

    def link(self, record: Record) -> Markup:
        return Markup(self._link(record))

    def records(self, records: Iterable[Record], placed: bool = True) -> Markup:
        """Draw records as a list. They are not `placed` where its heading says which store they are in."""
        rows = map(self._parts, records)
        return _list([f"{start}{place if placed else ''}{end}" for start, place, end in rows])

    def _parts_of(self, record: Record) -> tuple[str, str, str]:
        model = self.model
        status = wording.standing(record)
        if record.live and (ways := model.audience.get(record)) and ways[0].reach in (CUT, NEVER):
            status = wording.REACHES[ways[0].reach][0].lower()
        badge = ""
        if status != "active":
            badge = f'<span class="mk-status">{escape(status)}</span>'
        sources = len(model.groups.sources(record))
        updates = model.changes.of[record]
        facts = ""
        if record.author and record.author != model.snapshot.by_name[record.store].store.agent:
            facts += f" · {escape(record.author)}"
        changed = updates[0].time if updates else record.date
        if changed:
            facts += f" · {day(changed)}"
        if sources > 1 and record.kind != "pointer":
            facts += f" · {count(sources, 'source')}"
        excerpt = model.groups.excerpt(record)
        return (
            f'<li class="mk-{record.category}">{self._link(record)}{badge}'
            f"{excerpt and f'<p>{escape(excerpt)}</p>'}<small>{wording.noun(record, model.is_guessed(record))}",
            f" · {escape(model.places[record.store])}",
            f"{facts}</small></li>",
        )

    def subject(self, update: Update) -> tuple[str, str]:
        """Return the page that a change leads to, and what it is called."""
        if update.record:
            return self.model.urls[update.record], self.model.groups.title(update.record)
        removed = count(update.removed, "record")
        if update.is_store_gone:
            project = self.model.project_of(None, update.store)
            return urls.list_url("project", project), f"{removed} of a subagent whose folder is gone"
        return urls.store_url(update.store), removed

    def changes(self, updates: Iterable[Update], with_lines: bool = False) -> Markup:
        rows = []
        for update in updates:
            lines = self._lines(update) if with_lines else ""
            if update.record:
                hue = update.record.category
                link = self._link(update.record)
            else:
                url, title = self.subject(update)
                hue = "log"
                link = f'<a href="{urls.UP}{url}">{title}</a>'
            when = f"{day(update.time)} · "
            who = f"by {update.author} · " if update.author else ""
            place = self.model.places[update.store]
            small = escape(f"{when}{who}{place.partition(' · ')[0] if update.is_store_gone else place}")
            rows.append(
                f'<li class="mk-{hue}">{update.change.capitalize()} {link}{lines}<small>{small}</small></li>'
            )
        return _list(rows)

    def _lines(self, update: Update) -> str:
        """Draw what an edit wrote. The words that it replaced are not published."""
        record = update.record
        if record is None or update.change != "edited":
            return ""
        lines = self.model.publication.past.lines.get((update.commit, record.uid), [])
        if (
            record.shape == "entry"
            and not lines
            and not record.titled
            and update == self.model.changes.of[record][0]
        ):
            lines = [record.body]
        shown = "".join(
            f"<ins>+ {escape(clip(flattened(line[:600]), 200))}</ins>" for line in lines[:_MOST_LINES]
        )
        if len(lines) > _MOST_LINES:
            shown += f"<small>and {count(len(lines) - _MOST_LINES, 'more line')}</small>"
        return shown and f'<div class="mk-lines">{shown}</div>'


def _list(rows: list[str]) -> Markup:
    return Markup(f'<ul class="mk-rows">{"".join(rows)}</ul>' if rows else "")
