"""Finds `@path` imports, which Claude Code and Gemini CLI each read in their own way."""

import re
from collections.abc import Iterator
from functools import lru_cache
from posixpath import splitext
from typing import NamedTuple

from memkit.markdown.claude_stripping import split_frontmatter
from memkit.markdown.document import COMMONMARK, Document, Node, parse, replaced

_LEADING_COMMENT = re.compile(r"\s*<!--.*?-->", re.DOTALL)
_CLAUDE = re.compile(r"(?<!\S)@((?:[^\s\\]|\\ )+)")
_INLINE_TAGS = ("Emphasis", "Strong", "Link", "Image", "Code", "InlineHtml")
_GEMINI = re.compile(r"(?<!\S)@([A-Za-z./]\S*)")
_UNREAD_BY_GEMINI = re.compile(r"(?<!\S)@([~\d]\S*\.md)")


class Import(NamedTuple):
    target: str
    line: int
    start: int = 0
    end: int = 0
    """Its columns in that line. Only Gemini CLI, which replaces it in place, needs them."""

    @property
    def names_a_file(self) -> bool:
        """Whether it looks like a path, unlike `@someone`, `@param` or `@scope/package`."""
        return re.search(r"\.(?:mdc?|txt|json|ya?ml|toml)\W?$|^(?:\.{1,2}|~)/", self.target) is not None


@lru_cache(maxsize=256)
def claude_imports(text: str) -> tuple[Import, ...]:
    """List the imports that Claude Code follows."""
    if "@" not in text:
        return ()
    _, body, first_line = split_frontmatter(text)
    document = parse(body, COMMONMARK)
    imports = []
    for start, end in _searched_by_claude(document):
        lines = body[start:end].split("\n")
        for number, line in enumerate(lines, first_line + document.line_at(start) - 1):
            imports += [Import(target, number) for target in _claude_targets(line)]
    return tuple(dict.fromkeys(imports))


def _searched_by_claude(document: Document) -> Iterator[tuple[int, int]]:
    """Yield each run of plain text, the source of a list item's own text, and what follows a block comment."""
    for node in document.nodes:
        if node.tag == "Text":
            if node.parent and node.parent.tag not in ("CodeBlock", "HtmlBlock", "Image"):
                is_escaped = document.text[node.start - 1 : node.start] == "\\"
                yield node.start + is_escaped, node.end
        elif node.tag in _INLINE_TAGS and _is_an_items_own(node):
            yield node.start, node.end
        elif node.tag == "HtmlBlock":
            comment = _LEADING_COMMENT.match(document.text, node.start, node.end)
            if comment:
                yield comment.end(), node.end


def _is_an_items_own(node: Node) -> bool:
    above = node.parent
    if above and above.tag == "Paragraph":
        above = above.parent
    return above is not None and above.tag == "Item"


def _claude_targets(line: str) -> Iterator[str]:
    for found in _CLAUDE.finditer(line):
        target = found[1].partition("#")[0].replace("\\ ", " ")
        bare = target.rstrip(".,;:!?)]}")
        # Punctuation is taken for the sentence's only after a file's ending.
        if splitext(bare)[1]:
            target = bare
        if re.match(r"[\w./-]|~/", target, re.ASCII):
            yield target


def gemini_imports(text: str) -> Iterator[Import]:
    """Yield the imports that Gemini CLI follows."""
    return _outside_code(_GEMINI, text)


def imports_gemini_misses(text: str) -> Iterator[Import]:
    """Yield what looks like an import, but starts with a character that Gemini CLI does not accept."""
    return _outside_code(_UNREAD_BY_GEMINI, text)


def _outside_code(pattern: re.Pattern[str], text: str) -> Iterator[Import]:
    if "@" not in text:
        return
    # To Gemini CLI, an indent makes no code.
    nodes = parse(text).nodes
    code = (
        node for node in nodes if node.tag == "Code" or (node.tag == "CodeBlock" and node.value != "Indented")
    )
    blanks = ((node.start, node.end, re.sub(r"[^\n]", "\0", text[node.start : node.end])) for node in code)
    for number, line in enumerate(replaced(text, blanks).split("\n"), 1):
        for found in pattern.finditer(line):
            yield Import(found[1], number, found.start(), found.end())
