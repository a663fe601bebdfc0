import json
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from memkit.formats.prd.layout import BRANCHES, HEALTH, TEXT_KEYS, Pointer, is_shared, objects, passed_over
from memkit.formats.shared.reader import Reader
from memkit.formats.shared.records import declared, lifecycle, line_record, without_extension
from memkit.markdown.plain_text import headline
from memkit.model.contents import File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.marks import mark_among
from memkit.privacy.reasons import MARKED, Privacy, Reason, strongest
from memkit.text.fields import Fields
from memkit.text.jsontext import parse_json, spans

_KINDS = {
    "memory": ("fact", "fact"),
    "project": ("project", "fact"),
    "decisions": ("decision", "decision"),
    "changelog": ("changelog", "event"),
    "tracking": ("tracking", "thread"),
    "requests": ("request", "thread"),
}
_UNSHARED = Reason(Privacy.PRIVATE, "it is a message whose visibility is neither upstream nor public")
_FINISHED = frozenset({"done", "closed", "resolved", "completed", "complete", "promoted"})


class PrdReader(Reader):
    modelled_keys = ("claim", "decision", "ts")

    def enters(self, store: Store, folder: str) -> bool:
        return (
            folder.split("/")[0] == ("sessions" if store.local else "state") and folder != "state/artifacts"
        )

    def wants(self, store: Store, path: str) -> bool:
        return "/" in path and path.lower().endswith((".json", ".jsonl")) and "registry" not in path.lower()

    def read(self, file: File) -> Iterator[Record]:
        if file.path.lower().endswith(".jsonl"):
            for position, (line, fields) in enumerate(file.json_lines(), 1):
                record = _record(file, fields, line, f"{without_extension(file.path)}-{position}")
                yield from _with_messages(file, record, None)
            return
        text = file.text
        value = parse_json(text)
        if file.path == HEALTH:
            return
        places = _Places(text)
        for position, (pointer, item) in enumerate(objects(value, file.stem), 1):
            if not isinstance(item, dict):
                file.invalid(
                    places.lines(pointer)[0], "this value is not an object, so no record", "Make it one."
                )
                continue
            own = str(pointer[-1]) if pointer and isinstance(pointer[-1], str) else None
            own = own or (file.stem if file.path.startswith(BRANCHES) else None)
            fallback = own or without_extension(file.path) + (f"-{position}" if pointer else "")
            record = _json_record(file, item, pointer, places, fallback)
            yield from _with_messages(file, record, places)
        for key in passed_over(value, file.stem):
            message = f"the list `{key}` looks like records too, but only one list is read"
            file.invalid(places.lines((key,))[0], message, "Move its items into that list.", "note")


class _Places:
    """The lines that each value of a JSON text spans."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._breaks = [n for n, char in enumerate(text) if char == "\n"]
        self._spans: dict[Pointer, tuple[int, int]] = {
            (): (len(text) - len(text.lstrip()), len(text.rstrip()))
        }

    def _span(self, pointer: Pointer) -> tuple[int, int]:
        if pointer not in self._spans:
            for n, (key, _, start, end) in enumerate(spans(self._text, self._span(pointer[:-1])[0])):
                self._spans[(*pointer[:-1], n if key is None else key)] = (start, end)
        return self._spans.get(pointer, self._spans[()])

    def lines(self, pointer: Pointer) -> tuple[int, int]:
        start, end = self._span(pointer)
        return bisect_left(self._breaks, start) + 1, bisect_left(self._breaks, end) + 1


def _json_record(
    file: File, item: dict[str, Any], pointer: Pointer, places: _Places, fallback: str
) -> Record:
    line, end_line = places.lines(pointer)
    record = _record(file, Fields(item), line, fallback)
    return record.but(shape="json", pointer=pointer, end_line=end_line)


def _kind_and_category(file: File) -> tuple[str, str]:
    """Return what a file's records are, unless they say otherwise."""
    if file.path.startswith(BRANCHES):
        return "tracking-branch", "thread"
    if file.store.local:
        return "observation", "log"
    if "/sessions/" in file.path:
        return "session-summary", "event"
    return _KINDS.get(file.stem.lower(), ("note", "fact"))


