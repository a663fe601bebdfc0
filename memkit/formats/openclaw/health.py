from memkit.formats.openclaw.context import file_views
from memkit.formats.shared.checker import Checker, Inspection, cut_records, never_shown
from memkit.model.checks import Findings, over_budget

CHECKER = Checker()


@CHECKER.store.adds_to(over_budget)
def _lost_middles(inspection: Inspection) -> Findings:
    for file, view in file_views(inspection.contents):
        fix = (
            f"OpenClaw drops the middle of {file.path}. Shorten it or the files that load before it, "
            "and move detail into memory/."
        )
        yield from never_shown(view, inspection.store, cut_records(view, inspection.contents), fix=fix)
