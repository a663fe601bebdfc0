"""JSON and JSON Lines, salvaging what a torn or doubled write left."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memkit.text.fields import as_list, objects_in
from memkit.text.limits import MAX_BYTES, MAX_NESTING, CutShortError, UnreadableError, too_deep, too_large

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')
_BETWEEN = re.compile(r"[\s,\ufeff\x1e\x1a]*")
_SALVAGE_TRIES = 20


def _check_nesting(text: str, line: int | None) -> None:
    if text.count("{") + text.count("[") <= MAX_NESTING:
        return
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > MAX_NESTING:
            raise too_deep(line)


def _encodable(value: Any, source: str) -> Any:
    """Replace each half of a surrogate pair, left where a tool cut an emoji. It could not be stored or printed."""
    if "\\u" not in source or not _SURROGATE.search(source):
        return value
    return json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False)))


def _cause(error: ValueError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "a number is too long"
    before = error.doc[: error.pos].rstrip()
    after = error.doc[error.pos : error.pos + 3]
    if after.startswith(("//", "/*", "#", "```")):
        return "it has a comment or a code fence"
    if before.endswith(",") and after[:1] in ("]", "}"):
        return "it has a trailing comma"
    return error.msg


def parse_json(text: str) -> Any:
    """Return the whole file's value; None for an empty file."""
    _check_nesting(text, None)
    try:
        if not text.strip():
            return None
        return _encodable(_DECODER.decode(text), text)
    except ValueError as error:
        line = getattr(error, "lineno", None)
        raise UnreadableError(
            f"invalid JSON: {_cause(error)}", "Correct the JSON at this line.", line
        ) from None


def parse_json_lines(text: str) -> Iterator[tuple[int, dict[str, Any] | UnreadableError]]:
    """Yield each object with its line number, and an error for whatever else is there."""
    if re.match(r"\s*[\[{]\s*\n", text) and len(text) <= MAX_BYTES:
        with suppress(UnreadableError):
            value = parse_json(text)
            yield (
                1,
                UnreadableError("the file is one JSON value, not JSON Lines", "Write one object a line.", 1),
            )
            yield from ((1, item) for item in as_list(value) if isinstance(item, dict))
            return
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if not line or line.isspace():
            continue
        try:
            if len(line) > MAX_BYTES / 4 and len(line.encode()) > MAX_BYTES:
                raise too_large("line", number)
            _check_nesting(line, number)
        except UnreadableError as error:
            yield number, error
            continue
        for value in _objects(line, number, last=number == len(lines)):
            yield number, value


def _objects(line: str, number: int, last: bool) -> Iterator[dict[str, Any] | UnreadableError]:
    position = _skip(line, 0) if line[0] != "{" else 0
    while position < len(line):
        try:
            value, position = _DECODER.raw_decode(line, position)
        except ValueError as error:
            cause = "the last line is cut short" if last else _cause(error)
            kind = CutShortError if last else UnreadableError
            yield kind(f"invalid JSON: {cause}", "Complete or remove this line.", number)
            yield from _after_tear(line, position + 1)
            return
        if isinstance(value, dict):
            yield _encodable(value, line)
        else:
            yield UnreadableError("the line is not a JSON object", "Write one object a line.", number)
            yield from (_encodable(item, line) for item in objects_in(value))
            return
        if position < len(line):
            position = _skip(line, position)


def _skip(line: str, position: int) -> int:
    found = _BETWEEN.match(line, position)
    return found.end() if found else position


def _after_tear(line: str, position: int) -> Iterator[dict[str, Any]]:
    """Yield a whole record that was appended straight after a torn one."""
    for _, start in zip(range(_SALVAGE_TRIES), _OBJECT_START.finditer(line, position), strict=False):
        try:
            # The tear may have left a string open, which hid this nesting from the line's own check.
            _check_nesting(line[start.start() :], None)
            value, end = _DECODER.raw_decode(line, start.start())
        except ValueError:
            continue
        if not line[end:].strip() and "id" in value:
            yield _encodable(value, line)
            return


def spans(text: str, start: int) -> Iterator[tuple[str | None, int, int, int]]:
    """Yield the members of the valid array or object at `start`: key, start, value's start and end."""
    position = _skip(text, start + 1)
    while text[position] not in "]}":
        key = None
        begin = position
        if text[start] == "{":
            key, position = _DECODER.raw_decode(text, position)
            position = _skip(text, text.index(":", position) + 1)
        end = _DECODER.raw_decode(text, position)[1]
        yield key, begin, position, end
        position = _skip(text, end)


def unescape(text: str) -> str:
    """Undo the escapes of JSON source but keep its lines, so that it can be scanned as prose."""

    def plain(found: re.Match[str]) -> str:
        char = chr(int(found[1][1:], 16)) if len(found[1]) == 5 else found[1]
        if found[1] in ("n", "r", "t") or not char.isprintable():
            return " "
        return char

    if "\\\\" not in text:
        text = text.replace("\\n", " ")  # By far the most common, and much quicker so.
    if "\\" not in text:
        return text
    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", plain, text)
