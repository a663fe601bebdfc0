"""What a judge said of several passages together: that they conflict, repeat each other, or are fine."""

import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memkit.claims.passage_keys import has_hidden_lines, key_of, live_passages, texts_by_claim
from memkit.claims.verdict_file import (
    Signature,
    add_lines,
    claim_verdict,
    lines_of,
    private_file,
    team_file,
    top_of,
)
from memkit.errors import RefusedError
from memkit.gate.audience import PUBLIC
from memkit.gate.gate import Gate
from memkit.git.locations import work_tree
from memkit.git.repository import find_repository
from memkit.model.passages import Passage
from memkit.privacy.reasons import Privacy
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.words import one_line

KINDS = CONFLICT, REPEAT, FINE = "conflict", "repeat", "fine"


class Verdict(NamedTuple):
    topic: str
    verdict: str
    reason: str
    passages: Sequence[str]
    """The keys of those that it is about."""
    wrong: Sequence[str]
    keep: str
    seen: Sequence[str]
    """The keys of the whole topic, which needs no more reading while it has no others."""
    top: Path | None = None
    """Of an audit's verdict, the repository that it is about. The same words may be right in another."""

    def as_line(self, signature: Signature) -> str:
        """Write it for its file. A verdict on a topic has version 1, and an audit's has version 2."""
        fields = self._replace(top=None)._asdict() | signature._asdict()
        given = {name: value for name, value in fields.items() if value}
        return json.dumps({"version": 2 if self.top else 1, **given}, ensure_ascii=False)


class Ruling(NamedTuple):
    """A verdict with its passages. One text may stand in several places."""

    verdict: Verdict
    passages: list[Passage]
    wrong: list[Passage]
    keep: list[Passage]
    is_disputed: bool
    """Another verdict says otherwise, as after a merge of two branches. Then no side counts as wrong or as kept."""


def _verdict_files(snapshot: Snapshot) -> dict[Path, Path]:
    """List where verdicts may be, each with the folder that it is for. A repository's count wherever it is loaded."""
    settings = snapshot.settings.path
    tops = [*([settings.parent] if settings else []), *(top_of(c.store) for c in snapshot.stores)]
    return {file(top): top for top in tops for file in (team_file, private_file)}


def group_verdict(line: str, top: Path) -> Verdict | None:
    """Read a line of the file for `top`, if it is a verdict on several passages."""
    try:
        fields = {"reason": "", "wrong": [], "keep": ""} | json.loads(line)
        if fields["version"] == 2:
            fields |= {"topic": "", "seen": [], "top": top}
        elif fields["version"] == 1:
            fields["top"] = None
        else:
            return None
        verdict = Verdict._make(fields[name] for name in Verdict._fields)
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    lists = (verdict.passages, verdict.wrong, verdict.seen)
    if not all(isinstance(keys, list) for keys in lists):
        return None
    texts = (verdict.topic, verdict.reason, verdict.keep, *(key for keys in lists for key in keys))
    if verdict.verdict in KINDS and all(isinstance(text, str) for text in texts):
        return verdict
    return None


def entries(snapshot: Snapshot) -> Iterator[tuple[Path, int, Verdict | None]]:
    """Yield each line but for those on single claims, with None for one that cannot be read."""
    for path, top in _verdict_files(snapshot).items():
        for number, line in enumerate(lines_of(path), 1):
            if line.strip() and not claim_verdict(line):
                yield path, number, group_verdict(line, top)


def verdicts(snapshot: Snapshot) -> list[Verdict]:
    """List the verdicts that can be read, each once, since a merge may leave one line twice."""
    return list({repr(verdict): verdict for *_, verdict in entries(snapshot) if verdict}.values())


