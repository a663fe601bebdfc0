"""A plan for the person who reviews it: what it does for each agent, and then its steps in groups."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from memkit.curate.effects import Effect, effects_of
from memkit.curate.step import Step
from memkit.display.terminal import markdown_table, safe
from memkit.formats.shared.draft import Draft, Edit
from memkit.gate.gate import Gate
from memkit.markdown.plain_text import plain
from memkit.sources.snapshot import Snapshot
from memkit.tables.deferred import pd
from memkit.tables.frames import frame, text_columns
from memkit.text.groups import grouped
from memkit.text.words import clip, count, one_line

_EXAMPLES = 8
_LINES_SHOWN = 6
_LINE_LENGTH = 140
_OFFERS = "These touch instruction files or are a matter of judgement, so each is made only if it is picked by its id."


@dataclass
class Summary:
    snapshot: Snapshot
    draft: Draft
    steps: Sequence[Step]
    offers: Sequence[Step]
    _known_effects: dict[Gate | None, list[Effect]] = field(default_factory=dict)

    def effects(self, gate: Gate | None) -> pd.DataFrame:
        schema = text_columns(*Effect._fields[:2]) | dict.fromkeys(Effect._fields[2:-2], "int64")
        schema |= dict.fromkeys(Effect._fields[-2:], "object")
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
        parts += ("\n  ".join([title, *lines]) for title, lines in self._told(gate, everything))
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
        for title, lines in self._told(gate, everything=False):
            parts.append(markdown_table([(title,), *((line,) for line in lines)]))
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

    def _effects(self, gate: Gate | None) -> list[Effect]:
        if gate not in self._known_effects:
            withheld = {step.store for step in self.steps if gate and not self._passes(step, gate)}
            self._known_effects[gate] = list(effects_of(self.snapshot, self.draft, gate, withheld))
        return self._known_effects[gate]

    def _told(self, gate: Gate | None, everything: bool) -> Iterator[tuple[str, list[str]]]:
        """Yield what agents gain and lose at start, each under its title. Agents that fare alike share one."""
        changes = (
            ((effect.store, words, tuple(lines)), effect.agent)
            for effect in self._effects(gate)
            for words, lines in (("Newly told", effect.newly_told), ("No longer told", effect.no_longer_told))
            if lines
        )
        for (store, words, lines), agents in grouped(changes).items():
            most = len(lines) if everything else _LINES_SHOWN
            shown = [clip(_without_addresses(line), _LINE_LENGTH) for line in lines[:most]]
            if len(lines) > most:
                shown.append(f"and {len(lines) - most:,} more")
            yield f"{words} ({'; '.join(agents)}, from {store}): {count(len(lines), 'line')}", shown


def _without_addresses(line: str) -> str:
    return one_line(plain(line.removeprefix("- "))) or line
