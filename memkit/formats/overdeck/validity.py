"""Overdeck's own rules for a fact. It skips a file that breaks one, and says nothing."""

import re

from memkit.formats.contents import File
from memkit.formats.model import Cause
from memkit.text import frontmatter, strict_yaml
from memkit.text.encoding import utf16_length
from memkit.text.secrets import MASK

TYPES = ("feedback", "project", "reference", "user")
ID = re.compile(r"[a-z0-9][a-z0-9-]{0,79}")
MAX_DESCRIPTION = 200
UNIGNORE = "In .gitignore, change `.overdeck/` to `.overdeck/*` and add `!.overdeck/memory/`."
BAD_YAML = "its frontmatter is not valid YAML with top-level keys", "Put the value in double quotes."
HOME_PATH = re.compile(r"/home/[^/\s]+/|/Users/[^/\s]+/|[A-Za-z]:\\Users\\")
_FRONTMATTER = re.compile(rb"---\n[\s\S]*?\n---")
_NUMBER = re.compile(r"(?m)(?:\[|,|^[^\S\n]*-)\s*[-+]?\d+\.\d+\s*(?:,|\]|$)")
_SECRET = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----|\bsk-[\w-]{20,}|(?:gh[porsu]_|github_pat_|glpat-|xox[a-z]-|npm_)[\w-]{20,}"
    r"|AKIA[0-9A-Z]{16}|eyJ[\w-]+\.[\w-]+\.[\w-]+|\b(?:https?|postgres(?:ql)?|mysql|mongodb\S{0,4}|redis)://[^\s:/@]+:[^\s@/]+@"
    rf"|(?:\bDATABASE_URL|(?:PASSWORD|PASSWD|API_KEY|SECRET|TOKEN)[A-Z0-9_]*)\s*=\s*(?!{re.escape(MASK)})\S"
    rf"|(?i:\b(?:password|passwd|api[ _-]?key|private[ _-]?key|secret|token))[ \t]*[:=][ \t]*(?!{re.escape(MASK)})\S"
)


def looks_secret(text: str) -> bool:
    """Overdeck's test. It trips on prose, so it suits a refusal but not a health check."""
    return _SECRET.search(text) is not None


def has_home_path(file: File) -> bool:
    record = file.records[0]
    return file.store.tier != "machine" and bool(
        HOME_PATH.search(" ".join([record.title, *record.tags, record.text]))
    )


def description_seen(file: File) -> str:
    """The description as a strict reader has it, which ends at ` #`."""
    summary = file.records[0].summary
    if " #" not in summary:
        return summary
    strict = strict_yaml.value(frontmatter.parse(file.text).head or "", default={})
    return str(strict.get("description", summary)).strip() if isinstance(strict, dict) else summary


def why_ignored(file: File) -> tuple[str, str] | None:
    """The cause and the fix. A home path is a cause too, but has its own test."""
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
    description = description_seen(file)
    if not fields.get("description") or "\n" in description or utf16_length(description) > MAX_DESCRIPTION:
        return (
            "its description is missing, on several lines or over 200 characters",
            "Move the detail to the body.",
        )
    return _bad_value(file)


def _top_level(file: File) -> bool:
    return {"type", "description"} <= frontmatter.parse(file.text).fields.keys()


def _bad_value(file: File) -> tuple[str, str] | None:
    fields = file.records[0].meta
    for key in ("tags", "review", "supersedes"):
        items = fields.get(key, [])
        if (
            not isinstance(items, list)
            or not all(isinstance(item, str) for item in items)
            or _has_number(file, key)
        ):
            return f"`{key}` is not a list of text", f'Write it as `{key}: [a, "2"]`, or remove it.'
    for key in ("created", "updated"):
        if key in fields and not re.fullmatch(r"\d{4}-\d\d-\d\d", str(fields[key])):
            return f"`{key}` is not a plain date", "Write it as YYYY-MM-DD."
    if fields.get("status", "active") not in ("active", "superseded", "retired"):
        return "its `status` is unknown", "Use active, superseded or retired."
    if not isinstance(fields.get("always", False), bool) or not isinstance(
        fields.get("superseded_by") or "", str
    ):
        return "`always` or `superseded_by` has the wrong type", "Use true or false, and one id."
    source = str(fields.get("source") or "")
    if "\n" in source or utf16_length(source) > MAX_DESCRIPTION:
        return "its `source` is on several lines or over 200 characters", "Shorten it."
    return None


def _has_number(file: File, key: str) -> bool:
    """memkit keeps an unquoted `3.11` as text; Overdeck reads a number."""
    if not any(item[:1].isdigit() for item in file.records[0].meta.get(key, [])):
        return False
    lines = (frontmatter.parse(file.text).head or "").split("\n")
    return any(
        name == key and _NUMBER.search("\n".join(lines[a:b])) for name, a, b in frontmatter.key_spans(lines)
    )


def is_visible(file: File) -> bool:
    return bool(file.records) and why_ignored(file) is None and not has_home_path(file)


def why_held_back(text: str) -> str | None:
    """Why sync does not send a fact with this text."""
    return (
        "secret-like content"
        if looks_secret(text)
        else "machine-specific path"
        if HOME_PATH.search(text)
        else None
    )
