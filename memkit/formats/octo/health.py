import re
from collections.abc import Iterable, Iterator, Mapping

from memkit.formats.checker import Inspection, finding, quoted
from memkit.formats.contents import Contents, File
from memkit.formats.indexed.health import IndexedChecker
from memkit.formats.indexed.layout import INDEX, in_octo_home
from memkit.formats.indexed.rules import Rule, is_deliberate, is_heading, kept_text, parse_rules, sections
from memkit.formats.model import Finding
from memkit.formats.octo.find import REGISTRY, is_id_slug
from memkit.text.encoding import is_utf8


class OctoChecker(IndexedChecker):
    checks: Mapping[str, str] = {
        "rule-never-fires": "A triggered rule has no keywords.",
        "accidental-rule-heading": "A heading such as `Database triggers` turns the bullets under it into rules.",
        "rule-loses-text": "A wrapped, numbered or `+` item in a rule section, which octo drops.",
        "unread-scope": "A folder named by a path slug, which current octo no longer reads.",
    }

    def check(self, contents: Contents, inspection: Inspection) -> Iterable[Finding]:
        yield from super().check(contents, inspection)
        store = contents.store
        for file in contents.files.values():
            if file.readable and not is_utf8(file.data):
                yield finding(
                    "invalid-record", "warning", file, "octo reads only UTF-8", "Save the file as UTF-8."
                )
        if INDEX in contents.files:
            yield from _rules(contents.files[INDEX])
        path_slug = in_octo_home(store.root) and store.tier == "project" and not is_id_slug(store.root)
        if path_slug and (store.root.parents[1] / REGISTRY).exists():
            message = "octo names folders by project id now, and no longer reads this one"
            yield finding(
                "unread-scope",
                "warning",
                store,
                message,
                "Move its notes to the folder that `octo memory path` prints.",
            )


def _rules(index: File) -> Iterator[Finding]:
    text = kept_text(index.data)[0]
    rules = {rule.line: rule for rule in parse_rules(text)}
    groups: list[list[tuple[int, str, str | None]]] = [[]]
    for row in sections(text):
        groups += [[]] if is_heading(row[1]) else []
        groups[-1].append(row)
    for (start, heading, section), *lines in groups[1:]:
        title = heading.lstrip("# \t")
        if section and is_deliberate(title):
            yield from filter(None, (_rule_fault(index, number, line, rules) for number, line, _ in lines))
        elif any(number in rules for number, _, _ in lines):
            message = f"octo takes the heading {quoted(title)} for a section of {section} rules"
            fix = "Reword it without `always` or `trigger`, or call it `Always apply` or `Triggered rules`."
            yield finding(
                "accidental-rule-heading", "warning", index, message, fix, line=start, subject=title
            )


def _rule_fault(index: File, number: int, line: str, rules: dict[int, Rule]) -> Finding | None:
    if rule := rules.get(number):
        if rule.kind == "triggered" and not rule.keywords:
            message = "this triggered rule has no keywords, so it never fires"
            return finding(
                "rule-never-fires",
                "warning",
                index,
                message,
                "Start it with `(triggers: a, b)`.",
                line=number,
            )
    elif re.match(r"\s*(?:\d+[.)]|\+)\s", line) or (
        number - 1 in rules and re.match(r"(?!\s*<!--).*\w", line)
    ):
        message = "octo reads only one-line `-` or `*` bullets as rules, and drops this line"
        return finding(
            "rule-loses-text", "warning", index, message, "Write the rule as one `-` line.", line=number
        )
    return None


CHECKER = OctoChecker()
