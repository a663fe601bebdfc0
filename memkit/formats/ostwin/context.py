from collections.abc import Callable, Sequence

from memkit.formats.contents import Contents
from memkit.formats.model import Record
from memkit.formats.ostwin import ranking
from memkit.formats.view import LOADED, Budget, View, Viewer, ViewOptions
from memkit.text.secrets import mask_secrets

MAX_ENTRIES = 15
_SECTIONS = {
    "code": "Code (files, imports, snippets you can use directly)",
    "interface": "Interfaces (API contracts & schemas)",
    "artifact": "Artifacts (what other rooms built)",
    "decision": "Decisions (why choices were made)",
    "convention": "Conventions (team standards)",
    "warning": "Warnings (things to watch out for)",
}


def cross_room(records: Sequence[Record], options: ViewOptions, store: str = "") -> View:
    """The output of `memory_get_context`."""
    view = View("OSTwin's cross-room context")
    limit = MAX_ENTRIES if options.limit is None else options.limit
    candidates, _ = ranking.query(records, exclude_room=options.room, cap=None)
    if options.keywords:
        chosen = [record for record, _ in ranking.search(candidates, " ".join(options.keywords), limit)]
    else:
        chosen = candidates[max(0, len(candidates) - limit) :]
    # What misses a slot can still be queried, so nothing is cut off and the budget cannot be passed.
    view.budgets = [Budget(store, len(chosen), limit, "entries")]
    view.say("## Cross-Room Context (auto-generated)\n" if chosen else "No cross-room context available yet.")
    for kind, heading in _SECTIONS.items():
        if group := [record for record in chosen if record.kind == kind]:
            view.say(f"\n### {heading}\n\n")
            view.mark(group, LOADED)
            for record in group:
                view.say(_entry(record, str), record.private, _entry(record, mask_secrets))
    return view


def _entry(record: Record, mask: Callable[[str], str]) -> str:
    ref, room = (ranking.field(record, key) or "?" for key in ("ref", "room_id"))
    line, detail = f"- **[{ref}]** ({room}): {record.summary}\n", record.meta.get("detail")
    detail = mask(detail if isinstance(detail, str) else record.body)
    return f"{line}  ```\n  {detail[:500]}{'...' if len(detail) > 500 else ''}\n  ```\n" if detail else line


class OstwinViewer(Viewer):
    options = ("room", "keywords", "limit")

    def view(self, contents: Contents, loaded: Sequence[Contents], options: ViewOptions) -> View:
        if contents.store.tier == "room":
            view = View("A channel is read on demand, by its own room")
        else:
            view = cross_room(contents.records, options, contents.store.name)
        view.rest_on_demand(contents)
        return view


VIEWER = OstwinViewer()
