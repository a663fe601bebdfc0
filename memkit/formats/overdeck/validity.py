"""Overdeck's own rules for a fact. It skips a file that breaks one, and says nothing."""

import re
from typing import Any

from memkit.markdown import frontmatter, strict_yaml
from memkit.model.contents import File
from memkit.model.finding import Cause
from memkit.secrets.finder import MASK
from memkit.text.encoding import utf16_length

TYPES = ("feedback", "project", "reference", "user")
ID = re.compile(r"[a-z0-9][a-z0-9-]{0,79}")
MAX_DESCRIPTION = 200
UNIGNORE = "In .gitignore, change `.overdeck/` to `.overdeck/*` and add `!.overdeck/memory/`."
BAD_YAML = "its frontmatter is not valid YAML with top-level keys", "Put the value in double quotes."
HOME_PATH = re.compile(r"/home/[^/\s]+/|/Users/[^/\s]+/|[A-Za-z]:\\Users\\")
_FRONTMATTER = re.compile(rb"---\n[\s\S]*?\n---")
_SECRET = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----|\bsk-[\w-]{20,}|(?:gh[porsu]_|github_pat_|glpat-|xox[a-z]-|npm_)[\w-]{20,}"
    r"|AKIA[0-9A-Z]{16}|eyJ[\w-]+\.[\w-]+\.[\w-]+|\b(?:https?|postgres(?:ql)?|mysql|mongodb\S{0,4}|redis)://[^\s:/@]+:[^\s@/]+@"
    rf"|(?:\bDATABASE_URL|(?:PASSWORD|PASSWD|API_KEY|SECRET|TOKEN)[A-Z0-9_]*)\s*=\s*(?!{re.escape(MASK)})\S"
    rf"|(?i:\b(?:password|passwd|api[ _-]?key|private[ _-]?key|secret|token))[ \t]*[:=][ \t]*(?!{re.escape(MASK)})\S"
)


def looks_secret(text: str) -> bool:
    """Apply Overdeck's test for secrets. It trips on prose, so it suits a refusal but not a health check."""
    return _SECRET.search(text) is not None


def has_home_path(file: File) -> bool:
    record = file.records[0]
    text = " ".join([record.title, *record.tags, record.text])
    return file.store.tier != "machine" and ("/" in text or "\\" in text) and bool(HOME_PATH.search(text))


def _fields_seen(file: File) -> Any:
    """Return the fields as Overdeck reads them.

    Overdeck cuts off the last line end, so a `>` block ends with one only before another key.
    """
    return strict_yaml.typed((frontmatter.parse(file.text).head or "").removesuffix("\n"))


def description_seen(file: File) -> str:
    """Return the description as a strict reader has it, which ends at ` #`."""
    summary = file.records[0].summary
    strict = _fields_seen(file) if " #" in summary else None
    if not isinstance(strict, dict):
        return summary
    return str(strict.get("description") or summary).strip()


def why_ignored(file: File) -> tuple[str, str] | None:
    """Return why Overdeck ignores a fact, and the fix. A home path is a cause too, but has its own test."""
    return file.once(_fault)


def _fault(file: File) -> tuple[str, str] | None:
    if not _FRONTMATTER.match(file.data):
        if frontmatter.parse(file.text).head is None:
            return "it has no frontmatter", "Add frontmatter with `type` and `description`."
        return (
            "a byte-order mark, CRLF line ends or a blank line hide its frontmatter",
            "Save it as UTF-8 with LF line ends and `---` as the very first line.",
        )
    fields = file.records[0].meta
    if not ID.fullmatch(file.name.removesuffix(".md")):
        return (
            "its name is not a valid id",
            "Rename it with lower-case letters, digits and hyphens, and `.md`.",
        )
    if any(problem.cause is Cause.NEEDS_QUOTES for problem in file.problems) or (
        "metadata" in fields and not _top_level(file)
    ):
        return BAD_YAML
    if fields.get("type") not in TYPES:
        return "its `type` is missing or unknown", f"Set `type` to one of: {', '.join(TYPES)}."
    if fields["type"] == "user" and file.store.tier == "project":
        return "a `user` fact is in the project store", "Move it to the operator store."
    seen = _fields_seen(file)
    if not isinstance(seen, dict):
        return "its frontmatter repeats a key or is not valid YAML", "Give each key once."
    return _bad_value(seen)


def _top_level(file: File) -> bool:
    return {"type", "description"} <= frontmatter.parse(file.text).fields.keys()


def _is_one_line(value: Any) -> bool:
    return isinstance(value, str) and "\n" not in value and utf16_length(value) <= MAX_DESCRIPTION


def _bad_value(fields: dict[str, Any]) -> tuple[str, str] | None:
    if not _is_one_line(fields.get("description")) or not fields["description"].strip():
        return (
            "its description is missing, not text, on several lines or over 200 characters",
            "Write it as one line in double quotes, and move the detail to the body.",
        )
    for key in ("tags", "review", "supersedes"):
        items = fields.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            return f"`{key}` is not a list of text", f'Write it as `{key}: [a, "2"]`, or remove it.'
    fields = {key: value for key, value in fields.items() if value is not None}
    for key in ("created", "updated"):
        if key in fields and not re.fullmatch(r"\d{4}-\d\d-\d\d", str(fields[key])):
            return f"`{key}` is not a plain date", "Write it as YYYY-MM-DD."
    if fields.get("status", "active") not in ("active", "superseded", "retired"):
        return "its `status` is unknown", "Use active, superseded or retired."
    if type(fields.get("always", False)) is not bool or type(fields.get("superseded_by", "")) is not str:
        return "`always` or `superseded_by` has the wrong type", "Use true or false, and one id."
    if not _is_one_line(str(fields.get("source", ""))):
        return "its `source` is on several lines or over 200 characters", "Shorten it."
    return None


def is_visible(file: File) -> bool:
    return bool(file.records) and why_ignored(file) is None and not has_home_path(file)


def why_held_back(text: str) -> str | None:
    """Return why sync does not send a fact with this text."""
    if looks_secret(text):
        return "secret-like content"
    if HOME_PATH.search(text):
        return "machine-specific path"
    return None
