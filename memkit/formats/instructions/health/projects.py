"""What the checks on instruction files share: each tool's view of the project."""

from memkit.formats.instructions.places import folder_served
from memkit.formats.instructions.reach import Project, of_a_teammate, projects_in, workspace_around
from memkit.formats.instructions.workspace import Given, Workspace
from memkit.formats.shared.checker import Inspection

_OTHERS_FOLDERS = frozenset({"vendor", "third_party", "fixtures", "__fixtures__", "testdata"})


def workspace_of(inspection: Inspection) -> Workspace:
    return workspace_around(inspection.store.root, inspection.stores)


def projects_of(inspection: Inspection) -> list[Project]:
    """Return the project as each tool sees it."""
    return projects_in(inspection.once(workspace_of))


def claude_project(inspection: Inspection) -> Project:
    return next(project for project in inspection.once(projects_of) if project.tool == "claude")


def shared_projects(inspection: Inspection) -> dict[str, Project]:
    """Return the project as each tool sees it on a teammate's machine, by the tool's name."""
    return {project.tool: project for project in projects_in(of_a_teammate(inspection.once(workspace_of)))}


def is_own_loss(inspection: Inspection, tool: str, given: Given) -> bool:
    """Tell whether a loss is this user's alone.

    A loss that no teammate has comes from personal files or settings, and would tell of them.
    """
    theirs = inspection.once(shared_projects)[tool].everywhere
    return not any((g.file, g.reason, g.cut_at) == (given.file, given.reason, given.cut_at) for g in theirs)


def own_files(inspection: Inspection, project: Project) -> list[Given]:
    return [given for given in project.everywhere if given.file.store is inspection.store]


def is_others(path: str) -> bool:
    """Tell whether a file is meant for a vendored project or a test, and not for this repository's agents."""
    return not _OTHERS_FOLDERS.isdisjoint((folder_served(path) or "").split("/"))
