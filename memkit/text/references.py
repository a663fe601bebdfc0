"""What a piece of markdown points to: links, wikilinks and file names."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyromark

from memkit.text.blocks import GFM
from memkit.text.memo import remembered

WIKILINK = re.compile(r"\[\[([^\s\[\]|][^\[\]|\n]{0,200})(?:\|([^\[\]\n]{0,200}))?\]\]")
_MENTION = re.compile(r"(?<![\w./~@:-])[\w.][\w./-]{0,300}\.md(?![A-Za-z0-9_/-]|\.\w)")
# Chinese and Japanese put no space before a file's name.
_AFTER_PROSE = re.compile(r"(?<=[^\x00-\u2fff])[A-Za-z0-9][A-Za-z0-9_./-]{0,300}\.md(?![A-Za-z0-9_/-])")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:(?!\d)|//")
_CODE_PATH = re.compile(r"(?:\./)?[\w.@-]+(?:/[\w.@-]+)+\.[A-Za-z]\w{0,7}(?::\d+(?:-\d+)?|#[\w-]+)?")
_SPACED_LINK = re.compile(r"\]\(([^()<>\n]{1,200}\.md)\)")
_DEFINITION = re.compile(r"^ {0,3}\[([^\]\n]{1,200})\]:\s*<?([^\s>]+)", re.MULTILINE)
_LABEL = re.compile(r"\[([^\[\]\n]{1,200})\]")
# How Serena names another memory.
_MEMORY_NAME = re.compile(r"(?<![\w:/-])mem:([A-Za-z][\w/-]{0,200}+)(?![<*{:])")
_SIGNS = ("](", "[[", ".md", "]:", "mem:")


class Reference(NamedTuple):
    kind: str
    """`link`, `wikilink`, `mention` (a markdown file's name) or `path` (another file, in a code span)."""
    target: str


def find_references(text: str) -> list[Reference]:
    """In order, without repeats. Text in code is no link, though it may name a file."""
    if not (any(map(text.__contains__, _SIGNS)) or ("`" in text and "/" in text)):
        return []
    return list(map(Reference._make, _references(text)))


@remembered
def _references(text: str) -> list[tuple[str, str]]:
    found: list[Reference] = []
    in_code = in_link = False
    event: Any
    for event in pyromark.events(text, options=GFM):
        if isinstance(event, str):
            continue
        ((name, value),) = event.items()
        if name == "Start" and isinstance(value, dict):
            in_code = "CodeBlock" in value
            if "Link" in value:
                in_link = True
                if named := _MEMORY_NAME.match(value["Link"]["dest_url"]):
                    found.append(Reference("wikilink", named[1]))
                elif value["Link"]["link_type"] != "Email":
                    found.append(Reference("link", value["Link"]["dest_url"]))
        elif name == "End":
            in_code, in_link = False, in_link and value != "Link"
        elif name == "Code" and not in_link:
            if named := _MEMORY_NAME.match(value):
                found.append(Reference("wikilink", named[1]))
            elif value.endswith(".md") and "*" not in value and " " not in value:
                found.append(Reference("mention", value))
            elif _CODE_PATH.fullmatch(value):
                found.append(Reference("path", value))
        elif name in ("Text", "Html") and not in_code and not in_link:
            found += _in_prose(value)
    return [(*reference,) for reference in dict.fromkeys(found)]


def _in_prose(text: str) -> list[Reference]:
    found = [Reference("wikilink", link[1].strip()) for link in WIKILINK.finditer(text)]
    found += [Reference("wikilink", name) for name in _MEMORY_NAME.findall(text)] if "mem:" in text else []
    if ".md" in text:
        # Markdown refuses a bare space in a link's address; people write it all the same.
        found += [Reference("link", target) for target in _SPACED_LINK.findall(text)]
        rest = _SPACED_LINK.sub("", WIKILINK.sub("", text))
        found += [Reference("mention", name) for name in _MENTION.findall(rest) + _AFTER_PROSE.findall(rest)]
    return found


def link_definitions(text: str) -> dict[str, str]:
    """The addresses of `[label]: address`. The first of a label holds."""
    found = _DEFINITION.findall(text) if "]:" in text else []
    return {label.casefold(): target for label, target in reversed(found)}


def link_labels(text: str) -> list[str]:
    return _LABEL.findall(text.casefold())


def is_url(target: str) -> bool:
    return _SCHEME.match(target) is not None


def file_part(target: str) -> str:
    """A reference without its `#fragment` or `:line`."""
    return re.sub(r":\d+(?:[-:]\d+)?$", "", unquote(target.partition("#")[0])).replace("\\", "/").strip()
