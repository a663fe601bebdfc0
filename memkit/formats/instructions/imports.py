"""Finds `@path` imports, which Claude Code, Gemini CLI and Copilot each read in their own way."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from posixpath import splitext
from typing import NamedTuple

from memkit.markdown.claude_stripping import split_frontmatter
from memkit.markdown.document import COMMONMARK, Document, Node, parse, replaced

_LEADING_COMMENT = re.compile(r"\s*<!--.*?-->", re.DOTALL)
# To Claude Code, an escaped sign ends a run of text, so an import may follow it without a space.
_CLAUDE = re.compile(r"(?:(?<!\S)|(?<=\\[^\w\s]))@((?:[^\s\\]|\\ )+)")
_INLINE_TAGS = ("Emphasis", "Strong", "Link", "Image", "Code", "InlineHtml")
_GEMINI = re.compile(r"(?<!\S)@([A-Za-z./]\S*)")
_UNREAD_BY_GEMINI = re.compile(r"(?<!\S)@([~\d]\S*\.md)")
_COPILOT = re.compile(r"""(?<![\w.-])@([^\s@<]*[^\s@<.,;:!?)"'])(?=[.,;:!?)"']*+(?![^\s<]))""")
_BETWEEN_BACKTICKS = re.compile(r"(`{1,20})[\s\S]*?\1")
_AFTER_A_BACKTICK = re.compile(r"(`++).*?(?:\1|$)", re.MULTILINE)
Spans = Iterator[tuple[int, int]]


class Import(NamedTuple):
    target: str
    line: int
    start: int = 0
    end: int = 0
    """Its columns in that line. Only the tools that put the file in its place need them."""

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
    return _matches(_GEMINI, text, _gemini_code)


def imports_gemini_misses(text: str) -> Iterator[Import]:
    """Yield what looks like an import, but starts with a character that Gemini CLI does not accept."""
    return _matches(_UNREAD_BY_GEMINI, text, _gemini_code)


def copilot_imports(text: str) -> Iterator[Import]:
    """Yield the imports that Copilot follows."""
    return _matches(_COPILOT, text, _copilot_code)


def _gemini_code(text: str) -> Spans:
    """Yield what Gemini CLI takes for code: all between two runs of backticks, however far apart."""
    return (found.span() for found in _BETWEEN_BACKTICKS.finditer(text))


def _copilot_code(text: str) -> Spans:
    """Yield what Copilot takes for code: fenced blocks, and what follows a backtick on its line."""
    yield from ((n.start, n.end) for n in parse(text).nodes if n.tag == "CodeBlock" and n.value != "Indented")
    yield from (found.span() for found in _AFTER_A_BACKTICK.finditer(text))


def _matches(pattern: re.Pattern[str], text: str, code: Callable[[str], Spans]) -> Iterator[Import]:
    if "@" not in text or not pattern.search(text):
        return
    blanks = ((start, end, text[start:end].replace("@", "\0")) for start, end in code(text))
    for number, line in enumerate(replaced(text, blanks).split("\n"), 1):
        for found in pattern.finditer(line):
            yield Import(found[1], number, found.start(), found.end())
