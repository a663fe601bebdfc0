"""Home, health, the agent views and search."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any

from memkit.analysis.tables import health_table, period_start
from memkit.formats import FORMATS
from memkit.formats.model import CATEGORIES, Finding
from memkit.formats.view import CUT, LOADED, View
from memkit.health.catalogue import all_checks
from memkit.publish import urls
from memkit.publish.list_pages import Lists, paginate
from memkit.publish.model import Page, SiteModel
from memkit.publish.record_pages import document_html
from memkit.tables.context import store_view
from memkit.text.groups import grouped
from memkit.text.templates import render

_WEEKS = 26


class Overviews:
    def __init__(self, model: SiteModel, lists: Lists) -> None:
        self.model, self.lists, self.snapshot = model, lists, model.snapshot

    @cached_property
    def health(self) -> list[dict[Any, Any]]:
        table = health_table(self.snapshot, self.model.findings)
        return table.sort_values("score", kind="stable").to_dict("records")

    def pages(self) -> Iterator[Page]:
        yield Page("index.html", "Home", self._home)
        yield Page("search.html", "Search", self._search)
        yield from self._health_pages()
        views = {name: store_view(self.snapshot, name) for name in self.snapshot.by_name}
        yield Page("agents.html", "Agent view", partial(self._agents, views))
        for name, view in views.items():
            yield Page(
                urls.store_url(name, "agent"), f"What agents see of {name}", partial(self._agent, name, view)
            )

    def _place(self, finding: Finding) -> tuple[Finding, str | None, str]:
        """The finding with the page that it leads to, and that page's name."""
        if record := self.snapshot.by_uid.get(finding.uid or ""):
            return finding, self.model.urls[record], record.title
        return finding, urls.store_url(finding.store) if finding.store else None, finding.store

    def _home(self) -> str:
        model, live = self.model, Counter(record.category for record in self.snapshot.records if record.live)
        summaries = [
            c.files[name]
            for c in self.snapshot.stores
            if (name := FORMATS[c.store.format].reader.summary_file)
            and c.store.tier == "org"
            and c.records_in(name)
        ]
        built_from = {
            (s.repository.name, s.commit[:7])
            for c in self.snapshot.stores
            if (s := c.store).repository and s.commit
        }
        stores = sorted(self.snapshot.stores, key=lambda contents: -len(contents.records))
        return render(
            "site/home.html",
            model=model,
            live=live,
            is_demo=self.snapshot.request.demo,
            projects=len(self.lists.facets["project"]),
            this_week=sum(
                timedelta(0) <= model.now - update.time <= timedelta(7) for update in model.updates
            ),
            severities=Counter(finding.severity for finding in model.findings),
            summaries=[(file, document_html(model, file)) for file in summaries[:3]],
            stores=[(c.store.name, len(c.records)) for c in stores[:12]],
            chart=self._chart(),
            updates=[update for update in model.updates[:200] if update.record.kind != "pointer"][:7],
            worst=[self._place(finding) for finding in model.findings[:5] if finding.severity != "note"],
            built_from=sorted((self.snapshot.mask(name), commit) for name, commit in built_from),
            urls=urls,
        )

    def _chart(self) -> dict[str, Any] | None:
        """The half year up to the last week in which anything was written."""
        table = self.model.analysis.activity("category", "week")
        weeks: dict[datetime, dict[str, int]] = defaultdict(dict)
        for period, category, records in table.to_numpy():
            if period <= self.model.now:
                weeks[period.to_pydatetime()][category] = records
        if not weeks:
            return None
        end = period_start(max(weeks), "week")
        bars = [
            (start, weeks.get(start, {}))
            for start in (end - timedelta(weeks=n) for n in reversed(range(_WEEKS)))
        ]
        used = [category for category in CATEGORIES if any(category in counts for _, counts in bars)]
        return {"bars": bars, "peak": max(sum(counts.values()) for _, counts in bars), "categories": used}

    def _search(self) -> str:
        records = self.snapshot.records
        filters = {
            "project": sorted(self.lists.facets["project"]),
            "kind": sorted(self.lists.facets["kind"]),
            "tool": sorted({FORMATS[contents.store.format].label for contents in self.snapshot.stores}),
            "status": sorted({record.status for record in records}),
        }
        return render("site/search.html", filters=filters)

    def _health_pages(self) -> Iterator[Page]:
        by_check = grouped((finding.check, finding) for finding in self.model.findings)
        by_store = grouped((finding.store, finding) for finding in self.model.findings)
        descriptions = {name: check.description for name, check in all_checks().items()}
        checks = [
            (check, found[0].severity, len(found), descriptions[check]) for check, found in by_check.items()
        ]
        worst = [self._place(finding) for finding in self.model.findings[:25] if finding.severity != "note"]
        yield Page(
            "health.html",
            "Health",
            partial(render, "site/health.html", stores=self.health, checks=checks, worst=worst, urls=urls),
        )
        for check, findings in by_check.items():
            yield from paginate(
                urls.list_url("check", check), check, findings, partial(self._findings, descriptions[check])
            )
        for name in self.snapshot.by_name:
            url, draw = urls.store_url(name, "health"), partial(self._findings, "")
            yield from paginate(url, f"Health of {name}", by_store.get(name, []), draw)

    def _findings(self, intro: str, findings: Sequence[Finding], values: dict[str, Any]) -> str:
        return render("site/findings.html", intro=intro, findings=list(map(self._place, findings)), **values)

    def _agents(self, views: dict[str, View]) -> str:
        rows = [
            (name, view.tightest(name), Counter(s for r, s in view.states.items() if r.store == name))
            for name, view in views.items()
        ]
        rows.sort(key=lambda row: (-row[2][CUT], -(row[1].share if row[1] else -1)))
        return render("site/agents.html", rows=rows, urls=urls)

    def _agent(self, name: str, view: View) -> str:
        cut = [record for record, state in view.states.items() if state == CUT]
        states = Counter(view.states.values())
        values = {
            "budget": view.tightest(name),
            "loaded": states[LOADED],
            "cut": len(cut),
            "others": len(view.states) - states[LOADED] - len(cut),
        }
        return render(
            "site/agent.html", name=name, view=view, rows=self.lists.rows(cut[:300]), urls=urls, **values
        )