def rulings(snapshot: Snapshot) -> list[Ruling]:
    """Return the verdicts in force: those whose passages all still say what they said."""
    given = verdicts(snapshot)
    # A topic's verdict is about a text wherever it stands, and an audit's is about one claim.
    places: dict[tuple[Path | None, str], list[Passage]] = {}
    if any(verdict.top is None for verdict in given):
        places.update(grouped(((None, key_of(passage)), passage) for passage in live_passages(snapshot)))
    for top in {verdict.top for verdict in given if verdict.top}:
        places.update(((top, key), passages) for key, passages in texts_by_claim(snapshot, top).items())

    def at(verdict: Verdict, keys: Sequence[str]) -> list[Passage]:
        return [passage for key in keys for passage in places.get((verdict.top, key), ())]

    standing = [v for v in given if all(at(v, [key]) for key in v.passages) and len(at(v, v.passages)) > 1]
    disputed = _disputed(standing)
    found: dict[object, Ruling] = {}
    for verdict in standing:
        passages = at(verdict, verdict.passages)
        if repr(verdict) in disputed:
            ruling = Ruling(verdict, passages, [], [], True)
        else:
            ruling = Ruling(verdict, passages, at(verdict, verdict.wrong), at(verdict, [verdict.keep]), False)
        # Two judges may have come to the same result in other words.
        found.setdefault((verdict.verdict, *passages, "", *ruling.wrong, "", *ruling.keep), ruling)
    return list(found.values())


def _losers(verdict: Verdict) -> set[str]:
    """Return the passages that a cleanup would take out on its word."""
    if verdict.verdict == REPEAT and verdict.keep:
        return set(verdict.passages) - {verdict.keep}
    return set(verdict.wrong)


def _disputed(standing: Sequence[Verdict]) -> set[str]:
    """Return the verdicts that another would have overruled, or whose right side the others would take out."""
    by_passage = grouped((key, verdict) for verdict in standing for key in verdict.passages)
    disputed = set()
    for verdict in standing:
        others = [other for key in verdict.passages for other in by_passage[key] if other is not verdict]
        others = [other for other in others if len({verdict.top, other.top} - {None}) < 2]
        winners = set(verdict.passages) - _losers(verdict)
        is_overruled = any(overrules(verdict, other) and other.verdict != verdict.verdict for other in others)
        is_undone = bool(_losers(verdict)) and winners <= set[str]().union(*map(_losers, others))
        if is_overruled or is_undone:
            disputed.add(repr(verdict))
    return disputed


def record_verdict(whole: Snapshot, verdict: Verdict, passages: Sequence[Passage]) -> Path:
    """Add a verdict to its file. `passages` are the whole topic's, since a reason may tell of any of them."""
    path = _file_for(whole, passages)
    reason = Gate(whole, PUBLIC).mask(one_line(verdict.reason))
    # Unpublished instruction files are no secret from the repository that the verdict is committed to.
    top = work_tree(path.parent) or path.parent
    records = [whole.by_uid.get(passage.record.uid, passage.record) for passage in passages]
    private = [record for record in records if record.private]
    if has_hidden_lines(whole, passages) or not all(
        record.privacy == Privacy.UNPUBLISHED and whole.store(record.store).store.root.is_relative_to(top)
        for record in private
    ):
        logging.getLogger("memkit").warning("The reason was not saved: this topic has private passages.")
        reason = ""
    signature = Signature.now(None, find_repository(path.parent))
    line = verdict._replace(reason=reason).as_line(signature)
    add_lines(path, [line], lambda old: overrules(verdict, group_verdict(old, path.parent)))
    return path


def overrules(new: Verdict, old: Verdict | None) -> bool:
    """Tell whether a new verdict replaces an old one.

    One topic may hold several conflicts and repeats, but then it is not fine.
    """
    if old is None:
        return False
    return set(old.passages) == set(new.passages) or (
        old.topic == new.topic and FINE in (old.verdict, new.verdict)
    )


def _file_for(whole: Snapshot, passages: Sequence[Passage]) -> Path:
    reason = whole.request.read_only or (whole.request.at and "it is a past version")
    if reason:
        raise RefusedError(f"No verdict can be recorded on this memory: {reason}.")
    stores = [whole.by_name[passage.record.store].store for passage in passages]
    own = [store for store in sorted(stores, key=lambda store: store.personal) if not store.read_only]
    if whole.settings.path:
        return team_file(whole.settings.path.parent)
    if not own:
        raise RefusedError(f"No verdict can be recorded on {stores[0].name}: {stores[0].read_only}.")
    return team_file(top_of(own[0]))
