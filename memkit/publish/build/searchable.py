"""The part of a team's page that may be searched. Material lets authors keep the rest out."""

import html
import re
from html.parser import HTMLParser

_MARK = "data-search-exclude"
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())


def searchable_part(content: str) -> str:
    """Return the page without each marked element. A marked heading takes its whole section along."""
    if _MARK not in content:
        return content
    parser = _Excluder()
    parser.feed(content)
    parser.close()
    return "".join(parser.kept)


class _Excluder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.kept: list[str] = []
        self._section_level = 0
        """The level of the marked heading whose section this is, or 0."""
        self._element = ""
        self._depth = 0
        """How many elements named like the marked one are open."""

    @property
    def _is_excluded(self) -> bool:
        return bool(self._section_level or self._depth)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_marked = any(name == _MARK for name, _ in attrs)
        if re.fullmatch("h[1-6]", tag) and not self._depth:
            level = int(tag[1])
            if not self._section_level or level <= self._section_level:
                self._section_level = level if is_marked else 0
        elif self._depth:
            self._depth += tag == self._element
        elif is_marked and tag not in _VOID:
            self._element = tag
            self._depth = 1
        if not self._is_excluded:
            self.kept.append(self.get_starttag_text() or "")

    def handle_endtag(self, tag: str) -> None:
        if not self._is_excluded:
            self.kept.append(f"</{tag}>")
        elif self._depth and tag == self._element:
            self._depth -= 1

    def handle_data(self, data: str) -> None:
        if not self._is_excluded:
            self.kept.append(html.escape(data))
