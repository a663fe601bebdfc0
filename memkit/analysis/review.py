"""`Review`: the topics to read first, and the verdicts on them."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd
from msgspec import structs

from memkit.analysis.review_text import Data, as_markdown, as_text
from memkit.answers.whole import Answers
from memkit.checks.catalogue import all_checks
from memkit.claims.passage_keys import key_of
from memkit.errors import NotFoundError, UsageError
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, NEVER, ON_DEMAND, REACHES
from memkit.gate.audience import is_for_others
from memkit.gate.gate import Gate, GateFor
from memkit.language.word_lists.rules import ADVICE
from memkit.model.checks import CODE_CHECKS
from memkit.model.finding import Finding
from memkit.model.passages import Passage
from memkit.review.topics import Topic, topics_frame
from memkit.review.verdicts import CONFLICT, FINE, KINDS, REPEAT, Verdict, rulings, verdicts
from memkit.sources.snapshot import Snapshot
from memkit.tables.query import moment_or_now
from memkit.text.groups import grouped
from memkit.text.words import count, listing

_WEIGHTS = {ALWAYS: 1.0, CONDITIONAL: 0.8, ON_DEMAND: 0.5}
_SHORT_ID = 6
Ids = str | Iterable[str]


class Review:
    """The topics most worth reading, from `memory.review()`. It does all that `memkit review` does.

    >>> memory.review().topics
    """

    def __init__(
        self,
        snapshot: Snapshot,
        answers: Callable[[], Answers],
        gate_for: GateFor,
        topics: list[Topic],
        since: str | None,
        limit: int | None,
        judged: bool,
    ) -> None:
        if limit is not None and limit < 0:
            raise UsageError("`limit` cannot be negative. Pass None for no limit.")
        self._snapshot = snapshot
        self._answers = answers
        self._gate_for = gate_for
        self._topics = topics
        self._limit = limit
        self._with_judged = judged
        self._changed = None if since is None else answers().changed_since(since)

    def __repr__(self) -> str:
        return f"<Review: {count(len(self._listed()[0]), 'topic')} to read>"

    @property
    def topics(self) -> pd.DataFrame:
        """The rows of `memory.topics()` to read, in order, with each `passage` id for `judge`."""
        views = _passing(self._listed()[0], self._gate_for(False))[: self._limit]
        topics = [replace(topic, passages=shown) for topic, shown in views]
        table = topics_frame(self._snapshot, topics)
        return table.assign(passage=pd.array([_id(p) for t in topics for p in t.passages], dtype="str"))

    def text(self, format: str = "text", *, topic: str | None = None, include_private: bool = False) -> str:
        """Return the review as `memkit review` prints it, with secrets masked.

        Args:
            format: `text`, `markdown` or `json`. Markdown, and all three where `CI` is set, are for a shared log.
            topic: The id of the only topic to show. Its passages are not shortened.
            include_private: Keep private passages of other repositories in a shared log.

        >>> print(memory.review(limit=1).text("markdown"))
        """
        if format not in ("text", "markdown", "json"):
            raise UsageError(f"{format!r} is no format. Use one of: text, markdown, json.")
        gate = self._gate_for(is_for_others(format == "markdown", include_private))
        if topic is None:
            topics, judged = self._listed()
        else:
            topics = [self._topic(topic)]
            judged = 0
        views = _passing(topics, gate)
        chosen = views[: self._limit] if topic is None else views
        judgements = self._judgements()
        data = {
            "topics": [self._described(t, shown, judgements.get(t.id), gate) for t, shown in chosen],
            "more": len(views) - len(chosen),
            "judged": judged,
            "withheld": len({p for t in topics for p in t.passages if gate and not gate.shows_passage(p)}),
        }
        if format == "json":
            return json.dumps(data, ensure_ascii=False, indent=1) + "\n"
        return (as_text if format == "text" else as_markdown)(data, topic is not None)

    def judge(
        self,
        topic: str,
        verdict: str,
        reason: str,
        *,
        passages: Ids = (),
        wrong: Ids = (),
        keep: str | None = None,
    ) -> Path:
        """Record a verdict in `memkit-verdicts.jsonl`, and return that file.

        Args:
            topic: The topic's id.
            verdict: `conflict`, `repeat` or `fine`.
            reason: Why, in a sentence. It is masked, and not saved if the topic has a private passage.
            passages: The ids of those that disagree or repeat. By default, all of the topic's.
            wrong: Of a conflict, the ids of the passages that are wrong.
            keep: Of a repeat, the id of the wording to keep.

        >>> review = memory.scratch().review()
        >>> file = review.judge(review.topics.topic[0], "fine", "Each is about another case.")
        """
        found = self._topic(topic)
        named, mistaken, kept = (_keys(found, given) for given in (passages, wrong, keep or ()))
        if verdict not in KINDS:
            raise UsageError(f"{verdict!r} is no verdict. Use one of: {', '.join(KINDS)}.")
        if not reason.strip():
            raise UsageError("A verdict needs a `reason`. Give one in a sentence.")
        for name, given, kinds in (
            ("passages", named, (CONFLICT, REPEAT)),
            ("wrong", mistaken, (CONFLICT,)),
            ("keep", kept, (REPEAT,)),
        ):
            if given and verdict not in kinds:
                raise UsageError(f"`{name}` goes only with a {' or a '.join(kinds)}.")
        seen = list(map(key_of, found.passages))
        about = {*(named or seen), *mistaken, *kept}
        if verdict != FINE and (len(about) if verdict == CONFLICT else sum(key in about for key in seen)) < 2:
            raise UsageError(f"A {verdict} needs two passages. Name both in `passages`.")
        if about == set(mistaken):
            raise UsageError("`wrong` names every passage. Leave out the side that is right.")
        entry = Verdict(found.id, verdict, reason, sorted(about), mistaken, "".join(kept), sorted(set(seen)))
        return self._answers().record_verdict(entry, found.passages)

    def _topic(self, id: str) -> Topic:
        for topic in self._topics:
            if topic.id == id:
                return topic
        raise NotFoundError(
            f"No topic has the id {id!r}. An id changes with its passages; run `memkit review` again."
        )

    def _judgements(self) -> dict[str, str]:
        """Return the verdict on each topic that holds nothing but what one judge saw, unless verdicts on it
        disagree.
        """
        seen = grouped((key, verdict) for verdict in verdicts(self._snapshot) for key in verdict.seen)
        disputes = [ruling.verdict.passages for ruling in rulings(self._snapshot) if ruling.is_disputed]
        found: dict[str, str] = {}
        if not seen:
            return found
        for topic in self._topics:
            keys = set(map(key_of, topic.passages))
            if any(map(keys.issuperset, disputes)):
                continue
            # A conflict that is mended by a deletion leaves a topic with nothing more to judge.
            kinds = {
                v.verdict if keys.issuperset(v.passages) else FINE
                for v in seen.get(min(keys), ())
                if keys.issubset(v.seen)
            }
            if kinds:
                found[topic.id] = min(kinds, key=KINDS.index)
        return found

    def _listed(self) -> tuple[list[Topic], int]:
        """Return the topics to read, and how many are left out as judged. A verdict counts as soon as it is given."""
        judged = {} if self._with_judged else self._judgements()
        topics = [topic for topic in self._ranked if topic.id not in judged]
        return topics, len(self._ranked) - len(topics)

    @cached_property
    def _ranked(self) -> list[Topic]:
        wanted = (t for t in self._topics if self._changed is None or any(map(self._is_changed, t.passages)))
        return sorted(wanted, key=lambda topic: (-self._worth(topic), topic.id))

    def _worth(self, topic: Topic) -> float:
        """Score a topic. Most is for close texts in different files that give orders, reach an agent, or cite code
        that is gone.
        """
        distinct = {p.text: p for p in reversed(topic.passages) if p.record.category != "log"}.values()
        files: dict[tuple[str, str], float] = {}
        for passage in distinct:
            record = passage.record
            weight = max((_WEIGHTS.get(how, 0.3) for how in self._reach.get(record.uid, ())), default=0.3)
            if record.kind == "pointer":
                weight *= 0.3
            elif not ADVICE.search(passage.text):
                weight *= 0.4
            files[record.store, record.path] = max(weight, files.get((record.store, record.path), 0))
        # It takes two to disagree, so the second file counts most.
        first, second, third, *_ = [*sorted(files.values(), reverse=True), 0, 0, 0]
        is_stale = any(map(self._findings_in, distinct))
        return (
            (0.2 * first + second + 0.4 * third)
            * (0.3 + min(topic.closeness, 0.5))
            * (1.3 if is_stale else 1)
        )

    def _is_changed(self, passage: Passage) -> bool:
        return (passage.record.uid, passage.line) in (self._changed or ())

    @cached_property
    def _reach(self) -> dict[str, dict[str, list[str]]]:
        """For each uid, the tools that get it in each way."""
        reaches = sorted(self._answers().reach(), key=lambda r: REACHES.index(r.reach))
        ways = grouped((r.record.uid, (r.reach, r.tool)) for r in reaches if r.reach != NEVER)
        return {uid: grouped(pairs) for uid, pairs in ways.items()}

    @cached_property
    def _findings(self) -> dict[str | None, list[Finding]]:
        settings = structs.replace(
            self._snapshot.settings.check, select=tuple(all_checks().keys() & CODE_CHECKS)
        )
        return grouped(
            (found.uid, found) for found in self._answers().findings(settings, moment_or_now(None))
        )

    def _findings_in(self, passage: Passage) -> list[Finding]:
        """List the findings in a passage.

        A finding may stand at its record's first line, so what it names decides before its line does.
        """
        return [
            found
            for found in self._findings.get(passage.record.uid, ())
            if (
                found.subject in passage.text
                if found.subject and found.subject in passage.record.text
                else passage.line <= (found.line or 0) <= passage.end_line
            )
        ]

    def _described(self, topic: Topic, shown: list[Passage], verdict: str | None, gate: Gate | None) -> Data:
        mask = gate.mask if gate else self._snapshot.mask

        def described(passage: Passage) -> Data:
            record = passage.record
            found = self._findings_in(passage)
            findings = gate.findings(found) if gate else found
            return {
                "passage": _id(passage),
                "uid": mask(record.uid),
                "store": record.store,
                "path": mask(record.path),
                "line": passage.line,
                "end_line": passage.end_line,
                "date": record.date and f"{record.date:%Y-%m-%d}",
                "reach": self._reach.get(record.uid, {}),
                "changed": None if self._changed is None else self._is_changed(passage),
                "findings": [{"check": f.check, "message": mask(f.message)} for f in findings],
                "heading": mask("".join(passage.headings[-1:])),
                "text": mask(passage.text),
            }

        label = topic.label([passage._replace(text=mask(passage.text)) for passage in shown])
        return {
            "topic": topic.id,
            "label": label,
            "verdict": verdict,
            "passages": list(map(described, shown)),
        }


def _passing(topics: Sequence[Topic], gate: Gate | None) -> list[tuple[Topic, list[Passage]]]:
    """Return each topic with its passages that may be shown, if they are at least two."""
    views = [
        (topic, [p for p in topic.passages if gate is None or gate.shows_passage(p)]) for topic in topics
    ]
    return [(topic, shown) for topic, shown in views if len(shown) > 1]


def _id(passage: Passage) -> str:
    return key_of(passage)[:_SHORT_ID]


def _keys(topic: Topic, ids: Ids) -> list[str]:
    known = {_id(passage): key_of(passage) for passage in topic.passages}
    given = set(filter(None, [ids] if isinstance(ids, str) else ids))
    unknown = sorted(given - known.keys())
    if unknown:
        raise NotFoundError(
            f"Topic {topic.id} has no passage {unknown[0]!r}. It has: {listing(list(known), 25)}."
        )
    return sorted(known[id] for id in given)
