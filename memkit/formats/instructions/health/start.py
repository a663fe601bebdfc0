"""The check on how much a project makes an agent read at every start."""

from memkit.formats.instructions.definitions import place_of
from memkit.formats.instructions.health.projects import shared_projects
from memkit.formats.instructions.places import TOOLS, owner_of
from memkit.formats.instructions.reach import Project
from memkit.formats.instructions.session_text import session_text
from memkit.formats.instructions.workspace import ANY_FILE, Session
from memkit.formats.shared.checker import Checker, Inspection
from memkit.model.checks import Findings
from memkit.model.contents import Contents
from memkit.model.view import LoadedFile, View
from memkit.privacy.reasons import Privacy
from memkit.text.words import count, estimate_tokens, listing

CHECKER = Checker(applies=lambda inspection: inspection.store.among_code)
_PARTS_NAMED = 3
_WORTH_MOVING = 200


@CHECKER.store(
    "note",
    "a `CLAUDE.md`, its rules and the listing of skills that come to 16,000 tokens",
    fix="Let detail load on demand, or raise `start_tokens` under [check].",
)
def heavy_start(inspection: Inspection) -> Findings:
    """A project makes an agent read more at every start than the setting `start_tokens` allows."""
    if not inspection.start_tokens:
        return
    for project in inspection.once(shared_projects).values():
        view = _start_text(project)
        tokens = estimate_tokens(view.text)
        if tokens <= inspection.start_tokens or not _is_used(project):
            continue
        largest = sorted(view.files, key=lambda part: -part.tokens)[:_PARTS_NAMED]
        own = [part for part in largest if _is_in_store(inspection.contents, part)]
        sizes = [f"{part.name} ({part.tokens:,})" for part in own]
        # Another store's name may be private, and this finding is judged only by its own.
        sizes += [f"a memory index ({part.tokens:,})" for part in largest if part not in own]
        message = (
            f"{TOOLS[project.tool].label} starts with {count(tokens, 'token')}, over the limit of "
            f"{inspection.start_tokens:,}; the largest parts are {listing(sizes)}"
        )
        heavy = (part for part in own if part.tokens >= _WORTH_MOVING)
        fix = " ".join(dict.fromkeys(_advice(inspection.contents, project.tool, part) for part in heavy))
        files = (
            given.file for given in project.at_start if given.lines and given.file.store is inspection.store
        )
        place = next(files, inspection.store)
        yield heavy_start.at(place, message, fix=fix or heavy_start.fix, uid=None, subject=project.tool)


def _start_text(project: Project) -> View:
    return session_text(project.workspace, project.tool, Session(project.workspace.root), project.at_start)


def _is_used(project: Project) -> bool:
    """Tell whether the project has a file of this very tool. Some tools read the others' files too."""
    owners = map(owner_of, project.workspace.own_paths)
    has_instructions = any(owner and owner[0] == project.tool for owner in owners)
    return has_instructions or any(
        path.startswith(f".{project.tool}/") for path in project.workspace.own_paths
    )


def _is_in_store(contents: Contents, part: LoadedFile) -> bool:
    return part.name.endswith("/") or part.name in contents.files or part.name in contents.links


def _advice(contents: Contents, tool: str, part: LoadedFile) -> str:
    """Say how a part, or some of it, could load on demand."""
    if place_of(part.name + ANY_FILE):
        return f"Shorten the descriptions in {part.name}."
    if "/rules/" in part.name or "/instructions/" in part.name:
        key = {"copilot": "applyTo", "cursor": "globs"}.get(tool, "paths")
        return f"A rule with `{key}` loads only with the files that it is for."
    if not owner_of(part.name):
        return f"Name {part.name} without `@`, so that it is opened when it is needed."
    headed = (record for record in contents.records_in(part.name) if record.heading)
    sections = sorted(headed, key=lambda record: -len(record.body))[:2]
    titles = listing([f'"{record.title}"' for record in sections if record.privacy < Privacy.PRIVATE])
    return f"Move long sections of {part.name}{f', such as {titles},' if titles else ''} into skills."
