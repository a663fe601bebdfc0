"""Whether a judge's own words may be recorded. A reason may be published, and a correction becomes an instruction."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from memkit.claims.claim import Claim
from memkit.claims.passage_keys import is_shared, live_passages
from memkit.claims.quotes import may_have, pattern_for
from memkit.display.terminal import safe
from memkit.errors import UsageError
from memkit.gate.audience import Audience
from memkit.gate.gate import Gate, Gates
from memkit.language.terms import split_words
from memkit.language.word_lists.common import STOP_WORDS
from memkit.markdown.blocks import MARKER
from memkit.markdown.document import CODE, blanked, ends_open
from memkit.markdown.links import links_in
from memkit.secrets.finder import MASK
from memkit.secrets.invisible import find_hidden, revealed
from memkit.secrets.known import KnownSecrets
from memkit.text.words import clip, one_line

_LONGEST_REASON = 400
_MOST_GROWTH = 2000
"""How many characters longer than its passage a correction may be."""
_PHRASE = 4
"""So many words in a row are taken for a quotation."""
_PACKET_ID = re.compile(r"\[\?\w{8,12}\] ?|\[[0-9a-f]{8,12}(?: holds| false)?\](?![(\[]) ?")
_IMPORT = re.compile(r"(?<!\S)@(?:[~/.]\S*|\S+\.\w+)")
_LONE_NAME = re.compile(r"[\w./@-]+")


class WordingRules:
    def __init__(self, gates: Gates, secrets: set[str]) -> None:
        """Set it up. `secrets` are values to mask beside those that the memory shows, and may yet grow."""
        self._gates = gates
        self._whole = gates.whole
        self._secrets = secrets

    def reason(self, given: str | None, claims: list[Claim], quotes: Iterable[str]) -> str:
        """Return a reason without secrets or the code that is quoted. One that tells of private memory is dropped."""
        reason = self._masked(one_line(given or ""))
        said = " ".join(claim.passages[0].text for claim in claims)
        for quote in quotes:
            # A lone name or value is no more than any reason has to say.
            if may_have(reason, quote) and not _LONE_NAME.fullmatch(quote.strip()) and quote not in said:
                reason = pattern_for(quote).sub("…", reason)
        if reason and not any(claim.is_private for claim in claims):
            reason = "" if self._quotes_private_text(reason) else self._gate(claims[0]).reason(reason)
        return clip(revealed(safe(reason)), _LONGEST_REASON)

    def correction(self, claim: Claim, given: str) -> str:
        """Return a correction as it is to be kept, or raise `UsageError`."""
        text = _PACKET_ID.sub("", given.replace("\r\n", "\n")).strip()
        fault = next(self._faults(claim, text), None)
        if fault:
            raise UsageError(f"the correction {fault}")
        return text

    def _faults(self, claim: Claim, text: str) -> Iterator[str]:
        passage = claim.passages[0]
        old = passage.text
        if MASK in old + text or self._masked(text) != text:
            yield "or its passage holds a secret; leave the correction out"
        if safe(text) != text or any(find_hidden(text)):
            yield "has characters that a reviewer cannot see"
        if len(text) > len(old) + _MOST_GROWTH:
            yield "is far longer than the passage"
        if one_line(text) == one_line(old):
            yield "changes nothing"
        marker = MARKER.match(text)
        if ends_open(text[marker.end() if marker else 0 :]) and not ends_open(old):
            yield "leaves a code fence or a comment open"
        if not text and passage.record.is_instruction and old == passage.record.summary:
            yield "is empty, but a tool needs the description"
        if text and passage.record.kind == "pointer" and links_in(old) and not links_in(text):
            yield "has lost the link of its index line"
        if _imports(text) - _imports(old) and not _imports(old):
            yield "would import a file with `@`"
        if any(name.startswith(("@~", "@/", "@..")) for name in _imports(text) - _imports(old)):
            yield "would import a file from outside the folder"
        if not claim.is_private:
            gate = self._gate(claim)
            if self._quotes_private_text(text) or (
                gate.names_withheld(text) and not gate.names_withheld(old)
            ):
                yield "tells of private memory"

    def _masked(self, text: str) -> str:
        return KnownSecrets(self._secrets).mask(self._whole.mask(text))

    def _gate(self, claim: Claim) -> Gate:
        return self._gates(Audience(repository=claim.top))

    def _quotes_private_text(self, text: str) -> bool:
        return not self._private_phrases.isdisjoint(_phrases(text))

    @cached_property
    def _private_phrases(self) -> set[tuple[str, ...]]:
        """The phrases that only private text has."""
        passages = [(p.text, is_shared(self._whole, p)) for p in live_passages(self._whole)]
        found = {phrase for text, is_for_team in passages if not is_for_team for phrase in _phrases(text)}
        for text, is_for_team in passages:
            if found and is_for_team:
                found.difference_update(_phrases(text))
        return found


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    words = split_words(text.casefold())
    runs = zip(*(words[start:] for start in range(_PHRASE)), strict=False)
    return (run for run in runs if sum(word in STOP_WORDS for word in run) < 2)


def _imports(text: str) -> set[str]:
    return set(_IMPORT.findall(blanked(text, *CODE)))
