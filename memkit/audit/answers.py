"""A judge's answer, read as data. Each entry stands or falls by itself."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec

from memkit.claims.evidence import Evidence
from memkit.errors import UsageError
from memkit.secrets.finder import mask_secrets
from memkit.text.words import clip, one_line

T = TypeVar("T")
_LISTS = ("claims", "conflicts", "repeats")
_OPENING = re.compile(
    r'\{\s*(?:"\w+"\s*:\s*(?:"[^"\n]*"|\w+)\s*,\s*)*"(?:claims|conflicts|repeats)"|\A\{\s*\}\s*\Z'
)


class EvidenceEntry(msgspec.Struct):
    """Evidence as a judge gives it. A model may write out the fields that it does not use."""

    file: str | None = None
    glob: str | None = None
    exists: str | None = None
    missing: str | None = None
    quote: str | None = None
    absent: str | None = None
    count: int | None = None

    def as_evidence(self) -> Evidence:
        given = msgspec.structs.asdict(self)
        return Evidence(**{name: value for name, value in given.items() if value is not None})


class ClaimEntry(msgspec.Struct):
    claim: str
    verdict: Literal["holds", "false", "uncheckable"]
    category: str | None = None
    reason: str | None = None
    correction: str | None = None
    evidence: list[EvidenceEntry] | None = None


class GroupEntry(msgspec.Struct):
    """A conflict, which may name what is `wrong`, or a repeat, which may name what to `keep`."""

    claims: list[str]
    wrong: list[str] | None = None
    keep: str | None = None
    reason: str | None = None


class Answer(NamedTuple):
    claims: list[ClaimEntry]
    conflicts: list[GroupEntry]
    repeats: list[GroupEntry]
    malformed: list[tuple[str, str]]
    """The id or the place of each entry that cannot be read, with why."""
    judge: str | None


def read_answer(given: str | Mapping[str, Any]) -> Answer:
    """Read an answer, or raise `UsageError` if it is none at all."""
    objects = list(_objects_in(given if isinstance(given, str) else json.dumps(given, default=str)))
    if not objects:
        raise UsageError("An answer must be a JSON object with the lists `claims`, `conflicts` or `repeats`.")
    unknown = {name for data in objects for name in data} - {*_LISTS, "judge"}
    malformed = [(name, f"an answer has only these lists: {', '.join(_LISTS)}") for name in sorted(unknown)]

    def entries(name: str, shape: type[T]) -> list[T]:
        lists = [data.get(name) or [] for data in objects]
        if not all(isinstance(listed, list) for listed in lists):
            malformed.append((name, "it must be a list"))
            return []
        listed = [entry for listed in lists for entry in listed]
        found = []
        for number, entry in enumerate(listed, 1):
            try:
                found.append(msgspec.convert(entry, shape))
            except msgspec.ValidationError as error:
                id = entry.get("claim") if isinstance(entry, Mapping) else None
                malformed.append((id if isinstance(id, str) else f"entry {number} of {name}", _plain(error)))
        return found

    judge = objects[0].get("judge")
    return Answer(
        entries("claims", ClaimEntry),
        entries("conflicts", GroupEntry),
        entries("repeats", GroupEntry),
        malformed,
        judge if isinstance(judge, str) else None,
    )


def _plain(error: Exception) -> str:
    message = clip(one_line(mask_secrets(str(error))), 200)
    if message.endswith("`$.verdict`"):
        return 'the verdict must be "holds", "false" or "uncheckable", in quotes'
    return message.replace("`$.", "`")


def _objects_in(text: str) -> Iterator[dict[str, Any]]:
    """Yield each answer in a text. A model may put fences or sentences around it, or answer in several pieces."""
    end = 0
    for opening in _OPENING.finditer(text):
        if opening.start() < end:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(text, opening.start())
            # JSON can spell half a character, which no file can hold.
            yield json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError) as error:
            raise UsageError(f"An answer must be valid JSON: {error}. Give it again, whole.") from None
