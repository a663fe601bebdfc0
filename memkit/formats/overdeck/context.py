from collections.abc import Sequence
from typing import Any

from memkit.formats.overdeck.validity import TYPES, description_seen, is_visible
from memkit.model.contents import Contents
from memkit.model.record import Record
from memkit.model.view import CUT, LOADED, Budget, View, Viewer
from memkit.text.encoding import utf16_length

_SECTIONS = {
    "project": ("Project", "", 12_000),
    "operator": ("Operator", " --user", 4000),
    "machine": ("Machine", " --machine", 2000),
}
_RESERVED = 80


class OverdeckViewer(Viewer):
    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        view = View("Overdeck's launch index")
        if contents.store.tier in _SECTIONS:
            others = {
                c.store.tier: c
                for c in reversed(loaded)
                if c.store.format == "overdeck" and c.store.tier != "project"
            }
            stores = others | {contents.store.tier: contents}
            for tier in _SECTIONS:
                if tier in stores:
                    _section(view, stores[tier])
        view.rest_on_demand(contents)
        return view


def _suffix(contents: Contents) -> str:
    if contents.store.tier == "project":
        return "curated and committed with this repository"
    if contents.store.tier == "machine":
        return "this machine only, never synced"
    if (contents.store.root / ".git").exists():
        return "synced across your machines by pan memory sync"
    return "not synced; pan memory sync --setup <git-url> shares it across machines"


def _in_order(facts: list[Record]) -> list[Record]:
    facts = sorted(facts, key=lambda fact: fact.id)
    facts.sort(key=lambda fact: str(fact.meta.get("updated", "")), reverse=True)
    return sorted(facts, key=lambda fact: TYPES.index(fact.kind))


def _section(view: View, contents: Contents) -> None:
    store = contents.store
    name, flag, limit = _SECTIONS[store.tier]
    # Overdeck goes by a fact's own keys, not by what other facts say of it.
    active = [
        r
        for r in contents.records
        if not (r.meta.get("review") or r.meta.get("superseded_by"))
        and r.meta.get("status", "active") == "active"
    ]
    facts = _in_order([record for record in active if is_visible(contents.files[record.path])])
    view.mark(active, CUT)
    header = (
        f"## {name} memory\n\n"
        f"Source: {store.root} ({len(facts)} active facts, {_suffix(contents)})\n"
        f"One line per fact. Open the fact (`pan memory show{flag} <id>`) before relying on its details.\n"
        "Record a new durable fact with `pan memory add`; never write harness-native memory.\n"
    )
    if facts:
        view.say(("\n\n---\n\n" if view.parts else "") + header, store.private)
    used = utf16_length(header) + 1
    left_out = 0
    for fact in facts:
        line = f"- {fact.kind}/{fact.id}: {description_seen(contents.files[fact.path])}"
        used += utf16_length(line) + 1
        if used > limit - _RESERVED:
            left_out += 1
        else:
            view.say(f"\n{line}", fact.private)
            view.states[fact] = LOADED
    if left_out:
        view.say(f"\n- … {left_out} more facts: run `pan memory list{flag}`", store.private)
    view.rest_on_demand(contents)
    view.budgets.append(Budget(store.name, used + _RESERVED if facts else 0, limit, "characters"))


VIEWER = OverdeckViewer()