def _record(file: File, fields: Fields, line: int, fallback_id: str) -> Record:
    kind, category = _kind_and_category(file)
    title = fields.text("title")
    texts = list(dict.fromkeys(filter(None, (fields.text(key) for key in TEXT_KEYS))))
    texts = [text for text in texts if text != title] or texts
    body = "\n\n".join([*texts[1:], *filter(None, [fields.text("rationale", "reason")])])
    record = line_record(
        file, fields, line, fields.text("type").lower() or kind, texts[0] if texts else "", body
    )
    record = record.with_id(fields.text("id") or fallback_id)
    if title or not texts:
        record = record.but(title=title or fields.text("name") or record.id, titled=True)
    status = lifecycle(fields)
    is_branch = kind == "tracking-branch"
    if is_branch:
        status = "proposed"
        record = record.but(body=_proposals(fields) or body, title=title or f"Tracking branch {record.id}")
    created = file.date(fields, "created_at", "timestamp", "ts", "updated_at", "date", at=line)
    updated = None
    if fields.key("created_at"):
        updated = file.date(fields, "updated_at", at=line)
    inner = [fields.get("record"), fields.get("changes") if is_branch else None]
    cited = (("related", "links"), ("source", "source_refs"))
    if category == "thread" and fields.text("status").lower() in _FINISHED:
        status = "closed"
    if category in ("fact", "decision") and record.category != "fact":
        category = record.category
    return record.but(
        category=category,
        status=status,
        withheld=strongest(record.withheld, MARKED if _is_private(inner) else None),
        author=fields.text("created_by_agent", "author", "agent", "owner") or None,
        created=created,
        updated=updated or created,
        cites=(*declared(fields), *((relation, ref) for relation, key in cited for ref in fields.items(key))),
    )


def _proposals(branch: Fields) -> str:
    changes = branch.get("changes")
    lines = []
    if not isinstance(changes, list):
        return ""
    for change in changes:
        inner = change.get("record", change) if isinstance(change, dict) else None
        text = Fields(inner).text(*TEXT_KEYS) if isinstance(inner, dict) else ""
        lines.append(f"- {text or json.dumps(change, ensure_ascii=False)}")
    return "\n".join(lines)


def _is_private(value: Any) -> bool:
    """Tell whether an object, or a change in a list of them, is marked so."""
    if not isinstance(value, dict):
        return isinstance(value, list) and any(map(_is_private, value))
    fields = Fields(value)
    return mark_among(fields, 1) is not None or _is_private(fields.get("record"))


def _with_messages(file: File, request: Record, places: _Places | None) -> list[Record]:
    """List a request and its messages.

    They are records of their own, so that a private one is not in its parent's `meta`.
    """
    found = []
    for key in filter(None, map(Fields(request.meta).key, ("thread", "messages"))):
        thread = request.meta[key]
        inner = Fields(thread).key("messages") if isinstance(thread, dict) else None
        messages = thread[inner] if inner else thread
        if not (
            isinstance(messages, list)
            or (isinstance(messages, dict) and (inner or key.lower() == "messages"))
        ):
            continue
        if inner:
            rest = {name: value for name, value in thread.items() if name != inner}
        else:
            rest = {}
        request = request.but(meta={**request.meta, key: rest})
        steps = messages.items() if isinstance(messages, dict) else enumerate(messages)
        for step, item in steps:
            if not isinstance(item, dict):
                item = {"body": item}
            pointer = (*request.pointer, key, *([inner] if inner else []), step)
            if isinstance(step, str):
                fallback = step
            else:
                fallback = f"{request.id}-message-{step + 1}"
            if places:
                message = _json_record(file, item, pointer, places, fallback)
            else:
                message = _record(file, Fields(item), request.line, fallback)
            found.append(
                message.but(
                    kind="message",
                    category="log",
                    title=headline(message.text) or message.id,
                    withheld=strongest(
                        message.withheld, request.withheld, None if is_shared(item) else _UNSHARED
                    ),
                    meta={**item, "request": request.id},
                    cites=(*message.cites, ("related", request.id)),
                )
            )
    return [request, *found]


READER = PrdReader()
