"""A plan for the person who reviews it: what it does for each agent, and then its steps in groups."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memkit.curate.step import Step
from memkit.display.terminal import markdown_table, safe
from memkit.formats import FORMATS
from memkit.formats.shared.agents import agent_viewer
from memkit.formats.shared.draft import Draft, Edit
from memkit.gate.gate import Gate
from memkit.markdown.references import find_references
from memkit.model.contents import Contents
from memkit.model.links import StoreLinks
from memkit.model.view import LOADED, View
from memkit.sources.snapshot import Snapshot
from memkit.tables.deferred import pd
from memkit.tables.frames import frame, text_columns
from memkit.text.groups import grouped
from memkit.text.words import count, estimate_tokens, one_line

_EXAMPLES = 8
_OFFERS = "These touch instruction files or rest on a guess, so each is made only if it is picked by its id."


class Effect(NamedTuple):
    agent: str
    store: str
    tokens_before: int
    tokens_after: int
    rules_before: int
    rules_after: int
    rules: int


@dataclass
class Summary:
    snapshot: Snapshot
    draft: Draft
    steps: Sequence[Step]
    offers: Sequence[Step]

    def effects(self, gate: Gate | None) -> pd.DataFrame:
        schema = text_columns(*Effect._fields[:2]) | dict.fromkeys(Effect._fields[2:], "int64")
        return frame(schema, list(self._effects(gate)))

    def effect_rows(self, gate: Gate | None) -> list[tuple[str, ...]]:
        rows = [
            (
                effect.agent,
                effect.store,
                f"{effect.tokens_before:,} → {effect.tokens_after:,}",
                f"{effect.rules_before:,} → {effect.rules_after:,} of {effect.rules:,}"
                if effect.rules
                else "-",
            )
            for effect in self._effects(gate)
        ]
        if not rows:
            return []
        return [("Agent", "Store", "Tokens at start", "Rules reached"), *rows]

    def text(self, everything: bool, gate: Gate | None) -> str:
        rows = self.effect_rows(gate)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        parts = ["\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]
        for steps, lead in ((self.shown(self.steps, gate), ""), (self.shown(self.offers, gate), _OFFERS)):
            if steps:
                parts.append(lead)
            for title, shown, rest in self._groups(steps, everything):
                lines = [f"  {step.id}  {self._described(step)}" for step in shown]
                if rest:
                    lines.append(f"  {rest:,} more; --all lists them")
                parts.append("\n".join([title, *lines]))
        parts.append(self._not_listed(gate))
        return safe("".join(f"{part}\n\n" for part in parts if part))[:-1]

    def markdown(self, everything: bool, gate: Gate) -> str:
        rows = self.effect_rows(gate)
        totals = f"{count(len(self.steps), 'step')} on {count(len(self.draft.edits), 'file')}."
        parts = ["## Memory cleanup", f"{totals} {self._not_listed(gate)}".strip()]
        parts.append(markdown_table(rows) if rows else "")
        for steps, lead in ((self.shown(self.steps, gate), ""), (self.shown(self.offers, gate), _OFFERS)):
            if steps:
                parts.append(lead)
            for title, shown, rest in self._groups(steps, everything):
                cells = [(step.id, self._described(step)) for step in shown]
                if rest:
                    cells.append(("", f"and {rest:,} more"))
                parts.append(markdown_table([("Id", title), *cells]))
        return "\n\n".join(filter(None, parts)) + "\n"

    def shown(self, steps: Sequence[Step], gate: Gate | None) -> list[Step]:
        """Return the steps that tell of nothing withheld, with their texts masked."""
        if gate is None:
            return list(steps)
        return [
            replace(step, reason=gate.mask(step.reason), paths=list(map(gate.mask, step.paths)))
            for step in steps
            if self._passes(step, gate)
        ]

    def shown_edits(self, gate: Gate) -> list[Edit]:
        """List the edits that may be shown.

        A step about private memory may write of it in a shared file, as when it gives a note its pointer.
        """
        withheld_steps = (step for step in self.steps if not self._passes(step, gate))
        touched = {(step.store, path) for step in withheld_steps for path in step.paths}
        shown = gate.edits(self.draft.edits.values())
        return [edit for edit in shown if (edit.store.name, edit.path) not in touched]

    def _passes(self, step: Step, gate: Gate) -> bool:
        if step.private or not gate.shows_store(step.store) or gate.names_withheld(step.reason):
            return False
        if step.uid is not None and not gate.shows_record(step.uid):
            return False
        files = self.snapshot.by_name[step.store].files
        return all(gate.shows_file(step.store, path) for path in step.paths if path in files)

    def _not_listed(self, gate: Gate | None) -> str:
        hidden = len(self.steps) - len(self.shown(self.steps, gate))
        if not hidden:
            return ""
        return f"Not listed: {hidden:,} about private memory."

    def _groups(self, steps: Sequence[Step], everything: bool) -> Iterator[tuple[str, list[Step], int]]:
        groups = grouped(((step.store, step.action), step) for step in steps)
        for store, action in sorted(groups, key=lambda key: key[0]):
            group = groups[store, action]
            if everything or len(group) <= _EXAMPLES + 2:
                shown = group
            else:
                shown = group[:_EXAMPLES]
            yield f"{store}:{action}  ({count(len(group), 'step')})", shown, len(group) - len(shown)

    def _described(self, step: Step) -> str:
        record = self.snapshot.by_uid.get(step.uid or "")
        place = ""
        if record:
            line = step.line or (0 if record.shape == "file" else record.line)
            place = f"{record.path}:{line}" if line else record.path
        return self.snapshot.mask(one_line(": ".join(filter(None, [place, step.reason]))))

    def _effects(self, gate: Gate | None) -> Iterator[Effect]:
        edited = {name for name, _ in self.draft.edits} - self.draft.moved_stores - self.draft.new_stores
        for name in sorted(name for name in edited if gate is None or gate.shows_store(name)):
            before = self.snapshot.store(name)
            after = self.draft.contents(before.store)
            for (agent, old), (_, new) in zip(self._views(before), self._views(after), strict=True):
                had, _ = _rules_reached(old, before)
                has, rules = _rules_reached(new, after)
                if old.text or new.text:
                    yield Effect(
                        agent, name, estimate_tokens(old.text), estimate_tokens(new.text), had, has, rules
                    )

    def _views(self, contents: Contents) -> Iterator[tuple[str, View]]:
        store = contents.store
        format = FORMATS[store.format]
        agents = agent_viewer()
        stores = [contents if other.store is store else other for other in self.snapshot.stores]
        if format.viewer is agents:
            for tool, label in agents.tools.items():
                yield label, agents.start(stores, tool, store.base or store.root, None, None)
        elif format.viewer:
            yield ", ".join(filter(None, [format.label, store.agent])), format.viewer.view(contents, stores)


def _rules_reached(view: View, contents: Contents) -> tuple[int, int]:
    """Return how many live rules are loaded or named by what is loaded, and how many there are."""
    links = StoreLinks(contents, FORMATS[contents.store.format].reader)
    loaded = {record for record in contents.records if view.states.get(record) == LOADED}
    named = {links.named_by(r.path, reference) for r in loaded for reference in find_references(r.body)}
    reached = loaded.union(*(file.records for file in named if file and not file.document))
    rules = [record for record in contents.records if record.live and record.category == "rule"]
    return sum(rule in reached for rule in rules), len(rules)
