import json
from collections.abc import Iterable, Iterator, Mapping

from memkit.formats.checker import Checker, Inspection, duplicate_ids, finding, ignored_store, on_disk, quoted
from memkit.formats.contents import Contents, File
from memkit.formats.model import Finding, Record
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
from memkit.text.fields import Fields
from memkit.text.jsontext import parse_json
from memkit.text.words import count, listing, one_line

_LOCAL_PREFIXES = frozenset({"OBS", "SES", "AGENT"})
_LISTS = ("memory", "decisions", "changelog", "tracking", "requests")


class PrdChecker(Checker):
    checks: Mapping[str, str] = {
        "duplicate-id": "Two records have one id.",
        "unrecognised-container": "A state file has no list of records that memkit can find.",
        "missing-provenance": "A memory record lacks its sources, session, agent or time.",
        "local-reference": "A committed record cites `local/`, which nobody else has.",
        "long-claim": "A claim of over 1,000 characters.",
        "local-tracked": "Files under `local/` are in git.",
        "local-not-ignored": "Git does not ignore `local/`.",
        "store-ignored": "Git ignores a store that should travel with its repository.",
        "markdown-state": "Markdown under `state/`, which is never canonical.",
        "unpromoted-branch": "A tracking branch that has not been promoted.",
        "plugin-finding": "An open finding in the plugin's own `health.json`.",
        "finding-cites-nothing": "A finding in `health.json` names no record.",
    }

    def check(self, contents: Contents, inspection: Inspection) -> Iterable[Finding]:
        if contents.store.local:
            return
        yield from duplicate_ids(contents, "Give one a new id by hand, and update what cites it.")
        prefixes = {"MEM", "REQ", "DBR"} | {
            found[1] for r in contents.records if (found := ID.fullmatch(r.id))
        }
        for record in contents.records:
            yield from _record(record, contents, prefixes - _LOCAL_PREFIXES)
        for file in contents.files.values():
            if not file.problems and file.path.endswith(".json"):
                yield from _plugin_findings(file, contents) if file.path == HEALTH else _container(file)
        if on_disk(contents.store):
            yield from _work_tree(contents)


def _record(record: Record, contents: Contents, prefixes: set[str]) -> Iterator[Finding]:
    fields = Fields(record.meta)
    if record.path == MEMORY and record.live:
        if missing := [key for key in ("id", *PROVENANCE) if fields.get(key) in (None, [])]:
            yield finding(
                "missing-provenance",
                "warning",
                record,
                f"the record lacks {listing(missing)}",
                "Add them, or retire it.",
            )
        if len(record.summary) > MAX_CLAIM:
            yield finding(
                "long-claim",
                "note",
                record,
                f"the claim has {len(record.summary):,} characters",
                "Shorten it.",
            )
    for relation, ref in record.cites:
        if is_local_reference(ref):
            message = "the record cites a file under local/, which nobody else has"
            yield finding(
                "local-reference", "warning", record, message, "Cite a committed file.", subject=ref
            )
        elif relation in ("source", "related") and ref not in contents.by_id and (found := ID.fullmatch(ref)):
            if found[1] in prefixes:
                yield finding(
                    "broken-link",
                    "warning",
                    record,
                    f"no record is called {ref}",
                    "Correct the id.",
                    subject=ref,
                )
    if record.kind == "tracking-branch" and record.status == "proposed":
        fix = "Once its work is merged, run `memkit prd promote`."
        yield finding("unpromoted-branch", "note", record, "this tracking branch has not been promoted", fix)


def _container(file: File) -> Iterator[Finding]:
    value = parse_json(file.text)
    if file.path == f"state/{file.stem}.json" and file.stem in _LISTS and isinstance(value, dict) and value:
        if not (record_lists(value, file.stem) or is_keyed(value) or "id" in value):
            message = "no list of records was found, so the whole file counts as one"
            yield finding(
                "unrecognised-container", "note", file, message, 'Keep the records in `{"records": [...]}`.'
            )


def _plugin_findings(file: File, contents: Contents) -> Iterator[Finding]:
    for _, item in objects(parse_json(file.text), file.stem):
        fields = Fields(item if isinstance(item, dict) else {"message": item})
        text = one_line(fields.text("message", *TEXT_KEYS))
        if not text or fields.text("status").lower() in ("resolved", "closed", "fixed", "done", "dismissed"):
            continue
        ids = [found[0] for found in ID.finditer(json.dumps(item)) if found[0] != fields.text("id")]
        cited = [contents.by_id[name].uid for name in dict.fromkeys(ids) if name in contents.by_id]
        severity = "note" if fields.text("severity").lower() in ("info", "note", "low") else "warning"
        fix = fields.text("fix", "recommendation") or "Settle it in the PRD plugin, which owns health.json."
        more = {
            "uid": cited[0] if cited else None,
            "others": tuple(cited[1:]),
            "subject": text,
            "private": fields.flag("private"),
        }
        yield finding("plugin-finding", severity, file, text, fix, **more)
        if not ids:
            yield finding(
                "finding-cites-nothing",
                "note",
                file,
                f"{quoted(text)} names no record",
                "Add the records' ids.",
                **more,
            )


def _work_tree(contents: Contents) -> Iterator[Finding]:
    store, repository = contents.store, contents.store.repository
    for path in sorted(store.root.glob("state/**/*.md")):
        if path.name != "README.md" and not path.with_suffix(".json").exists():
            where = path.relative_to(store.root).as_posix()
            yield finding(
                "markdown-state",
                "note",
                store,
                "markdown is not read as state",
                "Keep state in JSON.",
                path=where,
                private=True,
            )
    if repository is None:
        return
    local = repository.prefix(store.root) + "local/"
    yield from ignored_store(contents, MEMORY, "Ignore `.prd_plugin/local/` only.")
    if tracked := [
        path for path in repository.tracked if path.startswith(local) and "/." not in path[len(local) - 1 :]
    ]:
        fix = "Run `git rm -r --cached .prd_plugin/local`, and ignore that folder."
        yield finding(
            "local-tracked",
            "error",
            store,
            f"git tracks {count(len(tracked), 'private file')} under local/",
            fix,
            subject="all",
        )
    elif not repository.ignored([local + "sessions/probe.json"]):
        severity = "warning" if (store.root / "local/sessions").exists() else "note"
        yield finding(
            "local-not-ignored",
            severity,
            store,
            "git does not ignore local/",
            "Add `.prd_plugin/local/` to .gitignore.",
        )


CHECKER = PrdChecker()
