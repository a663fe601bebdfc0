from memkit.formats.hermes.context import budget_of
from memkit.formats.shared.checker import Checker
from memkit.model.checks import Findings, over_budget
from memkit.model.contents import File

CHECKER = Checker()


@CHECKER.file.adds_to(over_budget)
def _full(file: File) -> Findings:
    budget = budget_of(file)
    if budget.share > 1:
        message = (
            f"holds {budget.used:,} of {budget.limit:,} characters; all of it loads, "
            "but Hermes refuses to add to it"
        )
        yield over_budget.at(file, message, fix="Merge or remove entries, or raise the limit in config.yaml.")
