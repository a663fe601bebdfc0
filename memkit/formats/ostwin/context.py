from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memkit.formats.ostwin import ranking
from memkit.model.contents import Contents
from memkit.model.record import Record
from memkit.model.view import LOADED, Budget, Option, View, Viewer
from memkit.secrets.finder import mask_secrets

MAX_ENTRIES = 15
_SECTIONS = {
    "code": "Code (files, imports, snippets you can use directly)",
    "interface": "Interfaces (API contracts & schemas)",
    "artifact": "Artifacts (what other rooms built)",
    "decision": "Decisions (why choices were made)",
    "convention": "Conventions (team standards)",
    "warning": "Warnings (things to watch out for)",
}


def cross_room(
    records: Sequence[Record],
    store: str = "",
    room: str | None = None,
    keywords: str = "",
    limit: int = MAX_ENTRIES,
) -> View:
    """Return the output of `memory_get_context`."""
    view = View("OSTwin's cross-room context")
    candidates = ranking.query(records, exclude_room=room)
    if keywords:
        chosen = [record for record, _ in ranking.search(candidates, keywords, limit)]
    else:
        chosen = candidates[max(0, len(candidates) - limit) :]
    # What misses a slot can still be queried, so nothing is cut off and the budget cannot be passed.
    view.budgets = [Budget(store, len(chosen), limit, "entries")]
    view.say("## Cross-Room Context (auto-generated)\n" if chosen else "No cross-room context available yet.")
    for kind, heading in _SECTIONS.items():
        group = [record for record in chosen if record.kind == kind]
        if group:
            view.say(f"\n### {heading}\n\n")
            view.mark(group, LOADED)
            for record in group:
                view.say(_entry(record, str), record.private, _entry(record, mask_secrets))
    return view


def _entry(record: Record, mask: Callable[[str], str]) -> str:
    ref, room = (ranking.field(record, key) or "?" for key in ("ref", "room_id"))
    line = f"- **[{ref}]** ({room}): {record.summary}\n"
    detail = record.meta.get("detail")
    detail = mask(detail if isinstance(detail, str) else record.body)
    if not detail:
        return line
    return f"{line}  ```\n  {detail[:500]}{'...' if len(detail) > 500 else ''}\n  ```\n"


class OstwinViewer(Viewer):
    options: Mapping[str, Option] = {
        "room": Option("the room that is asking"),
        "keywords": Option("words from the room's brief"),
        "limit": Option("entries", int),
    }

    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        if contents.store.tier == "room":
            view = View("A channel is read on demand, by its own room")
        else:
            view = cross_room(contents.records, contents.store.name, **options)
        view.rest_on_demand(contents)
        return view


VIEWER = OstwinViewer()
