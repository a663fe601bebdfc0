"""A judge's answer, read as data. Each entry stands or falls by itself."""

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec

from memkit.claims.evidence import Evidence
from memkit.errors import UsageError
from memkit.secrets.finder import mask_secrets
from memkit.text.words import clip, one_line

T = TypeVar("T")
_LISTS = ("claims", "conflicts", "repeats")
_MOST_OPENINGS = 50


class ClaimEntry(msgspec.Struct):
    claim: str
    verdict: Literal["holds", "false", "uncheckable"]
    category: str | None = None
    reason: str | None = None
    correction: str | None = None
    evidence: list[Evidence] | None = None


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
    data = _object_in(given) if isinstance(given, str) else given
    if not isinstance(data, Mapping) or (data and not any(name in data for name in _LISTS)):
        raise UsageError(
            "The answer must be a JSON object with the lists `claims`, `conflicts` or `repeats`."
        )
    malformed: list[tuple[str, str]] = []

    def entries(name: str, shape: type[T]) -> list[T]:
        listed = data.get(name) or []
        if not isinstance(listed, list | tuple):
            malformed.append((name, "it must be a list"))
            return []
        found = []
        for number, entry in enumerate(listed, 1):
            try:
                found.append(msgspec.convert(entry, shape))
            except (msgspec.ValidationError, UnicodeError) as error:
                id = entry.get("claim") if isinstance(entry, Mapping) else None
                malformed.append((id if isinstance(id, str) else f"entry {number} of {name}", _plain(error)))
        return found

    judge = data.get("judge")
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


def _object_in(text: str) -> Any:
    """Read the JSON in a text. A model may put a fence or a sentence around it."""
    at = -1
    for _ in range(_MOST_OPENINGS):
        at = text.find("{", at + 1)
        if at < 0:
            break
        if text[at + 1 : at + 200].lstrip().startswith(('"', "}")):
            try:
                value = json.JSONDecoder().raw_decode(text, at)[0]
            except (ValueError, RecursionError) as error:
                if any(f'"{name}"' in text[at : at + 200] for name in _LISTS):
                    raise UsageError(
                        f"The answer is not valid JSON: {error}. Give it again, whole."
                    ) from None
                continue
            if any(name in value for name in _LISTS) or text.strip() == "{}":
                return value
    return None
