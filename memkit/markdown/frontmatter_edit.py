"""Write frontmatter, and change single keys of it without touching the other lines."""

import json
import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from frontmatter import Post, dumps
from frontmatter.default_handlers import YAMLHandler

from memkit.markdown import frontmatter, strict_yaml
from memkit.markdown.frontmatter_fields import key_spans, read_fields
from memkit.text.fields import fold_key

_COMMENT_TRIES = 50


class Verbatim(str):
    """A value that is written as it is, such as an unquoted date."""


class Nested(dict[str, Any]):
    """A mapping that is written as an indented block."""


def _line(key: str, value: Any) -> str:
    if isinstance(value, Nested):
        return "\n  ".join([f"{quote(key)}:", *(_line(*item) for item in value.items())])
    return f"{quote(key)}: {value if isinstance(value, Verbatim) else quote(value)}"


class _OneLineHandler(YAMLHandler):
    """Writes each value on one line, as agents do, where PyYAML would fold a long one."""

    def export(self, metadata: dict[str, object], **options: object) -> str:
        return "\n".join(_line(key, value) for key, value in metadata.items())


def compose(fields: Mapping[str, Any], body: str) -> str:
    """Write a new file. Empty fields are left out."""
    post = Post(body)
    post.metadata = {key: value for key, value in fields.items() if value not in (None, "", [])}
    return dumps(post, _OneLineHandler()) + "\n"


def with_body(text: str, body: str) -> str:
    note = frontmatter.parse(text)
    if note.head is None:
        return body.rstrip() + "\n"
    lines = text.split("\n")
    closing = note.head_line + note.head.count("\n")
    gap = "" if len(lines) > closing + 1 and lines[closing].strip() else "\n"
    return "\n".join(lines[:closing]) + f"\n{gap}{body.rstrip()}\n"


def with_fields(text: str, changes: Mapping[str, Any]) -> str:
    """Set each key where it stands, also under `metadata:`. None removes it."""
    note = frontmatter.parse(text)
    if note.head is None:
        if not any(value is not None for value in changes.values()):
            return text
        return compose(changes, text)
    lines = text.split("\n")
    start = note.head_line - 1
    end = start + note.head.count("\n")
    indents = (line[: len(line) - len(line.lstrip())] for line in lines[start:end] if line.strip())
    indent = min(indents, key=len, default="")
    head = [line.removeprefix(indent) for line in lines[start:end]]
    for key, value in changes.items():
        if value is None:
            _remove(head, key)
        elif not _set(head, key, value) and not _set_nested(head, key, value):
            head.append(_line(key, value))
    return "\n".join([*lines[:start], *_indented(indent, head), *lines[end:]])


def _remove(lines: list[str], key: str, nested: bool = True) -> None:
    """Remove a key, and every repeat of it, which would bring its earlier value back."""
    for name, start, end in reversed(key_spans(lines)):
        if fold_key(name) == fold_key(key):
            del lines[start:end]
        elif nested and fold_key(name) == "metadata" and end > start + 1:
            indent, inner = _dedented(lines[start + 1 : end])
            _remove(inner, key, nested=False)
            if len(inner) < end - start - 1:
                lines[start + 1 : end] = _indented(indent, inner)


def _dedented(lines: list[str]) -> tuple[str, list[str]]:
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    return indent, [line.removeprefix(indent) for line in lines]


def _indented(indent: str, lines: list[str]) -> list[str]:
    return [indent + line if line else line for line in lines]


def _set(lines: list[str], key: str, value: Any) -> bool:
    for name, start, end in reversed(key_spans(lines)):
        if fold_key(name) != fold_key(key):
            continue
        if isinstance(value, list) and value and end > start + 1 and lines[end - 1].lstrip().startswith("- "):
            indent = lines[end - 1].partition("-")[0]
            old = {line.strip()[2:].split(" #")[0].strip(): line for line in lines[start + 1 : end]}
            lines[start + 1 : end] = [old.get(quote(item), f"{indent}- {quote(item)}") for item in value]
        else:
            lines[start:end] = [_line(name, value) + _comment(lines[start], name)]
        return True
    return False


def _set_nested(lines: list[str], key: str, value: Any) -> bool:
    for name, start, end in key_spans(lines):
        if fold_key(name) == "metadata" and end > start + 1:
            indent, inner = _dedented(lines[start + 1 : end])
            if _set(inner, key, value):
                lines[start + 1 : end] = _indented(indent, inner)
                return True
    return False


def _comment(line: str, key: str) -> str:
    """Return the end of the line that the reader takes for a comment."""
    whole = read_fields(line, []).get(key)
    # Each try reads the line again, so a line of nothing but hashes is not tried to its end.
    for found in islice(re.finditer(r"(?<!\s)\s+#", line), _COMMENT_TRIES):
        if read_fields(line[: found.start()], []).get(key) == whole:
            return line[found.start() :]
    return ""


def requoted(text: str) -> str:
    """Quote each value that a strict reader rejects or cuts short, so that all readers agree."""
    note = frontmatter.parse(text)
    if note.head is None:
        return text
    lines = text.split("\n")
    start = note.head_line - 1
    end = start + note.head.count("\n")
    return "\n".join([*lines[:start], *_requoted(lines[start:end]), *lines[end:]])


def _requoted(lines: list[str]) -> list[str]:
    for key, start, end in reversed(key_spans(lines)):
        own = lines[start:end]
        source = "\n".join(own) + "\n"
        value = read_fields(source, []).get(key)
        strict = strict_yaml.value(source, default=None)
        if isinstance(value, dict) and len(own) > 1:
            indent, inner = _dedented(own[1:])
            mended = _requoted(list(inner))
            if mended != inner:
                own[1:] = _indented(indent, mended)
        elif isinstance(value, str | list) and (
            not isinstance(strict, dict) or (isinstance(value, str) and strict.get(key) != value)
        ):
            _set(own, key, value)
        lines[start:end] = own
    return lines


def quote(value: Any) -> str:
    """Write one value on one line, so that memkit, YAML 1.1 and YAML 1.2 read it alike."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(_quote_item(item) for item in value)}]"
    if isinstance(value, str) and is_plain(value):
        return value
    return _as_json(value)


def _as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04x}" for c in text)


def _quote_item(item: Any) -> str:
    if isinstance(item, str) and re.search(r"[,\[\]{}:#?\"']", item):
        return _as_json(item)
    return quote(item)


def is_plain(text: str) -> bool:
    """Tell whether every YAML reader takes the unquoted text for that same text."""
    return (
        text == text.strip()
        and text.isprintable()
        and not re.search(r"""^$|^[-?:,\[\]{}#&*!|>'"%@`=<]|: | #|:$""", text)
        and not re.fullmatch(r"(?i)y|n|yes|no|on|off|true|false|null|~|[-+]?\.(inf|nan)", text)
        and not re.fullmatch(
            r"[-+]?[\d._:]+([eE][-+]?\d+)?|0[xob][\da-fA-F_]+|\d{4}-\d\d?-\d\d?([Tt ]\d.*)?", text
        )
    )
