"""Headings and line numbers that memory cites in files which exist."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from memkit.checks.code.doubt import placed
from memkit.checks.code.projects import Project
from memkit.checks.code.recalling import in_each_project
from memkit.checks.survey import CommonChecker, Survey
from memkit.formats.shared.checker import quoted
from memkit.git.codebase import Codebase
from memkit.language.spelling import nearest_name
from memkit.markdown.blocks import blocks_of
from memkit.markdown.document import parse
from memkit.markdown.links import anchor_of
from memkit.model.checks import Findings, missing_source
from memkit.model.record import Record
from memkit.storage.cache import remembered
from memkit.text.encoding import decode
from memkit.text.groups import grouped
from memkit.text.limits import UnreadableError
from memkit.text.words import count

CHECKER = CommonChecker()
_POSITION = re.compile(
    r"(?<![\w./:@~-])(?P<path>[\w./-]{1,200}\.[A-Za-z]\w{0,7})"
    r"(?:(?::|#L)(?:\d{1,7}-L?)?(?P<line>\d{1,7})(?![\w.]\w)|(?<=\.md)#(?P<anchor>[\w%-]+))"
)
_WRITTEN_ID = re.compile(r"""\b(?:id|name)=["']([^"']+)|\{ ?#([\w-]+)""")


class _Position(NamedTuple):
    written: str
    path: str
    line: int
    anchor: str


@remembered
def _positions_in(text: str) -> list[_Position]:
    found = (
        _Position(m[0], m["path"], int(m["line"] or 0), m["anchor"] or "") for m in _POSITION.finditer(text)
    )
    return list(dict.fromkeys(found))


@CHECKER.memory.adds_to(missing_source)
def _cited_positions(survey: Survey) -> Findings:
    return in_each_project(survey, _absent_positions)


def _absent_positions(project: Project, code: Codebase) -> Findings:
    cited = list(_with_files(project, code))
    files = code.read({path for _, _, path in cited})
    for record, position, path in cited:
        fault = _fault(position, files[path]) if path in files else ""
        passages = project.relying(record, position.written) if fault else []
        if passages:
            message = f"it cites {quoted(position.written)}, but {quoted(path)} has {fault}"
            fields = placed(passages, position.written, not project.is_for_any_repository(record))
            fix = "Check that the passage still holds, then correct the heading or the line."
            yield missing_source.at(record, message, fix=fix, **fields)


def _with_files(project: Project, code: Codebase) -> Iterator[tuple[Record, _Position, str]]:
    """Yield each cited position with the one file that it can mean."""
    cited = [(record, position) for record in project.records for position in _positions_in(record.text)]
    if not cited:
        return
    by_name = grouped((posixpath.basename(path), path) for path in code.files)
    roots = {contents.store.name: contents.store.root for contents in project.stores}
    for record, position in cited:
        folders = [project.prefix]
        if roots[record.store].is_relative_to(code.repository.root):
            folders.insert(0, code.repository.prefix(roots[record.store]) + posixpath.dirname(record.path))
        exact = [posixpath.normpath(posixpath.join(folder, position.path)) for folder in folders]
        namesakes = by_name.get(posixpath.basename(position.path), [])
        endings = [path for path in namesakes if f"/{path}".endswith(f"/{position.path}")]
        # A bare name may mean any file of that name.
        found = (
            endings if len(endings) > 1 and "/" not in position.path else list(filter(code.has, exact))[:1]
        )
        if len(found or endings) == 1:
            yield record, position, (found or endings)[0]


def _fault(position: _Position, data: bytes) -> str:
    """Say what a file has in place of the position, if it lacks that."""
    try:
        text = decode(data)
    except UnreadableError:
        return ""
    if not position.anchor:
        lines = text.rstrip("\n").count("\n") + 1
        return f"only {count(lines, 'line')}" if position.line > lines else ""
    anchors = _anchors_in(text)
    if _loosely(position.anchor) in map(_loosely, anchors):
        return ""
    nearest = nearest_name(position.anchor, anchors)
    return "no such heading" + (f"; the nearest is {quoted(f'#{nearest}')}" if nearest else "")


def _loosely(anchor: str) -> str:
    """Fold an anchor, since sites differ in what they make of a heading's punctuation."""
    return re.sub(r"[\W_]", "", unquote(anchor).casefold())


@remembered
def _anchors_in(text: str) -> list[str]:
    anchors = ["".join(groups) for groups in _WRITTEN_ID.findall(text)]
    seen: Counter[str] = Counter()
    for block in blocks_of(text):
        if block.kind == "heading":
            nodes = parse(f"# {block.text}").nodes
            anchor = anchor_of("".join(node.value for node in nodes if node.tag in ("Text", "Code")))
            anchors.append(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1
    return anchors
