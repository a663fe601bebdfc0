"""Reads the fields of frontmatter as their author meant them.

Agents write YAML by eye. A strict parser rejects `description: Rule: use uv`, drops the end of
`Fixed in PR #43` and turns `title: no` into a boolean. About 7% of real files break or lose text so.
Keys are therefore split line by line, and YAML reads only the values that need it.
"""

import re
import textwrap
from typing import Any

from memkit.markdown import strict_yaml
from memkit.text.fields import fold_key
from memkit.text.limits import MAX_NESTING, too_deep

KEY = re.compile(
    r"""("[^"\n]*"|'[^'\n]*'|(?![-*+>|] |[#\[{`]|\*\*)\S[^:\n]{0,100}?)[ \t]*(?::(?:\s+|$)|：\s*)"""
    r"|([A-Za-z_]+):(?!//)"
)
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


def read_fields(head: str, stray: list[str], depth: int = 0) -> dict[str, Any]:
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
    """Return each top-level key with the lines that hold it."""
    spans: list[tuple[str, int, int]] = []
    for number, line in enumerate(lines):
        found = KEY.match(line)
        if found:
            spans.append(((found[1] or found[2]).strip("\"'"), number, number + 1))
        elif spans and line.strip() and not line.startswith("#"):
            spans[-1] = (*spans[-1][:2], number + 1)
    return spans


def _value(key: str, first: str, rest: list[str], stray: list[str], depth: int) -> Any:
    folded = fold_key(key)
    style = "prose"
    if folded not in _PROSE_KEYS:
        style = "word" if folded in _WORD_KEYS else "other"
    if _BLOCK_SCALAR.fullmatch(first):
        block = textwrap.dedent("\n".join(rest))
        return strict_yaml.value(f"{first}\n{textwrap.indent(block, '  ')}\n", default=block)
    content = [line for line in rest if line.strip() and not line.lstrip().startswith("# ")]
    if content and (not first or first.startswith("# ")):
        opening = content[0].strip()
        if opening == "-" or opening.startswith("- "):
            return _block_list(content, stray, depth + 1)
        if style != "prose" and KEY.match(opening):
            return read_fields("\n".join(rest), stray, depth + 1)
        first = ""
        rest = content
    if style != "prose":
        rest = [_COMMENTS["other"].sub("", line) for line in content]
        if rest:
            first = _COMMENTS["other"].sub("", first)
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
        read_fields("\n".join(item), stray, depth + 1)
        if re.match(r"[\w-]+:(\s|$)", item[0])
        else _value("", item[0], item[1:], stray, depth)
        for item in items
    ]


def _scalar(text: str, style: str) -> Any:
    quoted = _QUOTED_VALUE.fullmatch(text)
    if quoted:
        return _unquote(quoted[1])
    if style != "prose" and text[:1] in ("[", "{") and not text.startswith("[["):
        flow = _FLOW_LIST.fullmatch(text)
        if flow and not re.search(r"[\[{]", re.sub(rf"(?<!\\){_QUOTED}", "", flow[1])):
            return _flow_items(flow[1])
        return strict_yaml.value(text, default=text)
    text = _COMMENTS[style].sub("", text).strip()
    if style == "prose":
        return text
    return _typed(text) if text else None


def _flow_items(inner: str) -> list[Any]:
    items = (item.strip() for item in _FLOW_ITEM.findall(inner))
    return [
        _unquote(item) if item[0] in "\"'" and item[0] == item[-1] else _typed(item) for item in items if item
    ]


def _unquote(text: str) -> str:
    inner = text[1:-1]
    if text[0] == "'":
        return inner.replace("''", "'")
    if "\\" not in inner:
        return inner
    return str(strict_yaml.value(text, default=inner))


def _typed(text: str) -> Any:
    """Turn text into a number, a boolean or None.

    Only what reads back as the same text changes type: `no`, `1.10` and dates stay text.
    """
    if _INTEGER.fullmatch(text):
        return int(text)
    return _WORDS.get(text, text)
