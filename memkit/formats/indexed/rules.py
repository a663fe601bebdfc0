"""Rule sections, parsed and matched exactly as octo does, accidents included.

Claude Code has none of its own. In its index only a heading that is plainly meant as one counts
(`deliberate`), and memkit's hooks deliver those rules.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.formats.indexed.layout import MAX_LINES

MAX_INDEX_BYTES = 25_600
RULE_KINDS = ("always", "triggered")
_BULLET = re.compile(r"\s*[-*]\s+(.*)", re.ASCII)
_CLAUSE = re.compile(r"[(（]\s*(?:触发词|触发|triggers?)\s*[:：]([^)）]{0,2000}+)[)）]", re.IGNORECASE)
_DELIBERATE = re.compile(
    r"必须遵守|触发(?:提醒|规则|词)"
    r"|^\W*(?:always(?:[ -]appl\w+|[ -]on| follow| do)?|trigger(?:s|ed)?)(?: rules?| reminders?)?\W*$",
    re.IGNORECASE,
)
SEPARATORS = re.compile("[,，、|]")


class Rule(NamedTuple):
    kind: str
    text: str
    keywords: tuple[str, ...]
    line: int

    def fires_on(self, prompt: str) -> bool:
        prompt = prompt.lower()
        # `\b` is no use here: it takes a Chinese character for part of the word.
        return any(
            re.search(rf"(?<![a-z0-9_]){re.escape(word)}(?![a-z0-9_])", prompt)
            if word.isascii()
            else word in prompt
            for word in map(str.lower, self.keywords)
        )


def kept_text(data: bytes) -> tuple[str, bool]:
    """Return the part of an index that octo loads, and whether it lost anything."""
    lines = data[:MAX_INDEX_BYTES].decode(errors="replace").removesuffix("\n").split("\n")
    text = "\n".join(line.removesuffix("\r") for line in lines[:MAX_LINES]).rstrip("\n")
    return text, len(data) > MAX_INDEX_BYTES or len(lines) > MAX_LINES


def is_deliberate(heading: str) -> bool:
    return _DELIBERATE.search(" ".join(heading.split())) is not None


def section_opened_by(heading: str, deliberate: bool = False) -> str | None:
    heading = heading.lower()
    if deliberate and not is_deliberate(heading):
        return None
    if "必须遵守" in heading or "always" in heading:
        return "always"
    if "触发" in heading or "trigger" in heading:
        return "triggered"
    return None


def sections(text: str, deliberate: bool = False) -> Iterator[tuple[int, str, str | None]]:
    """Yield each line's number and text, with the rule section that it lies in or opens."""
    section = None
    for number, line in enumerate(text.split("\n"), 1):
        if is_heading(line):
            section = section_opened_by(line, deliberate)
        yield number, line, section


def is_heading(line: str) -> bool:
    return line.lstrip().startswith("#")


def parse_rules(text: str, deliberate: bool = False) -> list[Rule]:
    rules = []
    for number, line, section in sections(text, deliberate):
        if section and (bullet := _BULLET.fullmatch(line)) and (rule := bullet[1].strip()):
            keywords: tuple[str, ...] = ()
            if section == "triggered" and (clause := _CLAUSE.match(rule)):
                keywords = tuple(filter(None, map(str.strip, SEPARATORS.split(clause[1]))))
                rule = rule[clause.end() :].strip()
            if rule:
                rules.append(Rule(section, rule, keywords, number))
    return rules


def merged_rules(indexes: list[list[Rule]]) -> list[tuple[int, Rule]]:
    """Return the rules in force, each with its index's position. Give the project's index before the home one."""
    merged: list[tuple[int, Rule]] = []
    for position, rules in enumerate(indexes):
        taken = {rule.text for _, rule in merged}
        merged += [(position, rule) for rule in rules if rule.text not in taken]
    return merged


def reminder_lines(rules: list[Rule]) -> list[tuple[str, Rule | None]]:
    """Return the block that is attached to a prompt; nothing without rules."""
    lines: list[tuple[str, Rule | None]] = []
    for kind, label in (("always", "Always apply:"), ("triggered", "Relevant to what you're about to do:")):
        group = {f"- {rule.text}": rule for rule in rules if rule.kind == kind}
        if group:
            lines += [("", None), (label, None), *group.items()]
    framing = "These are standing rules from memory. The user's present request comes first."
    if not lines:
        return []
    return [("<system-reminder>", None), (framing, None), *lines, ("</system-reminder>", None)]
