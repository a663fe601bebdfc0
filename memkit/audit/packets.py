"""Packets: as many whole files as a judge can read at once."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from memkit.audit.agenda import AT_START, Reading
from memkit.audit.hints import Hints
from memkit.audit.sections import Section
from memkit.claims.claim import Claim
from memkit.display.terminal import safe
from memkit.errors import UsageError
from memkit.secrets.invisible import revealed
from memkit.text.encoding import split_lines
from memkit.text.words import count, estimate_tokens

PART_BYTES = 24_000
"""Claude Code shows 30,000 characters of a command's output, and Codex and Gemini CLI about 40,000."""
TOKENS_PER_CLAIM = 150
"""What a judge spends on look-ups and on its answer, beside reading the packet."""
_MOST_CLAIMS = 600
"""No further file joins a packet past this, since the answer must fit in one reply."""
_FOR_HINTS = 0.2
_FOR_START_FILES = 0.2
_HEADER_TOKENS = 25
_END = "END OF PACKET"


@cache
def instructions() -> str:
    return files("memkit.audit").joinpath("instructions.txt").read_text("utf-8")


@dataclass(eq=False, repr=False)
class Packet:
    """Files for a judge to read together, from `memory.audit().packets`.

    >>> print(memory.audit().packets[0].text)
    """

    _top: Path
    _is_private: bool
    _hints: Hints
    _size: int
    _parts: dict[Reading, list[Section]] = field(default_factory=dict)
    _asked: dict[Claim, None] = field(default_factory=dict)
    _file_tokens: int = 0

    def __repr__(self) -> str:
        return f"<Packet: {count(len(self._asked), 'claim')} in {count(len(self._parts), 'file')}>"

    def __str__(self) -> str:
        return self.text

    @property
    def claims(self) -> list[str]:
        """The ids of the claims that it asks about."""
        return [claim.id for claim in self._asked]

    @property
    def files(self) -> list[str]:
        """Its files, by their paths in the repository."""
        return [self._path(reading) for reading in self._parts]

    @property
    def tokens(self) -> int:
        """About how long its text is, which is known before its hints are looked up."""
        return estimate_tokens(instructions()) + round(self._file_tokens / (1 - _FOR_HINTS))

    @property
    def cost(self) -> int:
        """About how many tokens a judge will spend on it."""
        return self.tokens + TOKENS_PER_CLAIM * len(self._asked)

    @cached_property
    def text(self) -> str:
        """The instructions, the files and the hints. Secrets are masked."""
        pending = set(self._asked)
        blocks = [instructions()]
        for reading, sections in self._parts.items():
            blocks.append(self._written(reading, sections, pending))
        room = self._size - estimate_tokens("\n".join(blocks)) - 2 * _HEADER_TOKENS
        hints = self._hints.text(list(self._asked), room)
        if hints:
            blocks.append(f"===== HINTS, which may be wrong about what a passage means\n{hints}\n")
        blocks.append(f"{_END}. It asks about {count(len(self._asked), 'claim')}.\n")
        return revealed(safe("\n".join(blocks)))

    @property
    def parts(self) -> list[str]:
        """The text in pieces that no agent's limit on the output of a command or a tool will cut."""
        parts = [""]
        size = 0
        for line in split_lines(self.text):
            # A character takes at most four bytes.
            for piece in (line[at : at + PART_BYTES // 4] for at in range(0, len(line), PART_BYTES // 4)):
                size += len(piece.encode())
                if size > PART_BYTES:
                    parts.append("")
                    size = len(piece.encode())
                parts[-1] += piece
        return parts

    def part(self, number: int, how: str = "ask for part {}") -> str:
        """Return the part with this `number`, from 1. It ends by saying `how` to get the next.

        >>> print(memory.audit().packets[0].part(1))
        """
        parts = self.parts
        if not 1 <= number <= len(parts):
            raise UsageError(f"The packet has {count(len(parts), 'part')}, so there is no part {number}.")
        if number == len(parts):
            return parts[-1]
        return f"{parts[number - 1]}\n[Part {number} of {len(parts)}. Before you answer, {how.format(number + 1)}.]\n"

    def _path(self, reading: Reading) -> str:
        file = reading.document.file
        place = file.store.root / file.path
        if place.is_relative_to(self._top):
            return place.relative_to(self._top).as_posix()
        return f"{file.store.name}/{file.path}"

    def _written(self, reading: Reading, sections: list[Section], pending: set[Claim]) -> str:
        """Write a file. A claim is asked where it first stands, and is then taken out of `pending`."""
        document = reading.document
        is_whole = len(sections) == len(document.sections)
        name = f"FILE {document.id}" if is_whole else "PART OF FILE"
        dates = [record.date for record in document.file.records if record.date]
        facts = [reading.reach, *([f"last changed {max(dates):%Y-%m-%d}"] if dates else [])]
        lines = [f"===== {name}: {self._path(reading)} ({'; '.join(facts)})"]
        for section in sections:
            if len(pending.intersection(section.claims)) > 1 and len(document.sections) > 1:
                lines.append(f"<section {section.id}>")
            for item in section.items:
                lines.append(item.written(item.claim in pending))
                pending.discard(item.claim)
        return "\n".join(lines) + "\n"

    def _cost_with(self, sections: list[Section], asked: Collection[Claim]) -> tuple[int, int]:
        """Return its tokens and its cost if it had these sections too."""
        tokens = self.tokens + round(_tokens_of(sections) / (1 - _FOR_HINTS))
        return tokens, tokens + TOKENS_PER_CLAIM * (len(self._asked) + len(asked))

    def _add(self, reading: Reading, sections: list[Section], asked: list[Claim]) -> None:
        self._parts.setdefault(reading, []).extend(sections)
        self._asked.update(dict.fromkeys(asked))
        self._file_tokens += _tokens_of(sections)


def _tokens_of(sections: list[Section]) -> int:
    return _HEADER_TOKENS + sum(section.tokens for section in sections)


class Packer:
    """Fills packets with the files that have open claims. Each claim is asked once."""

    def __init__(
        self, readings: list[Reading], wanted: set[Claim], hints: Hints, size: int, most_cost: float
    ) -> None:
        self._readings = readings
        self._wanted = set(wanted)
        self._hints = hints
        self._size = size
        self._most_cost = most_cost

    def packets(self) -> list[Packet]:
        """List the packets, in the order of their first files."""
        filling: dict[tuple[Path, bool], Packet] = {}
        made: list[Packet] = []
        for _, of_one_store in groupby(self._readings, lambda reading: reading.group):
            readings = list(of_one_store)
            # Private text has packets of its own, so that no reason for the team's claims can tell of it.
            key = (readings[0].top, readings[0].document.is_private)
            if key in filling and self._would_be_parted(readings, filling[key]):
                del filling[key]
            for reading, sections in ((r, sections) for r in readings for sections in self._pieces(r)):
                asked = self._open_in(sections)
                if not asked:
                    continue
                if key not in filling or not self._fits(filling[key], sections, asked):
                    made.append(Packet(*key, self._hints, self._size))
                    filling[key] = made[-1]
                    self._add_start_files(made[-1], reading, sections)
                filling[key]._add(reading, sections, asked)
                self._wanted.difference_update(asked)
        return made

    def _would_be_parted(self, readings: list[Reading], packet: Packet) -> bool:
        """Tell whether a subagent's memory fits into a packet of its own, but not into what is left of this one."""
        if not readings[0].document.file.store.agent:
            return False
        sections = [s for r in readings if self._open_in(r.document.sections) for s in r.document.sections]
        asked = self._open_in(sections)
        return not self._fits(packet, sections, asked) and self._fits(self._empty(), sections, asked)

    def _empty(self) -> Packet:
        return Packet(Path(), False, self._hints, self._size)

    def _open_in(self, sections: list[Section]) -> list[Claim]:
        return list(
            {claim: None for section in sections for claim in section.claims if claim in self._wanted}
        )

    def _pieces(self, reading: Reading) -> Iterator[list[Section]]:
        """Yield a file whole, or section by section if no packet could hold it."""
        sections = reading.document.sections
        if self._fits(self._empty(), sections, self._open_in(sections)):
            yield sections
        else:
            yield from ([section] for section in sections)

    def _fits(self, packet: Packet, sections: list[Section], asked: list[Claim]) -> bool:
        tokens, cost = packet._cost_with(sections, asked)
        has_room = not packet._asked or len(packet._asked) + len(asked) <= _MOST_CLAIMS
        return has_room and tokens <= self._size and cost <= self._most_cost

    def _add_start_files(self, packet: Packet, first: Reading, sections: list[Section]) -> None:
        """Give a packet what its agents load at every start, as far as there is room, since all else must agree."""
        shown: set[Claim] = set()
        asked = self._open_in(sections)
        for reading in self._start_files:
            document = reading.document
            is_theirs = reading.rank == AT_START or document.file.store is first.document.file.store
            if reading is first or reading.top != first.top or document.is_private > packet._is_private:
                continue
            is_a_copy = 2 * len(shown.intersection(document.claims)) > len(document.claims)
            if not is_theirs or is_a_copy or self._open_in(document.sections):
                continue
            is_small = packet._file_tokens + document.tokens <= self._size * _FOR_START_FILES
            if is_small and self._fits(packet, [*document.sections, *sections], asked):
                packet._add(reading, document.sections, [])
                shown.update(document.claims)

    @cached_property
    def _start_files(self) -> list[Reading]:
        """What is loaded at start, and the index of each subagent's store."""
        indexes = [r for r in self._readings if r.document.file.store.agent and r.document.file.document]
        return [*(reading for reading in self._readings if reading.rank == AT_START), *indexes]
