"""Which files an audit reads, and in what order: what loads at every start first, and like files side by side."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memkit.audit.sections import Document, document_of
from memkit.claims.claim import Claim
from memkit.claims.passage_keys import is_shared
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, CUT, NEVER, ON_DEMAND, REACHES, agent_viewer
from memkit.language.neighbours import Vectors, terms_of
from memkit.model.contents import File
from memkit.model.passages import Passage
from memkit.model.record import DEFINITIONS
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped

AT_START, SUBAGENTS, WHEN_NEEDED, MEMORY, DEFINED, UNREAD, LOGS = range(7)
"""The ranks of files, in the order in which they are judged."""
_HOW = {
    ALWAYS: "loaded at every start",
    CONDITIONAL: "loaded for some files or folders",
    ON_DEMAND: "read on demand",
    CUT: "cut off",
}
_NEIGHBOURS = 3
_NEAR = 0.05
_OPENING = 4000


@dataclass(eq=False)
class Reading:
    """A document, with how agents get it."""

    document: Document
    top: Path
    rank: int
    reach: str
    """In words."""

    @property
    def group(self) -> tuple[int, Path, bool, str]:
        """What it shares with the files that are read along with it. Groups are judged in this order."""
        return self.rank, self.top, self.document.is_private, self.document.file.store.name


def readings_of(
    whole: Snapshot, claims: Iterable[Claim], may_send: Callable[[Passage], bool]
) -> list[Reading]:
    """List the documents that hold these claims, in the order in which they are judged."""
    places = grouped(
        ((claim.top, whole.by_name[p.record.store].files[p.record.path], not is_shared(whole, p)), (claim, p))
        for claim in claims
        for p in claim.passages
        if may_send(p)
    )
    reaches = grouped(
        ((way.record.store, way.record.path), (way.reach, way.tool))
        for way in agent_viewer().reach(whole.stores)
        if way.reach != NEVER
    )
    readings = []
    for (top, file, is_private), members in places.items():
        ways = grouped(reaches.get((file.store.name, file.path), ()))
        best = min(ways, key=REACHES.index, default=NEVER)
        document = document_of(whole, file, members, is_private)
        readings.append(Reading(document, top, _rank(file, best), _in_words(file, best, ways.get(best, []))))
    together = grouped((reading.group, reading) for reading in readings)
    return [reading for key in sorted(together) for reading in _like_with_like(together[key])]


def _rank(file: File, reach: str) -> int:
    live = [record for record in file.records if record.live]
    if any(record.kind in DEFINITIONS for record in live):
        return DEFINED
    if reach != ALWAYS and all(record.category in ("log", "event") for record in live):
        return LOGS
    if file.store.agent:
        return SUBAGENTS
    if reach in (ALWAYS, CUT):
        return AT_START
    if reach == CONDITIONAL:
        return WHEN_NEEDED
    return UNREAD if reach == NEVER else MEMORY


def _in_words(file: File, reach: str, tools: list[str]) -> str:
    if file.store.agent:
        return f"memory of the subagent {file.store.agent} alone"
    if reach == NEVER:
        return "loaded by no tool by itself"
    return f"{_HOW[reach]}: {', '.join(dict.fromkeys(tools))}"


def _like_with_like(readings: list[Reading]) -> Iterator[Reading]:
    """Order one store's files so that each follows one that is like it, since those are the likeliest to conflict.

    An index comes first, and a skill's files stay in their folders.
    """
    readings = sorted(readings, key=lambda r: (not r.document.file.document, r.document.file.path))
    if len(readings) < 3 or readings[0].rank in (AT_START, DEFINED, LOGS):
        yield from readings
        return
    vectors = Vectors(terms_of(f"{r.document.file.stem} {r.document.file.text[:_OPENING]}") for r in readings)
    everyone = [True] * len(readings)
    pairs = vectors.nearest(everyone, everyone, range(len(readings)), _NEIGHBOURS, _NEAR)
    # The nearest is added last, and so is taken first.
    near = grouped(link for _, a, b in reversed(pairs) for link in ((a, b), (b, a)))
    pending = list(reversed(range(len(readings))))
    seen = set()
    while pending:
        number = pending.pop()
        if number not in seen:
            seen.add(number)
            pending += near.get(number, ())
            yield readings[number]
