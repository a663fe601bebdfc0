import re

from memkit.formats import FORMATS
from memkit.formats.checker import Checker, Inspection, cut_records, never_shown
from memkit.formats.checks import Findings, orphan, over_budget
from memkit.formats.contents import Contents, File
from memkit.formats.indexed.layout import INDEX
from memkit.formats.links import StoreLinks
from memkit.text.references import Reference, find_references

CHECKER = Checker()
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


@CHECKER.store.adds_to(orphan)
def _unreached(inspection: Inspection) -> Findings:
    index = inspection.contents.files.get(INDEX)
    for file in orphans(inspection.contents) if index is None or index.readable else ():
        yield orphan.at(file, f"nothing in {INDEX} leads to {file.path}, so agents do not know of it", line=1)


@CHECKER.store.adds_to(over_budget)
def _budget(inspection: Inspection) -> Findings:
    contents, viewer = inspection.contents, FORMATS[inspection.store.format].viewer
    if viewer is None or (index := contents.files.get(INDEX)) is None or not index.readable:
        return
    view = viewer.view(contents)
    lost, budget = cut_records(view, contents), view.tightest(contents.store.name)
    yield from never_shown(view, contents.store, lost, severity="error")
    if budget and budget.share > 1 and not lost:
        message = f"needs {budget.used:,} of {budget.limit:,} {budget.unit}, though no record is cut off yet"
        yield over_budget.at(index, message)
