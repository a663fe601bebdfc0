"""`Audit`: how much is judged, the packets for the rest, and the recording of answers."""

import logging
import math
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from memkit.audit.answers import read_answer
from memkit.audit.packets import Packet
from memkit.audit.programs import Judge
from memkit.audit.recording import Recorded, write_verdicts
from memkit.audit.round import Round
from memkit.audit.status import status_text
from memkit.audit.verification import Verifier
from memkit.audit.workspace import FOLDER, workspace
from memkit.claims.verdict_file import lines_to_keep, team_file
from memkit.display.terminal import safe
from memkit.errors import UsageError
from memkit.gate.gate import Gate, Gates
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import open_cache
from memkit.storage.files import read_small
from memkit.text.encoding import decode
from memkit.text.limits import UnreadableError
from memkit.text.words import clip, count, estimate_tokens, one_line

SMALLEST_SIZE = 2_000
_LOG = logging.getLogger("memkit")
_WHERE = (
    f"The repository's tracked files are in the folder `{FOLDER}/`. Leave that folder out of your paths.\n\n"
)


class Audit:
    """Has a judge say whether each claim is true, from `memory.audit()`. It does all that `memkit audit` does.

    >>> print(memory.audit().text())
    """

    def __init__(
        self,
        whole: Snapshot,
        gate: Gate | None,
        size: int,
        logs: bool,
        include_private: bool,
        told: Mapping[str, int],
    ) -> None:
        if whole.is_view:
            raise UsageError(
                "A public view cannot be audited, since it has no code. Audit the memory itself."
            )
        if size < SMALLEST_SIZE:
            raise UsageError(
                f"A packet needs at least {SMALLEST_SIZE:,} tokens, half of them for its instructions."
            )
        self._round = Round(whole, gate, logs, include_private, told)
        self._size = size

    def __repr__(self) -> str:
        return f"<Audit: {count(len(self._round.wanted), 'claim')} to judge in {count(len(self.packets), 'packet')}>"

    @property
    def packets(self) -> list[Packet]:
        """The packets for all that is new, changed or to be rechecked. What loads at every start comes first."""
        return self._round.packets(self._size)

    def text(self, format: str = "text") -> str:
        """Say how much is judged, and what the rest would cost. The `format` is text or json.

        >>> print(memory.audit().text("json"))
        """
        return status_text(self._round.status(self.packets), format)

    def record(
        self, answer: str | os.PathLike[str] | Mapping[str, Any], *, judge: str | None = None
    ) -> Recorded:
        """Verify an `answer` and record what stands. The result lists what was refused, with why.

        The answer is a dict, its JSON, or the path of a file with that. `judge` is by default git's user.

        >>> audit = memory.scratch().audit()
        >>> print(audit.record({"claims": [{"claim": audit.packets[0].claims[0], "verdict": "uncheckable"}]}))
        Recorded 1 verdict, 0 conflicts and 0 repeats.
        """
        if isinstance(answer, Mapping) or (isinstance(answer, str) and not os.path.isfile(answer)):
            return self._record(answer, judge, None)
        try:
            return self._record(decode(read_small(os.fspath(answer))), judge, None)
        except UnreadableError as error:
            raise UsageError(f"{os.fspath(answer)} cannot be read: {error}. {error.fix}") from None
        except UsageError as error:
            raise UsageError(f"{os.fspath(answer)}: {error}") from None

    def run(
        self, agent: str, *, budget: int | None = None, timeout: float = 1800, model: str | None = None
    ) -> Recorded:
        """Have an installed agent judge each packet. Answers are recorded as they come, so a run can be resumed.

        Args:
            agent: `claude`, `codex` or `gemini`. It works on a masked copy of the tracked files, and cannot write.
            budget: The tokens to spend. No packet is sent that would, by estimate, pass it.
            timeout: The seconds that one answer may take.
            model: The model, as the agent names it. By default it uses its own.

        >>> print(memory.audit().run("claude", budget=200_000))  # doctest: +SKIP
        """
        if not 0 < timeout < math.inf or (budget is not None and budget <= 0):
            raise UsageError("The budget and the time limit must be above 0.")
        self._round.refuse_if_read_only()
        judge = Judge(agent, model, timeout)
        total = Recorded()
        most = math.inf if budget is None else budget
        sent: set[tuple[Path, str]] = set()
        with ExitStack() as stack:
            folder_for = cache(lambda code: stack.enter_context(workspace(self._round.whole, code)))
            codes = {claim.top: claim.code for claim in self._round.claims}
            while packets := self._round.packets(self._size, most - total.tokens, sent):
                packet = packets[0]
                if total.tokens + packet.cost > most:
                    _LOG.info(f"The budget has no room for the next packet, of about {packet.cost:,} tokens.")
                    break
                _LOG.info(
                    f"Asking {judge.name} about {_described(packet)}; {len(packets) - 1:,} more to come."
                )
                lines_to_keep(team_file(packet._top))  # No tokens are spent on what could not be recorded.
                sent.update((packet._top, id) for id in packet.claims)
                result = self._ask(judge, packet, folder_for(codes[packet._top]), most - total.tokens)
                total += result
                _LOG.info(f"{replace(result, refused=())} {total.tokens:,} tokens are spent.")
        return total

    def _ask(self, judge: Judge, packet: Packet, folder: Path, budget: float) -> Recorded:
        """Ask about a packet. An answer with errors or gaps is sent back once, if the budget allows."""
        prompt = _WHERE + packet.text
        first, errors = self._exchange(judge, prompt, packet, folder)
        if not errors or first.tokens + packet.tokens > budget:
            return replace(first, refused=errors)
        _LOG.info(f"Sending {count(len(errors), 'error')} back.")
        lead = "You have answered this packet, and the rest of your answer is recorded. Answer again only for these:"
        second, errors = self._exchange(judge, "\n- ".join([f"{prompt}\n{lead}", *errors]), packet, folder)
        return replace(first + second, refused=errors)

    def _exchange(
        self, judge: Judge, prompt: str, packet: Packet, folder: Path
    ) -> tuple[Recorded, list[str]]:
        """Ask once, and return what was recorded, with the errors."""
        reply = judge.ask(prompt, folder)
        tokens = max(reply.tokens, estimate_tokens(prompt + reply.text))
        try:
            recorded = self._record(reply.text, judge.name, packet._top)
        except UsageError as error:
            return Recorded(tokens=tokens), [f"all of it. {error}"]
        still_open = {claim.id for claim in self._round.wanted if claim.top == packet._top}
        refused = " ".join(recorded.refused)
        unanswered = [id for id in packet.claims if id in still_open and id not in refused]
        errors = [
            *recorded.refused,
            *([f"{', '.join(unanswered)}: no verdict was given"] if unanswered else []),
        ]
        return replace(recorded, tokens=tokens), errors

    def _record(self, given: str | Mapping[str, Any], judge: str | None, top: Path | None) -> Recorded:
        self._round.refuse_if_read_only()
        answer = read_answer(given)
        name = clip(one_line(safe(judge or answer.judge or "")), 60)
        # The code may have changed since this audit last looked.
        now = self._round.again()
        with open_cache():
            verified = Verifier(Gates(now.whole), now.claims, now.sections, now.hints).verify(answer, top)
        self._round = now.again()
        return write_verdicts(verified, name)


def _described(packet: Packet) -> str:
    return f"{count(len(packet.claims), 'claim')} in {count(len(packet.files), 'file')}"
