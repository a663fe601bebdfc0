"""Finds the links of a markdown text with their places, and changes their addresses."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from memkit.markdown.document import CODE, Definition, Kind, blanked, parse, replaced

WIKILINK = re.compile(r"\[\[([^\s\[\]|][^\[\]|\n]{0,200})(?:\|([^\[\]\n]{0,200}))?\]\]")
SPACED_ADDRESS = re.compile(r"\]\(([^()<>\n]{1,200}\.md)\)")
"""The end of a link with a bare space in its address. Markdown refuses that, but people write it."""
_LABEL = re.compile(r"\[([^\[\]\n]{1,200})\]")


class WrittenLink(NamedTuple):
    """A link, an image or a wikilink that has its address in itself."""

    form: Literal["link", "image", "wikilink"]
    start: int
    end: int
    label: slice
    """Where the words are that a reader sees."""
    target: str

    @property
    def address_start(self) -> int:
        """Where the part begins that says where it leads. That part runs to its end."""
        if self.form == "wikilink":
            return self.start
        return int(self.label.stop)


class Address(NamedTuple):
    """Where a link's address is written."""

    start: int
    end: int
    target: str


def links_in(text: str) -> list[WrittenLink]:
    """List the links in order. Code and comments have none."""
    if "[" not in text:
        return []
    return sorted([*_parsed_links(text), *_links_in_prose(text)], key=lambda link: link.start)


def _parsed_links(text: str) -> Iterator[WrittenLink]:
    for node in parse(text).nodes:
        if node.tag in ("Link", "Image") and node.value["link_type"] == "Inline":
            label = slice(text.index("[", node.start) + 1, text.rfind("](", node.start, node.end))
            form: Literal["link", "image"] = "link" if node.tag == "Link" else "image"
            yield WrittenLink(form, node.start, node.end, label, node.value["dest_url"])


def _links_in_prose(text: str) -> Iterator[WrittenLink]:
    """Find the two kinds that the parser takes for plain text."""
    for piece in parse(text).pieces:
        if piece.kind is not Kind.PROSE or "]" not in piece.text:
            continue
        for found in WIKILINK.finditer(text, piece.start, piece.end):
            label = slice(*found.span(2 if found[2] else 1))
            # In a table, the bar before a label is escaped.
            yield WrittenLink("wikilink", found.start(), found.end(), label, found[1].rstrip("\\ "))
        for found in SPACED_ADDRESS.finditer(text, piece.start, piece.end):
            start = max(text.rfind("[", 0, found.start()), 0)
            yield WrittenLink("link", start, found.end(), slice(start + 1, found.start()), found[1])


def leading_link(text: str) -> WrittenLink | None:
    """Return the link that a text opens with, also in bold."""
    first = next(iter(links_in(text)), None)
    if first is None or first.form == "image" or text[: first.start].strip("*"):
        return None
    return first


def without_addresses(text: str) -> str:
    """Put a space in place of each link's address and of each wikilink."""
    return replaced(text, ((link.address_start, link.end, " ") for link in links_in(text)))


def addresses_in(text: str) -> list[Address]:
    """List the addresses of the links, wikilinks and definitions that can be changed in place, in order."""
    searches = [
        (link.target, link.address_start, link.end) for link in links_in(text) if link.form != "image"
    ]
    for definition in definitions_in(text).values():
        searches.append((definition.target, text.index("]:", definition.start), definition.end))
    addresses = []
    for target, start, end in searches:
        at = text.find(target, start, end)
        # An address with escapes is not in the text as it reads.
        if target and at >= 0:
            addresses.append(Address(at, at + len(target), target))
    return sorted(addresses)


def readdressed(text: str, new_targets: Mapping[str, str]) -> str:
    """Put other addresses into a text's links. Code and comments stay as they are."""
    changed = (address for address in addresses_in(text) if address.target in new_targets)
    return replaced(text, ((start, end, new_targets[target]) for start, end, target in changed))


def definitions_in(text: str) -> dict[str, Definition]:
    """Return a text's link definitions by label, in lower case."""
    return parse(text).definitions


def labels_in(text: str) -> list[str]:
    """List whatever stands in brackets outside code, and so uses a definition if its file has one."""
    return [" ".join(label.casefold().split()) for label in _LABEL.findall(blanked(text, *CODE))]


def with_definitions(text: str, source: str) -> str:
    """Add the definitions from `source` that a text's links need and that it lacks."""
    available = definitions_in(source)
    if not available:
        return text
    lacking = available.keys() - definitions_in(text)
    needed = [available[label] for label in dict.fromkeys(labels_in(text)) if label in lacking]
    if not needed:
        return text
    lines = "\n".join(source[definition.start : definition.end] for definition in needed)
    body = text.rstrip("\n")
    return f"{body}\n\n{lines}{text[len(body) :]}"


def anchor_of(heading: str) -> str:
    """Return the fragment by which GitHub links to a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
