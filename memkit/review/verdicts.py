"""What a judge said of topics. The file has a line for each verdict, and hashes in place of passages."""

import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memkit.errors import RefusedError
from memkit.gate.audience import PUBLIC
from memkit.gate.gate import Gate
from memkit.git.locations import work_tree
from memkit.model.passages import Passage
from memkit.privacy.reasons import Privacy
from memkit.review.passage_keys import has_hidden_lines, key_of, live_passages
from memkit.sources.snapshot import Snapshot
from memkit.storage.files import read_if_present, write_atomically
from memkit.storage.folders import writable_state_folder
from memkit.storage.locks import Lock, holding
from memkit.text.encoding import decode
from memkit.text.groups import grouped
from memkit.text.words import one_line

FILE_NAME = "memkit-verdicts.jsonl"
KINDS = CONFLICT, REPEAT, FINE = "conflict", "repeat", "fine"
_VERSION = 1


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


class Ruling(NamedTuple):
    """A verdict with its passages. One text may stand in several places."""

    verdict: Verdict
    passages: list[Passage]
    wrong: list[Passage]
    keep: list[Passage]
    is_disputed: bool
    """Another verdict says otherwise, as after a merge of two branches. Then no side counts as wrong or as kept."""


def _top(snapshot: Snapshot, store: str) -> Path:
    own = snapshot.by_name[store].store
    if own.repository:
        return own.repository.root
    return own.base or own.root


def verdict_files(snapshot: Snapshot) -> list[Path]:
    """List where verdicts may be. A repository's verdicts count wherever it is loaded from."""
    settings = snapshot.settings.path
    folders = [
        *([settings.parent] if settings else []),
        *(_top(snapshot, name) for name in snapshot.by_name),
    ]
    return [folder / FILE_NAME for folder in dict.fromkeys(folders)]


def _lines(path: Path) -> list[str]:
    return decode(read_if_present(path) or b"").split("\n")


def _parsed(line: str) -> Verdict | None:
    try:
        fields = {"reason": "", "wrong": [], "keep": ""} | json.loads(line)
        verdict = Verdict._make(fields[name] for name in Verdict._fields)
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    lists = (verdict.passages, verdict.wrong, verdict.seen)
    if fields.get("version") != _VERSION or not all(isinstance(keys, list) for keys in lists):
        return None
    texts = (verdict.topic, verdict.reason, verdict.keep, *(key for keys in lists for key in keys))
    if verdict.verdict in KINDS and all(isinstance(text, str) for text in texts):
        return verdict
    return None


def entries(snapshot: Snapshot) -> Iterator[tuple[Path, int, Verdict | None]]:
    """Yield each line that is not blank, with None for one that cannot be read."""
    for path in filter(Path.is_file, verdict_files(snapshot)):
        yield from ((path, n, _parsed(line)) for n, line in enumerate(_lines(path), 1) if line.strip())


def verdicts(snapshot: Snapshot) -> list[Verdict]:
    """List the verdicts that can be read, each once, since a merge may leave one line twice."""
    return list({repr(verdict): verdict for *_, verdict in entries(snapshot) if verdict}.values())


def rulings(snapshot: Snapshot) -> list[Ruling]:
    """Return the verdicts in force: those whose passages all still say what they said."""
    given = verdicts(snapshot)
    if given:
        places = grouped((key_of(passage), passage) for passage in live_passages(snapshot))
    else:
        places = {}

    def at(keys: Sequence[str]) -> list[Passage]:
        return [passage for key in keys for passage in places.get(key, ())]

    standing = [v for v in given if all(key in places for key in v.passages) and len(at(v.passages)) > 1]
    disputed = _disputed(standing)
    found: dict[object, Ruling] = {}
    for verdict in standing:
        if repr(verdict) in disputed:
            ruling = Ruling(verdict, at(verdict.passages), [], [], True)
        else:
            ruling = Ruling(verdict, at(verdict.passages), at(verdict.wrong), at([verdict.keep]), False)
        # Two judges may have come to the same result in other words.
        found.setdefault((verdict.verdict, *verdict.passages, "", *ruling.wrong, "", *ruling.keep), ruling)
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
        winners = set(verdict.passages) - _losers(verdict)
        is_overruled = any(
            _overrules(verdict, other) and other.verdict != verdict.verdict for other in others
        )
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
    fields = {name: value for name, value in verdict._replace(reason=reason)._asdict().items() if value}
    line = json.dumps({"version": _VERSION, **fields}, ensure_ascii=False)
    with holding([Lock(writable_state_folder() / "verdicts.lock")]):
        # What cannot be read is kept. Sorted lines spread additions over the file, so they seldom collide.
        kept = [old for old in _lines(path) if old.strip() and not _overrules(verdict, _parsed(old))]
        if any(old.startswith("<<<<<<<") for old in kept):
            raise RefusedError(f"{path} has conflict markers. Delete them, and keep the lines of both sides.")
        write_atomically(
            path, "".join(f"{text}\n" for text in sorted([*kept, line])).encode(errors="replace")
        )
    return path


def _overrules(new: Verdict, old: Verdict | None) -> bool:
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
        return whole.settings.path.parent / FILE_NAME
    if not own:
        raise RefusedError(f"No verdict can be recorded on {stores[0].name}: {stores[0].read_only}.")
    return _top(whole, own[0].name) / FILE_NAME
