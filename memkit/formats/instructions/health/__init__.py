"""The checks on instruction files and definitions."""

from collections.abc import Callable

from memkit.formats.instructions.health import definitions, files, places, start
from memkit.formats.instructions.health.projects import workspace_of
from memkit.formats.shared.checker import Checker, Inspection
from memkit.git.state import state_of_code
from memkit.model.finding import Finding


class _InstructionsChecker(Checker):
    def recall(self, inspection: Inspection, names: str, work: Callable[[], list[Finding]]) -> list[Finding]:
        workspace = inspection.once(workspace_of)
        # What the tests ask git is covered by this state, and all else by the workspace.
        state = state_of_code(inspection.code_of(inspection.store))
        if state is None:
            return work()
        parts = state, inspection.contents.key, names, str(inspection.start_tokens)
        # The tests take a teammate's workspace too, which has the same surroundings.
        return workspace.recall("instructions", parts, list[Finding], work)


CHECKER = _InstructionsChecker(files.CHECKER, places.CHECKER, definitions.CHECKER, start.CHECKER)
