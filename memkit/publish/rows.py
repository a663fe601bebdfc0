"""Records and changes as the rows of a list. There are many, so no template is involved."""

from collections.abc import Iterable

from markupsafe import Markup, escape

from memkit.formats.agents import CUT, NEVER
from memkit.formats.model import Record
from memkit.publish import urls, wording
from memkit.publish.model import SiteModel
from memkit.publish.story import Update
from memkit.text.templates import day
from memkit.text.words import count


class Rows:
    def __init__(self, model: SiteModel) -> None:
        self.model = model
        self._made: dict[tuple[Record, bool], str] = {}

    def link(self, record: Record) -> Markup:
        return Markup(
            f'<a href="{urls.UP}{self.model.urls[record]}">{escape(self.model.things.title(record))}</a>'
        )

    def records(self, records: Iterable[Record], placed: bool = True) -> Markup:
        """Not `placed` where the list's heading says which store they are in."""
        rows = []
        for record in records:
            if (record, placed) not in self._made:
                self._made[record, placed] = self._row(record, placed)
            rows.append(self._made[record, placed])
        return _list(rows)

    def _row(self, record: Record, placed: bool) -> str:
        model, status = self.model, wording.standing(record)
        if record.live and (ways := model.audience.get(record)) and ways[0].reach in (CUT, NEVER):
            status = wording.REACHES[ways[0].reach][0].lower()
        badge = f'<span class="mk-status">{escape(status)}</span>' if status != "active" else ""
        sources, last = len(model.things.sources(record)), model.story.of[record][:1]
        facts = [
            wording.noun(record),
            placed and model.places[record.store],
            record.author != model.snapshot.by_name[record.store].store.agent and record.author,
            day(last[0].time if last else record.date),
            sources > 1 and record.kind != "pointer" and count(sources, "source"),
        ]
        excerpt, small = (
            model.things.excerpt(record),
            " · ".join(fact for fact in facts if isinstance(fact, str) and fact),
        )
        return (
            f'<li class="mk-{record.category}">{self.link(record)}{badge}'
            f"{excerpt and f'<p>{escape(excerpt)}</p>'}<small>{escape(small)}</small></li>"
        )

    def subject(self, update: Update) -> tuple[str, str]:
        """The page that a change leads to, and what it is called."""
        if update.record:
            return self.model.urls[update.record], self.model.things.title(update.record)
        return urls.store_url(update.store), count(update.removed, "record")

    def changes(self, updates: Iterable[Update], dated: bool = True) -> Markup:
        rows = []
        for update in updates:
            url, title = self.subject(update)
            facts = [
                day(update.time) * dated,
                update.author and f"by {update.author}",
                self.model.places[update.store],
            ]
            hue, small = update.record.category if update.record else "log", " · ".join(filter(None, facts))
            rows.append(
                f'<li class="mk-{hue}">{update.change.capitalize()} <a href="{urls.UP}{url}">{escape(title)}</a>'
                f"<small>{escape(small)}</small></li>"
            )
        return _list(rows)


def _list(rows: list[str]) -> Markup:
    return Markup(f'<ul class="mk-rows">{"".join(rows)}</ul>' if rows else "")
