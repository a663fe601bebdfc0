import re

from memkit.formats.overdeck.context import VIEWER
from memkit.formats.overdeck.find import OBSERVATIONS
from memkit.formats.overdeck.validity import (
    BAD_YAML,
    UNIGNORE,
    description_seen,
    has_home_path,
    is_visible,
    why_held_back,
    why_ignored,
)
from memkit.formats.shared.checker import (
    Checker,
    Inspection,
    cut_records,
    ignored_store,
    never_shown,
    on_disk,
)
from memkit.model.checks import Findings, home_path, invalid_record, over_budget, store_ignored
from memkit.model.contents import Contents, File
from memkit.model.finding import Cause
from memkit.model.record import Record
from memkit.secrets.finder import find_secrets
from memkit.text.fields import Fields
from memkit.text.words import count, listing

CHECKER = Checker(applies=lambda inspection: inspection.store.scope != OBSERVATIONS)
_file = CHECKER.file.where(lambda file: file.records)
_fact = _file.each(lambda file: file.records[:1])
_work_tree = CHECKER.store.where(on_disk)
_project = _work_tree.where(lambda inspection: inspection.store.tier == "project")


@_file.adds_to(invalid_record)
def _validity(file: File) -> Findings:
    ignored = why_ignored(file)
    if ignored:
        message = f"Overdeck ignores this fact: {ignored[0]}"
        fix = ignored[1]
        cause = Cause.NEEDS_QUOTES if ignored is BAD_YAML else None
        yield invalid_record.at(file, message, severity="error", fix=fix, line=1, cause=cause)
    elif description_seen(file) != file.records[0].summary:
        message = "agents see the description only up to its ` #`"
        fix = "Put the value in double quotes."
        yield invalid_record.at(file, message, fix=fix, line=1, cause=Cause.NEEDS_QUOTES)


@_file.adds_to(home_path)
def _home_folder(file: File) -> Findings:
    if has_home_path(file):
        message = "Overdeck ignores this fact: it names a home folder"
        fix = "Use `~` or a relative path, or move it to the machine store."
        yield home_path.at(file, message, severity="error", fix=fix, line=1)


@CHECKER.store.adds_to(over_budget)
def _budget(inspection: Inspection) -> Findings:
    contents = inspection.contents
    view = VIEWER.view(contents)
    lost = [record for record in cut_records(view, contents) if is_visible(contents.files[record.path])]
    return never_shown(view, contents.store, lost, fix="Retire old facts, or shorten their descriptions.")


@_project.adds_to(store_ignored)
def _ignored(inspection: Inspection) -> Findings:
    return ignored_store(inspection.store, "fact.md", UNIGNORE)


@CHECKER.store(
    "warning",
    "`supersedes: [old]`, but `old` has no `superseded_by`",
    fix="Set `supersedes` in the newer fact and `superseded_by` in the older.",
)
def one_way_link(inspection: Inspection) -> Findings:
    """`supersedes` and `superseded_by` do not name each other."""
    by_id = inspection.contents.by_id
    for record in inspection.contents.records:
        newer = by_id.get(_successor(record))
        if newer and record.id not in Fields(newer.meta).items("supersedes"):
            one_way = [newer]
        else:
            one_way = []
        older = filter(None, map(by_id.get, Fields(record.meta).items("supersedes")))
        for other in one_way + [old for old in older if _successor(old) != record.id]:
            message = f"{other.id} does not link back"
            yield one_way_link.at(record, message, others=(other.uid,), subject=other.id)


def _successor(record: Record) -> str:
    return Fields(record.meta).text("superseded_by")


@_fact("warning", "`status: superseded` alone", fix="Set `superseded_by`, or `status: retired`.")
def status_without_link(record: Record) -> Findings:
    """`status: superseded` without `superseded_by`."""
    if Fields(record.meta).text("status") == "superseded" and not _successor(record):
        yield status_without_link.at(record, "the fact is superseded, but does not say by which")


@_fact("warning", "`superseded_by` alone", fix="Set `status: superseded`.")
def link_without_status(record: Record) -> Findings:
    """`superseded_by` without `status: superseded`."""
    if _successor(record) and Fields(record.meta).text("status") != "superseded":
        yield link_without_status.at(record, "the fact has `superseded_by`, but its status says otherwise")


@_fact("note", "`description: Superseded by cents`", fix="Use `memkit supersede`, or reword it.")
def description_says_superseded(record: Record) -> Findings:
    """An active fact's description says that it is superseded."""
    if record.live and re.search(r"(?i)\bsupersed", record.summary):
        message = "the fact is active, but its description speaks of superseding"
        yield description_says_superseded.at(record, message)


@_fact("note", "`review: [unindexed]`", fix="Run `memkit edit UID --clear-review`, or retire it.")
def pending_review(record: Record) -> Findings:
    """A review marker keeps a fact from agents."""
    if record.status == "review" and "sync-conflict" not in (review := Fields(record.meta).items("review")):
        message = f"agents are not shown this fact while it is under review ({listing(review)})"
        yield pending_review.at(record, message)


@_fact("warning", "`cents-conflict-laptop.md`", fix="Edit the surviving fact, then retire this copy.")
def sync_conflict(record: Record) -> Findings:
    """A conflict copy from a sync awaits a decision."""
    if "sync-conflict" in Fields(record.meta).items("review"):
        yield sync_conflict.at(record, "this is one machine's side of a sync conflict")


def _uncommitted(contents: Contents) -> list[File]:
    repository = contents.store.repository
    if repository is None:
        return []
    prefix = repository.prefix(contents.store.root)
    return [file for path, file in contents.files.items() if prefix + path in repository.changes]


@_project("note", "a project fact that is not in git", fix="Commit and merge them.")
def uncommitted_fact(inspection: Inspection) -> Findings:
    """Project facts that reach no agent until they are committed."""
    paths = [file.path for file in _uncommitted(inspection.contents)]
    if paths:
        message = f"{count(len(paths), 'fact')} not committed: {listing(paths)}"
        yield uncommitted_fact.at(inspection.store, message, private=True, subject="all")


@_work_tree("warning", "an operator fact that says `token: expires hourly`", fix="Reword it.")
def held_back(inspection: Inspection) -> Findings:
    """An operator fact that sync will not send."""
    store = inspection.store
    if store.tier != "project" and store.repository and store.repository.root == store.root:
        for file in _uncommitted(inspection.contents):
            reason = why_held_back(file.text)
            if reason and not (find_secrets(file.text) or (file.records and has_home_path(file))):
                yield held_back.at(file, f"sync holds this fact back: {reason}")


@CHECKER.store("note", "`cents` in the project and the operator store", fix="Rename or retire one.")
def id_in_several_stores(inspection: Inspection) -> Findings:
    """One id is in more than one of the project, operator and machine stores."""
    ours = inspection.contents.by_id
    wider = {"project": ("operator", "machine"), "operator": ("machine",)}.get(inspection.store.tier, ())
    for other in inspection.stores:
        if other.store.format == "overdeck" and other.store.tier in wider:
            for shared in sorted(ours.keys() & other.by_id.keys()):
                message = f"the {other.store.tier} store has this id too, and agents are shown both"
                yield id_in_several_stores.at(ours[shared], message, others=(other.by_id[shared].uid,))


@_work_tree("warning", "`cents.md.1f2e.tmp`", fix="Delete it.")
def temp_file(inspection: Inspection) -> Findings:
    """A write left a temporary file, which sync would commit."""
    for path in sorted(inspection.store.root.glob("*.tmp")):
        yield temp_file.at(inspection.store, "a write left this file behind", path=path.name, private=True)
