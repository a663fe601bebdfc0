from memkit.formats import FORMATS
from memkit.formats.indexed.layout import INDEX
from memkit.formats.indexed.reachability import led_to
from memkit.formats.shared.checker import Checker, Inspection, cut_records, never_shown
from memkit.model.checks import Findings, orphan, over_budget
from memkit.model.contents import Contents, File
from memkit.storage.cache import once_in_a_run

CHECKER = Checker()


def orphans(contents: Contents) -> list[File]:
    """List the topic files that no chain of links or mentions from the index leads to."""
    reached = once_in_a_run(
        (orphans, contents), lambda: {INDEX, *led_to(contents, [(INDEX, contents.text(INDEX))])}
    )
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
    if index is not None and not index.readable:
        return
    for file in orphans(inspection.contents):
        yield orphan.at(file, f"nothing in {INDEX} leads to {file.path}, so agents do not know of it", line=1)


@CHECKER.store.adds_to(over_budget)
def _budget(inspection: Inspection) -> Findings:
    contents = inspection.contents
    viewer = FORMATS[inspection.store.format].viewer
    if viewer is None or (index := contents.files.get(INDEX)) is None or not index.readable:
        return
    view = viewer.view(contents)
    lost = cut_records(view, contents)
    budget = view.tightest(contents.store.name)
    yield from never_shown(view, contents.store, lost, severity="error")
    if budget and budget.share > 1 and not lost:
        message = f"needs {budget.used:,} of {budget.limit:,} {budget.unit}, though no record is cut off yet"
        yield over_budget.at(index, message)
