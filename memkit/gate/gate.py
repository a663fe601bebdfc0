"""`Gate`: turns each kind of result about the whole memory into what one audience may see of it."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from memkit.claims.rows import ClaimRow
from memkit.formats import FORMATS
from memkit.formats.shared.draft import Edit
from memkit.gate.audience import Audience, admitted
from memkit.gate.view import view_of
from memkit.model.checks import CODE_CHECKS, broken_link, unreadable
from memkit.model.contents import File
from memkit.model.finding import Finding
from memkit.model.links import Link
from memkit.model.passages import Passage
from memkit.model.record import Record
from memkit.model.view import View
from memkit.privacy.decision import why_private
from memkit.privacy.ignored import note_ignored
from memkit.privacy.reasons import Privacy
from memkit.sources.changes import Change
from memkit.sources.masking import PublicMasker
from memkit.sources.snapshot import Snapshot

_TEXTS_OF_A_VERDICT = ("reason", "category", "evidence", "judge", "time", "commit")
_NOT_TOLD = "This is about private memory. To read it, run the command on your own machine."


class Gate:
    """Passes on what one audience may see. It holds the whole memory, so only its results are handed on."""

    def __init__(self, whole: Snapshot, audience: Audience, view: Snapshot | None = None) -> None:
        """Set up the gate. `view` is one that an earlier load gave, and results then speak only of its records."""
        self.whole = whole
        self.audience = audience
        self._earlier_view = view

    @cached_property
    def admitted(self) -> Snapshot:
        """The whole memory, in which only what this audience may not see counts as private."""
        return replace(
            self.whole, stores=[admitted(contents, self.audience) for contents in self.whole.stores]
        )

    @cached_property
    def mask(self) -> PublicMasker:
        """The masker for secrets, also those that only a private file shows to be one, and for local paths."""
        return PublicMasker(self.admitted.stores, self.whole.searched)

    @property
    def view(self) -> Snapshot:
        return self._earlier_view or self._made[0]

    @property
    def masked_records(self) -> int:
        """How many records of the view had a secret or a local path."""
        return self._made[1]

    @cached_property
    def _made(self) -> tuple[Snapshot, int]:
        view, masked = view_of(self.admitted, self.whole, self.mask)
        view.notices = self.findings(self.whole.problems)
        return view, masked

    def shows_store(self, name: str) -> bool:
        return name in self.admitted.by_name and not self.admitted.by_name[name].store.private

    def shows_file(self, store: str, path: str) -> bool:
        """Tell whether a file may be named. It need not have been read, nor exist."""
        if not self.shows_store(store):
            return False
        contents = self.admitted.by_name[store]
        file = contents.files.get(path)
        if file:
            return not file.private
        return self.audience.can_read(contents.store, path) or why_private(contents.store, path) is None

    def shows_record(self, uid: str) -> bool:
        record = self.admitted.by_uid.get(uid)
        return record is not None and not record.private and self.shows_store(record.store)

    def shows_passage(self, passage: Passage) -> bool:
        """Tell whether a passage may be seen. A public record may have lines that are not."""
        if not self.shows_record(passage.record.uid):
            return False
        hidden = self._file(passage.record.store, passage.record.path).hidden_lines
        return hidden.keys().isdisjoint(range(passage.line, passage.end_line + 1))

    def edits(self, edits: Iterable[Edit]) -> list[Edit]:
        """List the edits that may be seen. One that newly names a file which another edit keeps private may not."""
        judged = [(edit, self._shows_edit(edit)) for edit in edits]
        withheld = [posixpath.basename(edit.path).encode() for edit, shown in judged if not shown]

        def names_one(edit: Edit) -> bool:
            return any(
                (edit.after or b"").count(name) > (edit.before or b"").count(name) for name in withheld
            )

        return [edit for edit, shown in judged if shown and not names_one(edit)]

    def _shows_edit(self, edit: Edit) -> bool:
        """Tell whether every line of the file may be seen, both before and after."""
        if not self.shows_store(edit.store.name):
            return False
        if self.audience.can_read(edit.store, edit.path):
            return True
        note_ignored(edit.store, [edit.path])
        now = self.admitted.by_name[edit.store.name].files.get(edit.path)
        after = FORMATS[edit.store.format].reader.read_file(edit.store, edit.path, edit.after or b"")
        if any(file.private or file.private_lines() for file in filter(None, (now, after))):
            return False
        return not self.names_withheld(f"{edit.path}\n{after.text}")

    def _file(self, store: str, path: str) -> File:
        return self.admitted.by_name[store].files[path]

    def record(self, record: Record) -> Record | None:
        """Return a record of the whole memory as the view has it, if it does."""
        if not self.shows_record(record.uid):
            return None
        return self.view.by_uid.get(record.uid) or self.view.by_uid.get(self.mask(record.uid))

    def names_withheld(self, text: str) -> bool:
        """Tell whether a text names a file or a store that the audience may not know of."""
        return self._withheld_names is not None and self._withheld_names.search(text) is not None

    @cached_property
    def _withheld_names(self) -> re.Pattern[str] | None:
        files = self.admitted.files
        names = {file.name for file in files if file.private} - {
            file.name for file in files if not file.private
        }
        # Every project may have a CLAUDE.md, and an instruction file's own store has a name that anyone could guess.
        names -= {file.name for file in files if file.privacy == Privacy.UNPUBLISHED and file.stem.isupper()}
        stores = (contents.store for contents in self.admitted.stores)
        names |= {store.name for store in stores if store.private and not store.among_code}
        if not names:
            return None
        return re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, names))})(?![\w-]|\.\w)")

    def reason(self, text: str) -> str:
        """Return an explanation, or nothing if it would name what is withheld."""
        if self.names_withheld(text):
            return ""
        return self.mask(text)

    def message(self, text: str) -> str:
        """Return an error or a warning, or a stand-in for one that would name what is withheld."""
        if self.names_withheld(text):
            return _NOT_TOLD
        return self.whole.mask(text)

    def findings(self, findings: Iterable[Finding]) -> list[Finding]:
        return [shown for finding in findings if (shown := self.finding(finding))]

    def finding(self, finding: Finding) -> Finding | None:
        """Return the finding with its texts masked, or None if it tells of anything withheld."""
        if finding.personal and not self.audience.sees_private:
            return None
        if self._is_about_readable_files(finding):
            return masked_finding(finding, self.mask)
        if finding.private or (finding.store and not self.shows_store(finding.store)):
            return None
        if finding.store and finding.path and not self.shows_file(finding.store, finding.path):
            return None
        if self._may_quote_hidden_text(finding):
            if not finding.is_of(broken_link):
                return None
            message = "a line that is not published points nowhere"
            finding = replace(finding, uid=None, others=(), message=message, subject="")
        if self.names_withheld(finding.message):
            return None
        return masked_finding(finding, self.mask)

    def _is_about_readable_files(self, finding: Finding) -> bool:
        if finding.outside:
            return self.audience.can_read_outside(finding.outside)
        if finding.store not in self.whole.by_name or finding.path is None:
            return False
        records = (
            self.whole.by_uid[uid] for uid in (finding.uid, *finding.others) if uid in self.whole.by_uid
        )
        places = [(finding.store, finding.path), *((record.store, record.path) for record in records)]
        return all(self.audience.can_read(self.whole.by_name[store].store, path) for store, path in places)

    def _may_quote_hidden_text(self, finding: Finding) -> bool:
        if not all(self.shows_record(uid) for uid in (finding.uid, *finding.others) if uid):
            return True
        contents = self.admitted.by_name.get(finding.store)
        file = contents.files.get(finding.path or "") if contents else None
        if file is None:
            return False
        if finding.line and not finding.uid and finding.line in file.private_lines():
            return True
        quotes_a_link = finding.is_of(broken_link) or finding.check in CODE_CHECKS
        return quotes_a_link and not file.document and bool(file.hidden_lines)

    def claims(self, rows: Iterable[ClaimRow]) -> list[ClaimRow]:
        """Return the claims whose passages may be seen, with the view's records and with their texts masked."""
        reason = cache(self.reason)
        counterpart = cache(self.record)
        shown = []
        for row in rows:
            passage = row.passage
            record = counterpart(passage.record)
            if record and self.shows_passage(passage):
                text = passage.text if record is passage.record else self.mask(passage.text)
                bare = Passage(record, passage.line, passage.end_line, text, headings=())
                texts = {name: reason(getattr(row, name)) for name in _TEXTS_OF_A_VERDICT}
                shown.append(ClaimRow(row.claim, bare, row.state, **texts))
        return shown

    def links(self) -> list[Link]:
        """Return the view's links, but for those that lead to something withheld."""
        withheld = set()
        for link in self.whole.links:
            if link.file:
                is_shown = self.shows_file(link.file.store.name, link.file.path)
            else:
                is_shown = link.target is None or self.shows_record(link.target.uid)
            if not is_shown:
                withheld.add((link.source.uid, link.ref))
        return [link for link in self.view.links if (link.source.uid, link.ref) not in withheld]

    def changes(self, changes: Sequence[Change]) -> list[Change]:
        """Return the past of what is shown now. A record that was removed or made private takes its past along."""
        known = set(self.view.by_uid)
        open_books = {c.store.name for c in self.view.stores if self.audience.can_read_history(c.store)}
        kept = []
        for change in reversed(changes):
            if change.uid in known or change.store in open_books:
                kept.append(change)
                if change.previous_uid and change.previous_uid not in self.whole.by_uid:
                    known.add(change.previous_uid)
        return self.with_people_masked(kept[::-1])

    def removals(self, changes: Sequence[Change]) -> list[Change]:
        """Return the removals that may be counted, without the uid or the path of what is gone."""
        gone = [
            change._replace(uid="", path="")
            for change in changes
            if change.change == "removed" and change.uid not in self.whole.by_uid
            if self.audience.sees_private or not change.may_be_private
            if self.shows_file(change.store, change.path)
        ]
        return self.with_people_masked(gone)

    def with_people_masked(self, changes: list[Change]) -> list[Change]:
        people = {change.author for change in changes} | {change.host for change in changes}
        names = {name: name and self.mask(name) for name in people}
        if all(name == shown for name, shown in names.items()):
            return changes
        return [
            change._replace(author=names[change.author] or "", host=names[change.host]) for change in changes
        ]

    def agent_text(self, view: View) -> View:
        """Return what an agent is shown, without the withheld parts. Those still count towards its budgets."""
        budgets = [budget for budget in view.budgets if not budget.store or self.shows_store(budget.store)]
        shown = View(view.label, budgets=budgets, uncounted=list(map(self.reason, view.uncounted)))
        shown.say(self.mask("".join(part.public for part in view.parts)))
        for file in view.files:
            if not file.private:
                shown.files.append(file._replace(name=self.mask(file.name), reason=self.reason(file.reason)))
        for record, state in view.states.items():
            counterpart = self.record(record)
            if counterpart:
                shown.states[counterpart] = state
        return shown

    def file_copy(self, file: File) -> tuple[str, bytes]:
        """Return a file's path and bytes for a scratch copy. There are no bytes where it cannot be copied safely."""
        file = self._file(file.store.name, file.path)
        hidden = file.private_lines()
        is_torn = any(problem.is_of(unreadable) for problem in file.problems)
        if file.private or is_torn or (hidden and file.path.endswith(".json")):
            return "", b""
        lines = enumerate(self.mask.text(file).split("\n"), 1)
        return self.mask(file.path), "\n".join(
            line for number, line in lines if number not in hidden
        ).encode()


class Gates:
    """The gates of one whole memory, each made when its audience first asks."""

    def __init__(self, whole: Snapshot) -> None:
        self.whole = whole
        self._made: dict[Audience, Gate] = {}

    def __call__(self, audience: Audience) -> Gate:
        if audience not in self._made:
            self._made[audience] = Gate(self.whole, audience)
        return self._made[audience]


GateFor = Callable[[bool], Gate | None]
"""Told whether output is for others, gives the gate that it must pass. None means that all may be shown."""


def masked_finding(finding: Finding, mask: Callable[[str], str]) -> Finding:
    path, uid = (value and mask(value) for value in (finding.path, finding.uid))
    others = tuple(map(mask, finding.others))
    texts: dict[str, Any] = {
        name: mask(getattr(finding, name)) for name in ("message", "fix", "cited", "new_path", "replacement")
    }
    texts["ruling"] = finding.ruling and mask(finding.ruling)
    texts["sides"] = tuple(side._replace(uid=mask(side.uid)) for side in finding.sides)
    return replace(finding, path=path, uid=uid, others=others, **texts)
