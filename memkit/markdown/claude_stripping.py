"""What Claude Code takes out of a markdown file before its model sees it."""

import re

from memkit.markdown.document import parse

# Any three dashes close it, even in the middle of a line.
_FRONTMATTER = re.compile(r"---[^\S\n]*\n(.*?)---\s*", re.DOTALL)


def split_frontmatter(text: str) -> tuple[str, str, int]:
    """Return the frontmatter, the rest, and the line on which the rest starts."""
    found = _FRONTMATTER.match(text)
    if found:
        return (found[1], text[found.end() :], found[0].count("\n") + 1)
    return ("", text, 1)


def without_comments(body: str, first: int = 1) -> list[tuple[int, str]]:
    """List numbered lines without block comments.

    One goes with the empty lines after it, unless text follows on its line.
    """
    lines = dict(enumerate(body.split("\n"), first))
    for start, end in _html_blocks(body, first):
        block = "\n".join(lines[number] for number in range(start, end + 1))
        if not block.lstrip().startswith("<!--") or "-->" not in block:
            continue
        closed, _, tail = block.rpartition("-->")
        rest = re.sub(r"(?s)<!--.*?-->", "", f"{closed}-->") + tail
        while not rest.strip() and lines.get(end + 1) == "":
            end += 1
        for number in range(start, end + 1):
            del lines[number]
        if rest.strip():
            lines.update(enumerate(rest.split("\n"), end - rest.count("\n")))
    return sorted(lines.items())


def _html_blocks(body: str, first: int) -> list[tuple[int, int]]:
    """List the first and last line of each block of HTML that is inside no other block."""
    if "<!--" not in body:
        return []
    document = parse(body)
    blocks = (node for node in document.nodes if node.tag == "HtmlBlock" and node.parent is None)
    return [(lines[0] + first - 1, lines[-1] + first - 1) for lines in map(document.lines_of, blocks)]


def stripped_lines(text: str) -> list[tuple[int, str]]:
    return without_comments(*split_frontmatter(text)[1:])
