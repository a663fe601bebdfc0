import json
from collections.abc import Iterator

from memkit.formats.prd.layout import (
    HEALTH,
    ID,
    MAX_CLAIM,
    MEMORY,
    PROVENANCE,
    TEXT_KEYS,
    is_keyed,
    is_local_reference,
    objects,
    record_lists,
)
from memkit.formats.shared.checker import Checker, Inspection, duplicate_ids, ignored_store, on_disk, quoted
from memkit.model.checks import Findings, broken_link, duplicate_id, store_ignored
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.storage.files import files_below
from memkit.text.fields import Fields
from memkit.text.jsontext import parse_json
from memkit.text.words import count, listing, one_line

_LOCAL_PREFIXES = frozenset({"OBS", "SES", "AGENT"})
_LISTS = ("memory", "decisions", "changelog", "tracking", "requests")

CHECKER = Checker(applies=lambda inspection: not inspection.store.local)
_claim = CHECKER.record.where(lambda record: record.path == MEMORY and record.live)
_work_tree = CHECKER.store.where(on_disk).each(lambda inspection: [inspection.store])


@CHECKER.store.adds_to(duplicate_id)
def _ids(inspection: Inspection) -> Findings:
    return duplicate_ids(inspection, "Give one a new id by hand, and update what cites it.")


@CHECKER.store.adds_to(broken_link)
def _cited_ids(inspection: Inspection) -> Findings:
    contents = inspection.contents
    prefixes = {"MEM", "REQ", "DBR"} | {found[1] for r in contents.records if (found := ID.fullmatch(r.id))}
    for record in contents.records:
        for relation, ref in record.cites:
            found = ID.fullmatch(ref)
            is_id = found and found[1] in prefixes - _LOCAL_PREFIXES
            if is_id and relation in ("source", "related") and ref not in contents.by_id:
                yield broken_link.at(record, f"no record is called {ref}", fix="Correct the id.", subject=ref)


@_work_tree.adds_to(store_ignored)
def _ignored(store: Store) -> Findings:
    return ignored_store(store, MEMORY, "Ignore `.prd_plugin/local/` only.")


@CHECKER.file("note", '`memory.json` is `{"a": 1}`', fix='Keep the records in `{"records": [...]}`.')
def unrecognised_container(file: File) -> Findings:
    """A state file has no list of records that memkit can find."""
    if file.path == f"state/{file.stem}.json" and file.stem in _LISTS and not file.problems:
        value = parse_json(file.text)
        if isinstance(value, dict) and value:
            if not (record_lists(value, file.stem) or is_keyed(value) or "id" in value):
                message = "no list of records was found, so the whole file counts as one"
                yield unrecognised_container.at(file, message)


@_claim("warning", "a record without `source_refs`", fix="Add them, or retire it.")
def missing_provenance(record: Record) -> Findings:
    """A memory record lacks its sources, session, agent or time."""
    fields = Fields(record.meta)
    missing = [key for key in ("id", *PROVENANCE) if fields.get(key) in (None, [])]
    if missing:
        yield missing_provenance.at(record, f"the record lacks {listing(missing)}")


@CHECKER.record("warning", "a source under `.prd_plugin/local/`", fix="Cite a committed file.")
def local_reference(record: Record) -> Findings:
    """A committed record cites `local/`, which nobody else has."""
    for ref in (ref for _, ref in record.cites if is_local_reference(ref)):
        message = "the record cites a file under local/, which nobody else has"
        yield local_reference.at(record, message, subject=ref)


@_claim("note", "a claim of 1,200 characters", fix="Shorten it.")
def long_claim(record: Record) -> Findings:
    """A claim of over 1,000 characters."""
    if len(record.summary) > MAX_CLAIM:
        yield long_claim.at(record, f"the claim has {len(record.summary):,} characters")


