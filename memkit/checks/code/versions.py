"""Versions that memory names and the repository contradicts."""

import re
from functools import lru_cache
from typing import NamedTuple

from memkit.checks.code.doubt import placed
from memkit.checks.code.manifests import Declared, declared_versions
from memkit.checks.code.projects import Project
from memkit.checks.code.recalling import in_each_project
from memkit.checks.code.version_ranges import Version, admits, names, parsed, settled
from memkit.checks.survey import CommonChecker, Survey
from memkit.formats.shared.checker import quoted
from memkit.git.code import SIDE_FOLDERS
from memkit.git.codebase import Codebase
from memkit.language.word_lists.history import IN_USE_BEFORE_VERSION, OPEN_AFTER_VERSION, OTHER_BEFORE_VERSION
from memkit.model.checks import Findings, wrong_version
from memkit.storage.cache import remembered
from memkit.text.groups import grouped

CHECKER = CommonChecker()
_MENTION = re.compile(
    r"(?<![\w@/.-])(?P<name>@?[A-Za-z][\w./-]{0,80}+(?: CSS)?)"
    r"(?:@|==|[*`]{0,2}(?::\*{0,2} | \| | \(| )(?:version:? )?[*`]{0,2})"
    r"[v^~]?(?P<version>\d{1,4}(?:\.\d{1,4}){0,2})(?:\.x)?(?!\.?[\w%/-]|[,:]\d)"
)
_MOST_MAJORS = 15
_SERVERS = frozenset(
    "docker redis kubernetes elasticsearch mongodb mysql postgres sqlite neo4j kafka graphql".split()
)
"""Names that mostly stand for a server or a standard, and not for the client library that is called the same."""
_ENDS_A_LABEL = re.compile(r"[*`]*(?: *(?:[,;|()\n·—–+/]|\.(?:\s|$)|$)| (?:and|with|for|LTS|-) )")


class _Mention(NamedTuple):
    written: str
    name: str
    version: str
    is_stated: bool
    """The sentence plainly says that this version is in use."""


@remembered
def _mentions_in(text: str) -> list[_Mention]:
    """List each name that a version follows, but for lower bounds and versions that were left behind."""
    found = []
    for match in _MENTION.finditer(text):
        before = text[max(match.start() - 60, 0) : match.start()]
        is_in_use = IN_USE_BEFORE_VERSION.search(before)
        if OPEN_AFTER_VERSION.match(text, match.end()) or (
            OTHER_BEFORE_VERSION.search(before) and not is_in_use
        ):
            continue
        is_stated = is_in_use or _ENDS_A_LABEL.match(text, match.end())
        # A small word and a number are mostly a count or a step, as in "the next 3".
        is_version = "." in match["version"] or not re.fullmatch(r"[a-z]+ \d+", match[0])
        found.append(
            _Mention(match[0], _folded(match["name"]), match["version"], bool(is_stated and is_version))
        )
    return list(dict.fromkeys(found))


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    """Fold a name, so that `Node.js` is `node`, `Tailwind` is `tailwindcss`, and a Go module is its last part."""
    name = re.sub(r"^@([\w-]+)/(?:core|test|kit)$", r"\1", name.lower())
    if not name.startswith("@"):
        name = re.sub(r"/v\d+$", "", name).rpartition("/")[2]
    return re.sub(r"(?<=...)(?:\.?js| ?css)$", "", name).replace("_", "-")


@CHECKER.memory.adds_to(wrong_version)
def _named_versions(survey: Survey) -> Findings:
    return in_each_project(survey, _contradicted)


def _contradicted(project: Project, code: Codebase) -> Findings:
    by_name = grouped((_folded(declared.name), declared) for declared in declared_versions(code))
    direct = {name: found for name, found in by_name.items() if not all(d.is_locked for d in found)}
    for record in project.records if direct else ():
        for mention in _mentions_in(record.text):
            declared = _without_examples(direct.get(mention.name, []))
            named = parsed(mention.version)
            if not _may_be_version(named, declared) or _agrees(named, declared):
                continue
            passages = project.relying(record, mention.written)
            if passages:
                message = f"it says {quoted(_plain(mention.written))}, but {_described(declared)}"
                is_server = mention.name in _SERVERS and not re.search("==|@", mention.written)
                is_sure = mention.is_stated and not is_server and not project.is_for_any_repository(record)
                fields = placed(passages, mention.written, is_sure)
                yield wrong_version.at(record, message, replacement=_put_right(mention, declared), **fields)


def _without_examples(declared: list[Declared]) -> list[Declared]:
    """Leave out what only examples and fixtures declare, if the product itself has a say."""
    own = [d for d in declared if SIDE_FOLDERS.isdisjoint(d.path.split("/"))]
    return declared if all(d.is_locked for d in own) else own


def _may_be_version(named: Version, declared: list[Declared]) -> bool:
    """Tell a version from a count or a status code, which lies far from any that is declared."""
    majors = (int(major) for d in declared for major in re.findall(r"\d+", d.versions)[:1])
    return any(abs(named[0] - major) <= _MOST_MAJORS for major in majors)


def _agrees(named: Version, declared: list[Declared]) -> bool:
    """Tell whether any part of the repository may use this version. A lock file settles what a range leaves open."""
    if any(d.is_locked for d in declared):
        return any(names(d.versions, named) for d in declared)
    return any(admits(d.versions, named) for d in declared)


def _put_right(mention: _Mention, declared: list[Declared]) -> str:
    """Return the mention with the version in use, to as many parts as it had, if there is only one."""
    parts = len(parsed(mention.version))
    deciding = [d for d in declared if d.is_locked] or [d for d in declared if not d.versions.startswith(">")]
    answers = {settled(d.versions, parts) for d in deciding}
    if len(answers) != 1 or "" in answers:
        return ""
    before, _, after = mention.written.rpartition(mention.version)
    return f"{before}{answers.pop()}{after}"


def _plain(written: str) -> str:
    return " ".join(re.sub(r"[*`|(:]", " ", written).split())


def _described(declared: list[Declared]) -> str:
    first = next(d for d in declared if not d.is_locked)
    text = f"{quoted(f'{first.path}:{first.line}')} has {quoted(first.versions)}"
    locked = [d for d in declared if d.is_locked and d.versions not in first.versions]
    if len(locked) == 1:
        text += f", and {quoted(locked[0].path)} has {quoted(locked[0].versions)}"
    return text
