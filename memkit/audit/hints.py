"""What a judge would otherwise look up: the code that holds a passage's names, and memkit's findings."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property

from memkit.checks.code.citations import citations_in
from memkit.checks.run import Checkup
from memkit.claims.claim import RECHECK, Claim
from memkit.claims.quotes import text_of
from memkit.git.code import DATA_SUFFIX, LARGEST, SOURCE_SUFFIXES, defined_in, is_code
from memkit.git.codebase import Codebase
from memkit.markdown.document import Kind, pieces_among
from memkit.model.finding import Finding
from memkit.secrets.known import mask_by_line
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.words import clip, count, estimate_tokens, listing, one_line

_NAME = re.compile(r"[A-Za-z_][\w-]{2,78}", re.ASCII)
_WORD_BYTES = bytes(byte if re.match(rb"[\w-]", bytes([byte])) else 32 for byte in range(256))
_LIBRARY = re.compile(r"[A-Z][a-z]+\.js")
_ASIDE = re.compile(r"(?i)test|spec\b|example|fixture|docs?/")
_FILES_AT_ONCE = 1000
_LINES_SHOWN = 2
_LINE_LENGTH = 130
_COMMON = 40
"""A plain word that more files than this have tells nothing."""


class Hints:
    def __init__(self, whole: Snapshot, checkup: Checkup, mask: Callable[[str], str]) -> None:
        self._whole = whole
        self._checkup = checkup
        self._mask = mask

    @cached_property
    def _findings(self) -> dict[tuple[str | None, int | None], list[Finding]]:
        return grouped(((finding.uid, finding.line), finding) for finding in self._checkup.hints())

    def findings_on(self, claim: Claim) -> list[Finding]:
        found = (f for p in claim.passages for f in self._findings.get((p.record.uid, p.line), ()))
        return list({f.subject: f for f in found if f.subject in claim.passages[0].text}.values())

    def text(self, claims: list[Claim], most_tokens: int) -> str:
        """Return the hints for a packet's claims. Those that do not fit are counted."""
        lines = [line for claim in claims for line in self._on_claim(claim)]
        code = claims[0].code
        if code:
            texts = [claim.passages[0].text for claim in claims]
            lines += _on_paths(texts, code)
            lines += _on_names(texts, code, self._memory_files(code))
        shown: list[str] = []
        for line in lines:
            most_tokens -= estimate_tokens(line) + 1
            if most_tokens < 0:
                shown.append(f"There is no room for {count(len(lines) - len(shown), 'more hint')}.")
                break
            shown.append(self._mask(line))
        return "\n".join(shown)

    def _on_claim(self, claim: Claim) -> Iterator[str]:
        if claim.verdict and claim.state == RECHECK:
            quotes = [evidence.text for evidence, _ in claim.broken if evidence.text]
            searched = f" It looked for: {clip(one_line(' … '.join(quotes)), 200)}" if quotes else ""
            yield f"{claim.id}: {claim.reason}{searched}"
        for finding in self.findings_on(claim):
            yield f"{claim.id}: {finding.message}"

    def _memory_files(self, code: Codebase) -> set[str]:
        root = code.repository.root
        inside = (file for file in self._whole.files if file.store.root.is_relative_to(root))
        return {code.repository.prefix(file.store.root) + file.path for file in inside}


def _on_paths(texts: list[str], code: Codebase) -> Iterator[str]:
    """Say which cited paths exist, and where one is that is not cited from the root."""
    cited = dict.fromkeys(c.key.lstrip("@") for text in texts for c in citations_in(text) if c.is_path)
    by_name = grouped((posixpath.basename(path), path) for path in (*code.files, *sorted(code.folders)))
    present = [path for path in cited if code.has(path)]
    for start in range(0, len(present), 20):
        yield f"These exist: {' '.join(present[start : start + 20])}"
    for path in (path for path in cited if not code.has(path)):
        places = [place for place in by_name.get(posixpath.basename(path), ()) if place.endswith(f"/{path}")]
        if places:
            yield f"{path} is at {listing(sorted(places, key=_is_aside), 2)}"
        elif _LIBRARY.fullmatch(path):
            continue
        elif posixpath.splitext(path)[1] in SOURCE_SUFFIXES or re.search(DATA_SUFFIX, path):
            yield f"{path} is not tracked"


def _is_aside(path: str) -> bool:
    return bool(_ASIDE.search(path))


def _names_in(text: str) -> Iterator[str]:
    yield from (citation.key for citation in citations_in(text) if not citation.is_path)
    spans = (span.text.removesuffix("()") for span in pieces_among(text, Kind.CODE_SPAN))
    yield from filter(_NAME.fullmatch, spans)


def _on_names(texts: list[str], code: Codebase, memory_files: Collection[str]) -> Iterator[str]:
    """Show where the code has each name. A definition is shown before a use."""
    names = {name.encode(): name for text in texts for name in _names_in(text)}
    paths = [path for path in code.files if is_code(path) and path not in memory_files]
    paths.sort(key=_is_aside)
    holders: dict[bytes, list[str]] = {name: [] for name in names}
    definers: dict[bytes, list[str]] = {name: [] for name in names}
    for start in range(0, len(paths) if names else 0, _FILES_AT_ONCE):
        for path, data in code.read(paths[start : start + _FILES_AT_ONCE]).items():
            if len(data) > LARGEST or b"\0" in data:
                continue
            found = names.keys() & _words(data).split()
            defined = found and found & defined_in("", data)
            for name in found:
                holders[name].append(path)
                if name in defined:
                    definers[name].append(path)
    # A whole file is masked, since one line of a key does not look like a secret.
    masked = cache(
        lambda path: mask_by_line(text_of(code.read([path]).get(path, b""))).encode(errors="replace")
    )
    in_paths = {part.partition(".")[0] for path in code.files for part in path.split("/")}
    absent = [written for word, written in names.items() if not holders[word] and written not in in_paths]
    if absent:
        yield f"No code has these names: {' '.join(absent)}"
    for word, written in names.items():
        if holders[word] and not (written.isalpha() and written.islower() and len(holders[word]) > _COMMON):
            best = list(dict.fromkeys([*definers[word], *holders[word]]))[:_LINES_SHOWN]
            lines = filter(None, (_line_with(word, path, masked(path)) for path in best))
            yield "\n  ".join([f"{written}, in {count(len(holders[word]), 'file')}:", *lines])


def _words(data: bytes) -> bytes:
    """Put a space in place of all but the names, and of the dashes before a flag."""
    return data.translate(_WORD_BYTES).replace(b" --", b"   ")


def _line_with(name: bytes, path: str, data: bytes) -> str:
    """Return the line of a file that defines a name, or else the first that has it, with its place."""
    spaced = b" " + _words(data) + b" "
    at = first = spaced.find(b" %s " % name)
    if first < 0:
        return ""
    while at >= 0 and name not in defined_in("", _line_at(data, at)):
        at = spaced.find(b" %s " % name, at + 1)
    at = at if at >= 0 else first
    number = data.count(b"\n", 0, at) + 1
    return f"{path}:{number}: {clip(one_line(_line_at(data, at).decode(errors='replace')), _LINE_LENGTH)}"


def _line_at(data: bytes, at: int) -> bytes:
    start = data.rfind(b"\n", 0, at) + 1
    return data[start : at + 2000].partition(b"\n")[0]
