import re
from collections.abc import Iterable, Iterator, Mapping

from memkit.formats.checker import (
    Checker,
    Inspection,
    cut_records,
    finding,
    ignored_store,
    on_disk,
    over_budget,
)
from memkit.formats.contents import Contents, File
from memkit.formats.model import Finding, Record
from memkit.formats.overdeck.context import VIEWER
from memkit.formats.overdeck.find import OBSERVATIONS
from memkit.formats.overdeck.validity import (
    UNIGNORE,
    description_seen,
    has_home_path,
    is_visible,
    why_held_back,
    why_ignored,
)
from memkit.text.fields import Fields
from memkit.text.secrets import find_secrets
from memkit.text.words import count, listing


class OverdeckChecker(Checker):
    checks: Mapping[str, str] = {
        "one-way-link": "`supersedes` and `superseded_by` do not name each other.",
        "status-without-link": "`status: superseded` without `superseded_by`.",
        "link-without-status": "`superseded_by` without `status: superseded`.",
        "description-says-superseded": "An active fact's description says that it is superseded.",
        "pending-review": "A review marker keeps a fact from agents.",
        "sync-conflict": "A conflict copy from a sync awaits a decision.",
        "store-ignored": "Git ignores a store that should travel with its repository.",
        "uncommitted-fact": "Project facts that reach no agent until they are committed.",
        "held-back": "An operator fact that sync will not send.",
        "id-in-several-stores": "One id is in more than one of the project, operator and machine stores.",
        "temp-file": "A write left a temporary file, which sync would commit.",
    }

    def check(self, contents: Contents, inspection: Inspection) -> Iterable[Finding]:
        if contents.store.scope == OBSERVATIONS:
            return
        for file in contents.files.values():
            if file.records:
                yield from _validity(file)
                yield from _lifecycle(file.records[0], contents)
        view = VIEWER.view(contents)
        lost = [record for record in cut_records(view, contents) if is_visible(contents.files[record.path])]
        yield from over_budget(
            view, contents.store, lost, "warning", "Retire old facts, or shorten their descriptions."
        )
        yield from _namesakes(contents, inspection)
        if on_disk(contents.store):
            yield from _work_tree(contents)


def _validity(file: File) -> Iterator[Finding]:
    if ignored := why_ignored(file):
        yield finding(
            "invalid-record", "error", file, f"Overdeck ignores this fact: {ignored[0]}", ignored[1], line=1
        )
    elif description_seen(file) != file.records[0].summary:
        message = "agents see the description only up to its ` #`"
        yield finding("invalid-record", "warning", file, message, "Put the value in double quotes.", line=1)
    if has_home_path(file):
        message = "Overdeck ignores this fact: it names a home folder"
        yield finding(
            "home-path",
            "error",
            file,
            message,
            "Use `~` or a relative path, or move it to the machine store.",
            line=1,
        )


def _lifecycle(record: Record, contents: Contents) -> Iterator[Finding]:
    fields = Fields(record.meta)
    successor, says_superseded, review = (
        fields.text("superseded_by"),
        fields.text("status") == "superseded",
        fields.items("review"),
    )
    newer = contents.by_id.get(successor)
    one_way = [newer] if newer and record.id not in Fields(newer.meta).items("supersedes") else []
    older = filter(None, map(contents.by_id.get, fields.items("supersedes")))
    for other in one_way + [old for old in older if Fields(old.meta).text("superseded_by") != record.id]:
        fix = "Set `supersedes` in the newer fact and `superseded_by` in the older."
        yield finding(
            "one-way-link",
            "warning",
            record,
            f"{other.id} does not link back",
            fix,
            others=(other.uid,),
            subject=other.id,
        )
    if says_superseded and not successor:
        message = "the fact is superseded, but does not say by which"
        yield finding(
            "status-without-link", "warning", record, message, "Set `superseded_by`, or `status: retired`."
        )
    if successor and not says_superseded:
        message = "the fact has `superseded_by`, but its status says otherwise"
        yield finding("link-without-status", "warning", record, message, "Set `status: superseded`.")
    if record.live and re.search(r"(?i)\bsupersed", record.summary):
        message = "the fact is active, but its description speaks of superseding"
        yield finding(
            "description-says-superseded", "note", record, message, "Use `memkit supersede`, or reword it."
        )
    if "sync-conflict" in review:
        message = "this is one machine's side of a sync conflict"
        yield finding(
            "sync-conflict", "warning", record, message, "Edit the surviving fact, then retire this copy."
        )
    elif record.status == "review":
        message = f"agents are not shown this fact while it is under review ({listing(review)})"
        yield finding(
            "pending-review", "note", record, message, "Run `memkit edit UID --clear-review`, or retire it."
        )


def _namesakes(contents: Contents, inspection: Inspection) -> Iterator[Finding]:
    wider = {"project": ("operator", "machine"), "operator": ("machine",)}.get(contents.store.tier, ())
    for other in inspection.stores:
        if other.store.format == "overdeck" and other.store.tier in wider:
            for shared in sorted(contents.by_id.keys() & other.by_id.keys()):
                message = f"the {other.store.tier} store has this id too, and agents are shown both"
                others = (other.by_id[shared].uid,)
                yield finding(
                    "id-in-several-stores",
                    "note",
                    contents.by_id[shared],
                    message,
                    "Rename or retire one.",
                    others=others,
                )


def _work_tree(contents: Contents) -> Iterator[Finding]:
    store, repository = contents.store, contents.store.repository
    for path in sorted(store.root.glob("*.tmp")):
        yield finding(
            "temp-file",
            "warning",
            store,
            "a write left this file behind",
            "Delete it.",
            path=path.name,
            private=True,
        )
    if repository is None:
        return
    prefix = repository.prefix(store.root)
    changed = [file for path, file in contents.files.items() if prefix + path in repository.changes]
    if store.tier == "project":
        yield from ignored_store(contents, "fact.md", UNIGNORE)
        if changed:
            message = (
                f"{count(len(changed), 'fact')} not committed: {listing([file.path for file in changed])}"
            )
            yield finding(
                "uncommitted-fact",
                "note",
                store,
                message,
                "Commit and merge them.",
                private=True,
                subject="all",
            )
    elif repository.root == store.root:
        for file in changed:
            if (reason := why_held_back(file.text)) and not (
                find_secrets(file.text) or (file.records and has_home_path(file))
            ):
                yield finding(
                    "held-back", "warning", file, f"sync holds this fact back: {reason}", "Reword it."
                )


CHECKER = OverdeckChecker()
