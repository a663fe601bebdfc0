import re
from collections.abc import Iterable, Iterator

from memkit.formats import FORMATS
from memkit.formats.checker import Checker, Inspection, cut_records, finding, over_budget
from memkit.formats.contents import Contents, File
from memkit.formats.indexed.layout import INDEX
from memkit.formats.links import StoreLinks
from memkit.formats.model import Finding
from memkit.text.references import Reference, find_references

_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]{1,300}\.md\b")
_FOLDER_NAME = re.compile(r"(?<![\w.-])([\w-]{1,100})/(?![\w.-]*\.md\b)|([\w-]{1,100})/(?:YYYY|<|\*)")


def orphans(contents: Contents) -> list[File]:
    """Topic files that no chain of links or mentions from the index leads to."""
    links = StoreLinks(contents, FORMATS[contents.store.format].reader)
    reached = {INDEX}
    pending = [contents.files[INDEX]] if INDEX in contents.files else []
    while pending:
        file = pending.pop()
        text = file.text
        references = [
            *find_references(text),
            *(Reference("mention", name) for name in _FILE_NAME.findall(text)),
        ]
        references += [Reference("wikilink", ref) for record in file.records for _, ref in record.cites]
        found = [links.named_by(file.path, reference) for reference in references]
        if file.document:
            folders = {plain or pattern for plain, pattern in _FOLDER_NAME.findall(text)}
            found += [other for path, other in contents.files.items() if path.rpartition("/")[0] in folders]
        for target in found:
            if target and target.path not in reached:
                reached.add(target.path)
                pending.append(target)
    return [
        file
        for path, file in contents.files.items()
        if path not in reached
        and file.name.lower() != "readme.md"
        and any(record.live for record in file.records)
    ]


class IndexedChecker(Checker):
    def check(self, contents: Contents, inspection: Inspection) -> Iterable[Finding]:
        index = contents.files.get(INDEX)
        for file in orphans(contents) if index is None or index.readable else ():
            message = f"nothing in {INDEX} leads to {file.path}, so agents do not know of it"
            fix = f"Add a line that links it to {INDEX}; `memkit curate` drafts one."
            yield finding("orphan", "error", file, message, fix, line=1)
        if index and index.readable:
            yield from _budget(contents, index)


def _budget(contents: Contents, index: File) -> Iterator[Finding]:
    viewer = FORMATS[contents.store.format].viewer
    assert viewer is not None
    view = viewer.view(contents)
    lost, budget = cut_records(view, contents), view.tightest(contents.store.name)
    fix = "Move detail into topic files; `memkit curate` drafts that."
    yield from over_budget(view, contents.store, lost, "error", fix)
    if budget and budget.share > 1 and not lost:
        message = f"needs {budget.used:,} of {budget.limit:,} {budget.unit}, though no record is cut off yet"
        yield finding("over-budget", "warning", index, message, fix)
