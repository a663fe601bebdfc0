"""Reads the tools' own settings files."""

import json
import re
import tomllib
from typing import Any

from memkit.formats.instructions.claude_rules import claude_fields
from memkit.formats.instructions.definitions import name_by_path
from memkit.text.encoding import decode
from memkit.text.limits import UnreadableError

_STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\])*+"?)|//.*|/\*[\s\S]*?(?:\*/|\Z)""")


def parse_settings(path: str, content: bytes | str) -> dict[str, Any]:
    """Read a JSON or TOML file. The tools pass over one that they cannot read, and so does this."""
    try:
        text = decode(content) if isinstance(content, bytes) else content
        if path.endswith(".toml"):
            return tomllib.loads(text)
        if ".gemini/" in path:
            text = _STRING_OR_COMMENT.sub(r"\1", text)
        value = json.loads(text)
    except (ValueError, RecursionError, UnreadableError):
        return {}
    return value if isinstance(value, dict) else {}


def nested_value(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def nested_table(table: Any, *keys: str) -> dict[str, Any]:
    value = nested_value(table, *keys)
    return value if isinstance(value, dict) else {}


def style_name(path: str, text: str) -> str:
    """Return the name by which the setting `outputStyle` chooses a file."""
    return str(claude_fields(text).get("name") or name_by_path(path))
