import re
from collections.abc import Mapping

from memkit.formats.indexed.edit import IndexedWriter
from memkit.markdown.frontmatter_edit import Nested, compose
from memkit.model.record import Record
from memkit.text.fields import Fields


class ClaudeWriter(IndexedWriter):
    """Writes Claude Code's notes.

    Claude Code asks for a kebab-case `name`, which wikilinks cite, and for `type` under `metadata`.
    """

    def new_topic(self, path: str, fields: Mapping[str, object], body: str) -> str:
        rest = dict(fields)
        name = path.removesuffix(".md")
        title = rest.pop("name")
        kind = rest.pop("type")
        given = rest.pop("metadata", None)
        if isinstance(given, dict) or given is None:
            given = Nested(({"type": kind} if kind else {}) | (given or {})) or None
        else:
            rest["type"] = kind
        return compose(
            {"name": name, "title": None if title == name else title, **rest, "metadata": given}, body
        )

    def title_key(self, record: Record) -> str:
        is_slug = re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", Fields(record.meta).text("name"))
        if is_slug:
            return "title"
        return super().title_key(record)


WRITER = ClaudeWriter()