def _tracked_local(store: Store) -> list[str]:
    if store.repository is None:
        return []
    local = store.repository.prefix(store.root) + "local/"
    return [p for p in store.repository.tracked if p.startswith(local) and "/." not in p[len(local) - 1 :]]


@_work_tree(
    "error", "a session file", fix="Run `git rm -r --cached .prd_plugin/local`, and ignore that folder."
)
def local_tracked(store: Store) -> Findings:
    """Files under `local/` are in git."""
    tracked = _tracked_local(store)
    if tracked:
        message = f"git tracks {count(len(tracked), 'private file')} under local/"
        yield local_tracked.at(store, message, subject="all")


@_work_tree(
    "warning",
    "no `.gitignore`",
    fix="Add `.prd_plugin/local/` to .gitignore.",
    varies="note before any session",
)
def local_not_ignored(store: Store) -> Findings:
    """Git does not ignore `local/`."""
    repository = store.repository
    if repository and not _tracked_local(store):
        if not repository.ignored([repository.prefix(store.root) + "local/sessions/probe.json"]):
            severity = "warning" if (store.root / "local/sessions").exists() else "note"
            yield local_not_ignored.at(store, "git does not ignore local/", severity=severity)


@_work_tree("note", "`state/decisions.md`", fix="Keep state in JSON.")
def markdown_state(store: Store) -> Findings:
    """Markdown under `state/`, which is never canonical."""
    for path in files_below(store.root / "state", ".md"):
        if path.name != "README.md" and not path.with_suffix(".json").exists():
            where = path.relative_to(store.root).as_posix()
            yield markdown_state.at(store, "markdown is not read as state", path=where, private=True)


@CHECKER.record("note", "`DBR-001` is still open", fix="Once its work is merged, run `memkit prd promote`.")
def unpromoted_branch(record: Record) -> Findings:
    """A tracking branch that has not been promoted."""
    if record.kind == "tracking-branch" and record.status == "proposed":
        yield unpromoted_branch.at(record, "this tracking branch has not been promoted")


def _open_findings(contents: Contents) -> Iterator[tuple[File, Fields, str, list[str]]]:
    """Yield the plugin's open findings, each with its text and the ids that it names."""
    file = contents.files.get(HEALTH)
    if file is None or file.problems:
        return
    for _, item in objects(parse_json(file.text), file.stem):
        fields = Fields(item if isinstance(item, dict) else {"message": item})
        text = one_line(fields.text("message", *TEXT_KEYS))
        if text and fields.text("status").lower() not in ("resolved", "closed", "fixed", "done", "dismissed"):
            ids = [found[0] for found in ID.finditer(json.dumps(item)) if found[0] != fields.text("id")]
            yield file, fields, text, ids


@CHECKER.store(
    "warning",
    "an entry that is not resolved",
    fix="Settle it in the PRD plugin, which owns health.json.",
    varies="note if the plugin rates it low",
)
def plugin_finding(inspection: Inspection) -> Findings:
    """An open finding in the plugin's own `health.json`."""
    by_id = inspection.contents.by_id
    for file, fields, text, ids in _open_findings(inspection.contents):
        cited = [by_id[name].uid for name in dict.fromkeys(ids) if name in by_id]
        yield plugin_finding.at(
            file,
            text,
            severity="note" if fields.text("severity").lower() in ("info", "note", "low") else "warning",
            fix=fields.text("fix", "recommendation") or plugin_finding.fix,
            uid=cited[0] if cited else None,
            others=tuple(cited[1:]),
            subject=text,
            private=fields.flag("private"),
        )


@CHECKER.store("note", '`{"message": "Stale claims"}`', fix="Add the records' ids.")
def finding_cites_nothing(inspection: Inspection) -> Findings:
    """A finding in `health.json` names no record."""
    for file, fields, text, ids in _open_findings(inspection.contents):
        if not ids:
            message = f"{quoted(text)} names no record"
            private = fields.flag("private")
            yield finding_cites_nothing.at(file, message, uid=None, subject=text, private=private)
