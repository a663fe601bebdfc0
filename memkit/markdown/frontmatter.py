"""Frontmatter as its author meant it.

Agents write YAML by eye. A strict parser rejects `description: Rule: use uv`, drops the end of
`Fixed in PR #43` and turns `title: no` into a boolean. So keys are split line by line, and YAML
only reads the values that need it and says whether a strict reader would cope.
"""

import json
import re
import textwrap
from functools import lru_cache
from typing import Any

import msgspec

from memkit.markdown import strict_yaml
from memkit.text.fields import fold_key
from memkit.text.limits import MAX_FRONTMATTER, MAX_NESTING, UnreadableError, too_deep

_OPEN = re.compile(r"\s*^[ \t]{0,3}-{3,}[ \t]*\n", re.MULTILINE)
_CLOSE = re.compile(r"^(?:-{3,}|\.\.\.)[ \t]*$", re.MULTILINE)
KEY = re.compile(
    r"""("[^"\n]*"|'[^'\n]*'|(?![-*+>|] |[#\[{`]|\*\*)\S[^:\n]{0,100}?)[ \t]*(?::(?:\s+|$)|：\s*)"""
    r"|([A-Za-z_]+):(?!//)"
)
_FLAT = re.compile(r"([a-z_]+): ([A-Za-z0-9](?:[^:#\t\xa0]++|:(?=\S))*+(?<!\s)|\[.*\])")
_SAFE_ITEM = r"""(?:"[^"\\\n]*"|[A-Za-z0-9][\w./ -]*)"""
_SAFE_LIST = re.compile(rf"\[(?:{_SAFE_ITEM}(?:, ?{_SAFE_ITEM})*)?\]")
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')"""
_QUOTED_VALUE = re.compile(rf"({_QUOTED})(?:\s+#.*)?", re.DOTALL)
_FLOW_LIST = re.compile(r"\[(.*)\](?:\s+#[^\]]*)?", re.DOTALL)
_FLOW_ITEM = re.compile(rf"\s*({_QUOTED}(?=\s*(?:,|$))|[^,]+)")
_BLOCK_SCALAR = re.compile(r"[|>][-+0-9]{0,2}\s*(#.*)?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_WORDS = {"true": True, "false": False, "null": None, "~": None}
_PROSE_KEYS = frozenset({"description", "summary", "title", "name"})
_WORD_KEYS = frozenset({"type", "kind", "status", "private", "created", "updated", "modified", "date"})
_COMMENTS = {
    "prose": re.compile(r"\s\s# .*"),
    "word": re.compile(r"(?:^|\s)#.*"),
    "other": re.compile(r"(?:^|\s)#(?:\s.*|$)"),
}


class Note(msgspec.Struct):
    """A markdown file split in two. `head` is None where there is no frontmatter."""

    fields: dict[str, Any]
    body: str
    head: str | None = None
    head_line: int = 1
    body_line: int = 1
    fault: str | None = None
    """Why a strict YAML reader rejects the frontmatter."""

    def line_of(self, key: str) -> int:
        for number, line in enumerate((self.head or "").split("\n"), self.head_line):
            if fold_key(line.partition(":")[0]) == fold_key(key):
                return number
        return 1


def parse(text: str) -> Note:
    if text.startswith("---\n") and (end := text.find("\n---\n", 3, MAX_FRONTMATTER // 4)) > 3:
        head = text[4 : end + 1]
        if (fields := flat_fields(head)) is not None:
            return Note(fields, text[end + 5 :], head, 2, len(fields) + 3)
    return parse_any(text)


def parse_any(text: str) -> Note:
    opened = _OPEN.match(text)
    if opened is None:
        return Note({}, text)
    start, head_line = opened.end(), opened[0].count("\n") + 1
    closed = _CLOSE.search(text, start)
    if closed is None:
        return _unclosed(text, start, head_line)
    head = text[start : closed.start()]
    if len(head) > MAX_FRONTMATTER / 4 and len(head.encode()) > MAX_FRONTMATTER and _starts_with_key(head):
        raise UnreadableError("the frontmatter is over the 64 KB limit", "Move the text into the body.", 1)
    body, body_line = text[closed.end() + 1 :], head_line + head.count("\n") + 1
    if head.strip() and not _starts_with_key(head):
        return Note({}, text)
    fault = strict_yaml.fault(head)
    stray: list[str] = []
    fields = any_fields(head, stray)
    return Note(fields, "\n".join([*stray, body]), head, head_line, body_line - len(stray), fault)


def _starts_with_key(head: str) -> bool:
    """Tell frontmatter from prose between two horizontal rules."""
    lines = [line.strip() for line in head.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    return any(KEY.match(line) for line in lines[:3])


def _unclosed(text: str, start: int, head_line: int) -> Note:
    """Keep the whole text, but still honour the keys: one of them may say that it is private."""
    head = text[start : start + MAX_FRONTMATTER].partition("\n\n")[0]
    if not _starts_with_key(head):
        return Note({}, text)
    return Note(any_fields(head, []), text, head_line=head_line, fault="it has no closing `---`")


def flat_fields(head: str) -> dict[str, Any] | None:
    """The quick way, for one plain `key: value` a line. None if the head is anything else."""
    lines = head[:-1].split("\n")
    try:
        fields: dict[str, Any] = dict(map(_flat_pair, lines))  # type: ignore[arg-type]
    except TypeError:
        return None
    if "[" in head:
        for key, value in fields.items():
            if type(value) is tuple:
                fields[key] = list(value)
    return fields if len(fields) == len(lines) else None


@lru_cache(maxsize=4096)
def _flat_pair(line: str) -> tuple[str, Any] | None:
    """Most lines, such as `agent: claude`, recur from file to file."""
    if (found := _FLAT.fullmatch(line)) is None or not line.isprintable():
        return None
    key, value = found.groups()
    if value[0] == "[":
        is_list = fold_key(key) not in _PROSE_KEYS and _SAFE_LIST.fullmatch(value)
        return (key, tuple(_flow_items(value[1:-1]))) if is_list else None
    return key, value if len(value) > 18 or fold_key(key) in _PROSE_KEYS else _typed(value)


def any_fields(head: str, stray: list[str], depth: int = 0) -> dict[str, Any]:
    """Read a mapping. Lines that belong to no key, and repeats of a key, go to `stray`."""
    if depth > MAX_NESTING:
        raise too_deep(1)
    lines = textwrap.dedent(head.replace("\n\t", "\n  ").replace("\xa0", " ")).split("\n")
    fields: dict[str, Any] = {}
    spans = key_spans(lines)
    covered = {number for _, start, end in spans for number in range(start, end)}
    stray += [line for n, line in enumerate(lines) if n not in covered and line.strip() and line[0] != "#"]
    for key, start, end in spans:
        found = KEY.match(lines[start])
        assert found is not None
        value = _value(key, lines[start][found.end() :].strip(), lines[start + 1 : end], stray, depth)
        if key in fields and fields[key] != value:
            stray.append(f"{key}: {fields[key]}")
        fields[key] = value
    return fields


def key_spans(lines: list[str]) -> list[tuple[str, int, int]]:
    """Each top-level key with the lines that hold it."""
    spans: list[tuple[str, int, int]] = []
    for number, line in enumerate(lines):
        if found := KEY.match(line):
            spans.append(((found[1] or found[2]).strip("\"'"), number, number + 1))
        elif spans and line.strip() and not line.startswith("#"):
            spans[-1] = (*spans[-1][:2], number + 1)
    return spans


def _value(key: str, first: str, rest: list[str], stray: list[str], depth: int) -> Any:
    folded = fold_key(key)
    style = "prose" if folded in _PROSE_KEYS else "word" if folded in _WORD_KEYS else "other"
    if _BLOCK_SCALAR.fullmatch(first):
        block = textwrap.dedent("\n".join(rest))
        return strict_yaml.value(f"{first}\n{textwrap.indent(block, '  ')}\n", default=block)
    content = [line for line in rest if line.strip() and not line.lstrip().startswith("# ")]
    if content and (not first or first.startswith("# ")):
        opening = content[0].strip()
        if opening == "-" or opening.startswith("- "):
            return _block_list(content, stray, depth + 1)
        if style != "prose" and KEY.match(opening):
            return any_fields("\n".join(rest), stray, depth + 1)
        first, rest = "", content
    if style != "prose":
        rest = [_COMMENTS["other"].sub("", line) for line in content]
        first = _COMMENTS["other"].sub("", first) if rest else first
    return _scalar(" ".join(filter(None, (line.strip() for line in [first, *rest]))), style)


def _block_list(lines: list[str], stray: list[str], depth: int) -> list[Any]:
    if depth > MAX_NESTING:
        raise too_deep(1)
    items: list[list[str]] = []
    for line in textwrap.dedent("\n".join(lines)).split("\n"):
        if line == "-" or line.startswith("- ") or not items:
            items.append([line.strip().removeprefix("-").strip()])
        else:
            items[-1].append(line.removeprefix("  "))
    return [
        any_fields("\n".join(item), stray, depth + 1)
        if re.match(r"[\w-]+:(\s|$)", item[0])
        else _value("", item[0], item[1:], stray, depth)
        for item in items
    ]


def _scalar(text: str, style: str) -> Any:
    if quoted := _QUOTED_VALUE.fullmatch(text):
        return _unquote(quoted[1])
    if style != "prose" and text[:1] in ("[", "{") and not text.startswith("[["):
        flow = _FLOW_LIST.fullmatch(text)
        if flow and not re.search(r"[\[{]", re.sub(rf"(?<!\\){_QUOTED}", "", flow[1])):
            return _flow_items(flow[1])
        return strict_yaml.value(text, default=text)
    text = _COMMENTS[style].sub("", text).strip()
    return text if style == "prose" else _typed(text) if text else None


def _flow_items(inner: str) -> list[Any]:
    items = (item.strip() for item in _FLOW_ITEM.findall(inner))
    return [
        _unquote(item) if item[0] in "\"'" and item[0] == item[-1] else _typed(item) for item in items if item
    ]


def _unquote(text: str) -> str:
    inner = text[1:-1]
    if text[0] == "'":
        return inner.replace("''", "'")
    return str(strict_yaml.value(text, default=inner)) if "\\" in inner else inner


def _typed(text: str) -> Any:
    """Only what reads back as the same text changes type: `no`, `1.10` and dates stay text."""
    return int(text) if _INTEGER.fullmatch(text) else _WORDS.get(text, text)


def quote(value: Any) -> str:
    """One value on one line, read alike by memkit, YAML 1.1 and YAML 1.2."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(_quote_item(item) for item in value)}]"
    if isinstance(value, str) and is_plain(value):
        return value
    return _as_json(value)


def _as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04x}" for c in text)


def _quote_item(item: Any) -> str:
    return _as_json(item) if isinstance(item, str) and re.search(r"[,\[\]{}:#?\"']", item) else quote(item)


def is_plain(text: str) -> bool:
    """Whether every YAML reader takes the unquoted text for that same text."""
    return (
        text == text.strip()
        and text.isprintable()
        and not re.search(r"""^$|^[-?:,\[\]{}#&*!|>'"%@`=<]|: | #|:$""", text)
        and not re.fullmatch(r"(?i)y|n|yes|no|on|off|true|false|null|~|[-+]?\.(inf|nan)", text)
        and not re.fullmatch(
            r"[-+]?[\d._:]+([eE][-+]?\d+)?|0[xob][\da-fA-F_]+|\d{4}-\d\d?-\d\d?([Tt ]\d.*)?", text
        )
    )
