"""What a plan changes in what each agent is told at start."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from memkit.formats import FORMATS
from memkit.formats.shared.agents import agent_viewer
from memkit.formats.shared.draft import Draft
from memkit.gate.gate import Gate
from memkit.markdown.references import find_references
from memkit.model.contents import Contents
from memkit.model.links import StoreLinks
from memkit.model.view import LOADED, View
from memkit.sources.snapshot import Snapshot
from memkit.text.words import estimate_tokens

PRIVATE_LINE = "(a private line)"


class Effect(NamedTuple):
    agent: str
    store: str
    tokens_before: int
    tokens_after: int
    rules_before: int
    rules_after: int
    rules: int
    newly_told: list[str]
    no_longer_told: list[str]
    """The lines that it gains and loses at start. One that its readers may not see is `PRIVATE_LINE`."""


def _rules_reached(view: View, contents: Contents) -> tuple[int, int]:
    """Return how many live rules are loaded or named by what is loaded, and how many there are."""
    links = StoreLinks(contents, FORMATS[contents.store.format].reader)
    loaded = {record for record in contents.records if view.states.get(record) == LOADED}
    named = {links.named_by(r.path, reference) for r in loaded for reference in find_references(r.body)}
    reached = loaded.union(*(file.records for file in named if file and not file.document))
    rules = [record for record in contents.records if record.live and record.category == "rule"]
    return sum(rule in reached for rule in rules), len(rules)


def effects_of(
    snapshot: Snapshot, draft: Draft, gate: Gate | None, with_private_steps: set[str]
) -> Iterator[Effect]:
    """Yield an effect for each agent whose start an edited store is part of.

    `with_private_steps` has the stores in which a step that the gate withholds may have written any line.
    """
    edited = {name for name, _ in draft.edits} - draft.moved_stores - draft.new_stores
    for name in sorted(name for name in edited if gate is None or gate.shows_store(name)):
        before = snapshot.store(name)
        after = draft.contents(before.store)
        shown = _screen(snapshot, gate, name, name in with_private_steps)
        for (agent, old), (_, new) in zip(_views(snapshot, before), _views(snapshot, after), strict=True):
            if old.text or new.text:
                had, _ = _rules_reached(old, before)
                has, rules = _rules_reached(new, after)
                tokens = estimate_tokens(old.text), estimate_tokens(new.text)
                gained, lost = (list(map(shown, _only_in(*views))) for views in ((new, old), (old, new)))
                yield Effect(agent, name, *tokens, had, has, rules, gained, lost)


def _only_in(view: View, other: View) -> list[str]:
    known = set(map(str.strip, other.text.split("\n")))
    lines = dict.fromkeys(map(str.strip, view.text.split("\n")))
    return [line for line in lines if line not in known and any(map(str.isalnum, line))]


def _screen(snapshot: Snapshot, gate: Gate | None, store: str, hides_all: bool) -> Callable[[str], str]:
    """Return what makes a line fit to be shown."""
    if gate is None:
        return snapshot.mask
    hidden: set[str] = set()
    for file in gate.admitted.by_name[store].files.values():
        lines = file.text.split("\n") if file.private or file.private_lines() else []
        numbers = range(1, len(lines) + 1) if file.private else file.private_lines()
        hidden.update(lines[number - 1].strip() for number in numbers if number <= len(lines))

    def shown(line: str) -> str:
        is_private = hides_all or line in hidden or gate.names_withheld(line)
        return PRIVATE_LINE if is_private else gate.mask(line)

    return shown


def _views(snapshot: Snapshot, contents: Contents) -> Iterator[tuple[str, View]]:
    store = contents.store
    format = FORMATS[store.format]
    agents = agent_viewer()
    stores = [contents if other.store is store else other for other in snapshot.stores]
    if format.viewer is agents:
        for tool, label in agents.tools.items():
            yield label, agents.start(stores, tool, store.base or store.root, None, None)
    elif format.viewer:
        yield ", ".join(filter(None, [format.label, store.agent])), format.viewer.view(contents, stores)
