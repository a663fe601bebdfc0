import re
from typing import NamedTuple

from memkit.formats.indexed import health
from memkit.formats.indexed.layout import INDEX, in_octo_home
from memkit.formats.indexed.rules import Rule, is_deliberate, is_heading, kept_text, parse_rules, sections
from memkit.formats.octo.find import REGISTRY, is_id_slug
from memkit.formats.shared.checker import Checker, Inspection, quoted
from memkit.model.checks import Findings, invalid_record
from memkit.model.contents import File
from memkit.text.encoding import is_utf8


class _Section(NamedTuple):
    """A heading of the index and its lines, as octo takes them."""

    file: File
    line: int
    title: str
    kind: str | None
    lines: dict[int, str]
    rules: dict[int, Rule]

    @property
    def is_for_rules(self) -> bool:
        return bool(self.kind) and is_deliberate(self.title)


def _sections(inspection: Inspection) -> list[_Section]:
    found: list[_Section] = []
    index = inspection.contents.files.get(INDEX)
    if index:
        text = kept_text(index.data)[0]
        rules = {rule.line: rule for rule in parse_rules(text)}
        for number, line, kind in sections(text):
            if is_heading(line):
                found.append(_Section(index, number, line.lstrip("# \t"), kind, {}, rules))
            elif found:
                found[-1].lines[number] = line
    return found


CHECKER = Checker(health.CHECKER)
_section = CHECKER.store.each(lambda inspection: inspection.once(_sections), "file")
_rule_section = _section.where(lambda section: section.is_for_rules)


@CHECKER.file.adds_to(invalid_record)
def _encoding(file: File) -> Findings:
    if file.readable and not is_utf8(file.data):
        yield invalid_record.at(file, "octo reads only UTF-8", fix="Save the file as UTF-8.")


@_rule_section("warning", "a triggered rule without `(触发: …)`", fix="Start it with `(triggers: a, b)`.")
def rule_never_fires(section: _Section) -> Findings:
    """A triggered rule has no keywords."""
    for rule in filter(None, map(section.rules.get, section.lines)):
        if rule.kind == "triggered" and not rule.keywords:
            message = "this triggered rule has no keywords, so it never fires"
            yield rule_never_fires.at(section.file, message, line=rule.line)


@_section(
    "warning",
    "bullets under `## Database triggers`",
    fix="Reword it without `always` or `trigger`, or call it `Always apply` or `Triggered rules`.",
)
def accidental_rule_heading(section: _Section) -> Findings:
    """A heading such as `Database triggers` turns the bullets under it into rules."""
    if not section.is_for_rules and any(number in section.rules for number in section.lines):
        message = f"octo takes the heading {quoted(section.title)} for a section of {section.kind} rules"
        yield accidental_rule_heading.at(section.file, message, line=section.line, subject=section.title)


@_rule_section("warning", "a rule that wraps onto a second line", fix="Write the rule as one `-` line.")
def rule_loses_text(section: _Section) -> Findings:
    """A wrapped, numbered or `+` item in a rule section, which octo drops."""
    for number, line in section.lines.items():
        is_wrapped = number - 1 in section.rules and re.match(r"(?!\s*<!--).*\w", line)
        if number not in section.rules and (is_wrapped or re.match(r"\s*(?:\d+[.)]|\+)\s", line)):
            message = "octo reads only one-line `-` or `*` bullets as rules, and drops this line"
            yield rule_loses_text.at(section.file, message, line=number)


@CHECKER.store(
    "warning",
    "a path-slug folder beside a project registry",
    fix="Move its notes to the folder that `octo memory path` prints.",
)
def unread_scope(inspection: Inspection) -> Findings:
    """A folder named by a path slug, which current octo no longer reads."""
    store = inspection.store
    path_slug = in_octo_home(store.root) and store.tier == "project" and not is_id_slug(store.root)
    if path_slug and (store.root.parents[1] / REGISTRY).exists():
        yield unread_scope.at(store, "octo names folders by project id now, and no longer reads this one")
