from collections.abc import Mapping, Sequence
from typing import Any

from memkit.formats.prd.layout import MEMORY
from memkit.model.contents import Contents
from memkit.model.view import LOADED, Budget, Option, View, Viewer
from memkit.text.words import one_line

_SUMMARIES = 5


class PrdViewer(Viewer):
    options: Mapping[str, Option] = {"limit": Option("summaries", int)}

    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        view = View("memkit's own view: the PRD plugin defines none")
        live = [record for record in contents.records if record.live]
        summaries = [record for record in live if record.path.startswith("state/sessions/shared/")]
        summaries.sort(key=lambda record: record.created.timestamp() if record.created else 0)
        view.say("# Project memory (memkit's own view; the PRD plugin defines none)\n")
        for heading, records in (
            ("Memory", [record for record in live if record.path == MEMORY]),
            ("Decisions", [record for record in live if record.path == "state/decisions.json"]),
            (
                "Latest promoted sessions",
                summaries[::-1][: options.get("limit", _SUMMARIES)],
            ),
        ):
            if records:
                view.say(f"\n## {heading}\n\n")
            for record in records:
                if record.title in record.summary or not record.titled:
                    text = record.summary
                else:
                    text = f"{record.title}: {record.summary}"
                view.say(f"- {record.id}: {one_line(text or record.title)}\n", record.private)
            view.mark(records, LOADED)
        view.rest_on_demand(contents)
        view.budgets = [Budget(contents.store.name, len(view.text), None, "characters")]
        return view


VIEWER = PrdViewer()
