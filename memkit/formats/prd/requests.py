"""Requests, their threads, and the packages in which they travel between repositories."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memkit.errors import NotFoundError, RefusedError, UsageError
from memkit.formats.prd import state
from memkit.formats.prd.layout import ID, REQUESTS, is_shared
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.finder import text_if_readable
from memkit.language.sameness import comparable
from memkit.language.terms import split_words
from memkit.language.word_lists.common import STOP_WORDS
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.secrets.finder import mask_secrets
from memkit.secrets.home_paths import mask_home_paths
from memkit.storage.files import files_below, read_small
from memkit.text import jsontext_edit
from memkit.text.dates import stamp
from memkit.text.encoding import decode
from memkit.text.fields import Fields
from memkit.text.jsontext import parse_json
from memkit.text.limits import MAX_BYTES

PACKAGE_FORMAT = "memkit-request"
PACKAGE_VERSION = 1
_REPOSITORY_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,99}")
_LOCAL_PATH = re.compile(r"(?<!\S)\S*(?:\.prd_plugin[/\\]local|local[/\\]sessions)\S*")
_SAME_REQUEST = 0.75
_NEGATIONS = frozenset({"not", "no", "never", "without", "cannot", "stop"})


def repository_id(draft: Draft, store: Store) -> str:
    file = draft.file(store, "state/project.json")
    declared = ""
    if file and file.records:
        declared = Fields(file.records[0].meta).text("repo_id")
    return _safe(declared or store.project)


def _safe(name: str) -> str:
    if not _REPOSITORY_ID.fullmatch(name):
        raise RefusedError(f"{name!r} cannot be part of a file name. Use letters, digits, `.`, `_` and `-`.")
    return name


def _records(draft: Draft, store: Store, messages: bool = False) -> list[Record]:
    return [record for record in draft.records(store, REQUESTS) if (record.kind == "message") == messages]


def _request(draft: Draft, store: Store, request_id: str) -> Record:
    for record in _records(draft, store):
        if record.id == request_id:
            return record
    draft.text(store, REQUESTS)  # Refuses a damaged file, which is the likelier cause.
    raise NotFoundError(f"No request is called {request_id!r}. `memkit prd find --kind REQ` lists them.")


def _thread(draft: Draft, store: Store, request_id: str) -> list[Record]:
    return [
        record for record in _records(draft, store, messages=True) if record.meta["request"] == request_id
    ]


def _same_request(draft: Draft, store: Store, title: str) -> Record | None:
    """Find the request that a title repeats.

    A repeat may add or drop a few words. One that swaps a word, or negates, asks for something else.
    """
    from Stemmer import Stemmer

    stem = Stemmer("english").stemWord

    def words(text: str) -> set[str]:
        found = {word.lower() for word in split_words(re.sub(r"(?i)n['’]t\b", " not", text))}
        return set(map(stem, found - STOP_WORDS)) or {comparable(text)}

    def likeness(request: Record) -> float:
        shorter, longer = sorted((wanted, words(request.title)), key=len)
        if shorter <= longer and _NEGATIONS.isdisjoint(longer - shorter):
            return len(shorter) / len(longer)
        return 0

    wanted = words(title)
    best = max(_records(draft, store), key=likeness, default=None)
    if best and likeness(best) >= _SAME_REQUEST:
        return best
    return None


def add_message(draft: Draft, store: Store, request_id: str, body: str, visibility: str, **more: Any) -> str:
    request = _request(draft, store, request_id)
    message = {
        "id": state.next_id(
            draft, store, "MSG", f"{request_id}-message-{len(_thread(draft, store, request_id)) + 1}"
        ),
        "author": draft.agent,
        "created_at": stamp(draft.now),
    }
    message |= {"visibility": visibility, "body": body, **more}
    text = draft.text(store, REQUESTS)
    start, end = jsontext_edit.locate(text, request.pointer)
    thread = json.loads(text[start:end], strict=False).get("thread")
    if isinstance(thread, list):
        text = jsontext_edit.put(text, (*request.pointer, "thread"), None, message)
    elif isinstance(thread, dict) and isinstance(thread.get("messages"), list):
        text = jsontext_edit.put(text, (*request.pointer, "thread", "messages"), None, message)
    else:
        text = jsontext_edit.put(text, request.pointer, "thread", {**(thread or {}), "messages": [message]})
    draft.write(store, REQUESTS, text)
    return message["id"]


def _new_request(draft: Draft, store: Store, title: str, summary: str) -> str:
    request_id = state.next_id(draft, store, "REQ")
    item = {
        "id": request_id,
        "title": title,
        "summary": summary,
        "status": "proposed",
        "created_by_agent": draft.agent,
    }
    state.check_shareable(item, needs_provenance=False)
    state.append_record(
        draft, store, REQUESTS, {**item, "created_at": stamp(draft.now), "thread": {"messages": []}}
    )
    return request_id


def submit(draft: Draft, store: Store, title: str, text: str, visibility: str) -> dict[str, Any]:
    """File a request.

    The title is shared with the request. The text is a message, and so private unless marked otherwise.
    """
    if not title.strip():
        raise UsageError("A request needs a title.")
    if visibility not in ("private", "upstream", "public"):
        raise UsageError("A message's visibility is private, upstream or public.")
    existing = _same_request(draft, store, title)
    if existing:
        request_id = existing.id
    else:
        request_id = _new_request(draft, store, title, title)
    message = None
    if existing or text:
        message = add_message(draft, store, request_id, text or title, visibility)
    return {"id": request_id, "joined": existing is not None, "message": message}


def accept(draft: Draft, store: Store, request_id: str, links: Sequence[str]) -> dict[str, Any]:
    request = _request(draft, store, request_id)
    links = list(dict.fromkeys([*Fields(request.meta).items("links"), *links]))
    if not any(_is_work(draft, store, link) for link in links):
        raise RefusedError(
            f"{request_id} is accepted only once it is linked to work that exists: a tracking or changelog "
            "record, a tracking branch, a document, or a requirement under docs/."
        )
    state.update_record(
        draft, request, {"status": "accepted", "links": links, "updated_at": stamp(draft.now)}
    )
    return dict(_request(draft, store, request_id).meta)


def _is_work(draft: Draft, store: Store, link: str) -> bool:
    for file in draft.files(store):
        if any(record.id == link for record in file.records):
            return file.stem in ("tracking", "changelog") or file.stem.startswith("DBR-")
    base = store.base or store.root.parent
    if ID.fullmatch(link):
        return any(
            re.search(rf"\b{link}\b", text_if_readable(path)) for path in files_below(base / "docs", ".md")
        )
    return link.startswith("docs/") and ".." not in link and (base / link.partition("#")[0]).is_file()


def _sanitised(text: str) -> str:
    return mask_secrets(mask_home_paths(_LOCAL_PATH.sub("[local file]", text)))


def write_package(draft: Draft, store: Store, request_id: str, folder: str) -> str:
    """Write a request's package. Only listed fields leave, and only messages marked for sharing."""
    request = _request(draft, store, request_id)
    origin = repository_id(draft, store)
    if request.private or (Fields(request.meta).key("visibility") and not is_shared(request.meta)):
        raise RefusedError(f"{request_id} is marked private, so it does not leave this repository.")
    thread = _thread(draft, store, request_id)
    # An absolute path into this checkout means nothing elsewhere, and tells where it is.
    checkout = f"{store.base or store.root.parent}/"

    def clean(text: str) -> str:
        return _sanitised(text.replace(checkout, ""))

    package: dict[str, Any] = {
        "format": PACKAGE_FORMAT,
        "schema_version": PACKAGE_VERSION,
        "origin": origin,
        "request": {
            "id": request.id,
            "title": clean(request.title),
            "summary": clean(request.summary),
        },
        "messages": [
            {"id": message.id, "body": clean(message.text)}
            for message in thread
            if is_shared(message.meta) and not message.private and "imported_from" not in message.meta
        ],
    }
    for source in Fields(request.meta).items("imported_from"):
        repository, _, theirs = source.partition("/")
        if folder == f"mailboxes/{repository}":
            package.setdefault("in_reply_to", theirs.upper())
    path = f"{folder}/{origin}--{_safe(request.id)}.json"
    draft.write(store, path, state.as_file(package))
    return path


def mailbox(name: str) -> str:
    return f"mailboxes/{_safe(name)}"


def read_package(path: Path) -> dict[str, Any] | None:
    """Read a package. A file of any other shape gives None, and is listed but never interpreted."""
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_BYTES:
            return None
        value: Any = parse_json(decode(read_small(path)))
        if (value["format"], value["schema_version"]) != (PACKAGE_FORMAT, PACKAGE_VERSION):
            return None
        request = {key: _sanitised(value["request"][key]) for key in ("id", "title", "summary")}
        package = {
            "format": PACKAGE_FORMAT,
            "schema_version": PACKAGE_VERSION,
            "origin": _safe(value["origin"]),
            "request": request | {"id": _safe(request["id"])},
            "messages": [
                {key: _sanitised(message[key]) for key in ("id", "body")} for message in value["messages"]
            ],
            **({"in_reply_to": _safe(value["in_reply_to"])} if "in_reply_to" in value else {}),
        }
        if request["title"].strip():
            return package
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RefusedError):
        return None


def stage(draft: Draft, store: Store, source: Path) -> str:
    if not source.exists():
        raise FileNotFoundError(
            f"{source} does not exist. Name a package in a repository's .prd_plugin/outbox/."
        )
    package = read_package(source)
    if package is None:
        raise RefusedError(
            f"{source} is not a request package of version {PACKAGE_VERSION}. `memkit prd export` writes one."
        )
    path = f"inbox/{package['origin']}--{package['request']['id']}.json"
    draft.write(store, path, state.as_file(package))
    return path


def import_folder(draft: Draft, store: Store, folder: Path) -> dict[str, list[str]]:
    """Join each package to its thread. A message that is already there is not added again."""
    result: dict[str, list[str]] = {"requests": [], "unread": []}
    if folder.is_symlink():
        return result
    for path in sorted(folder.glob("[!.]*")):
        package = read_package(path)
        if package is None:
            result["unread"].append(path.name)
            continue
        request_id = _import(draft, store, package)
        if request_id not in result["requests"]:
            result["requests"].append(request_id)
    return result


def _import(draft: Draft, store: Store, package: dict[str, Any]) -> str:
    origin = package["origin"]
    theirs = package["request"]
    messages = package["messages"]

    def mark(item: dict[str, str]) -> str:
        """Make an item's mark, in lower case, so that another repository's id is not taken for one of ours."""
        return f"{origin}/{item['id'].lower()}"

    # By id first, since either side may have changed the title.
    known = (
        request
        for request in _records(draft, store)
        if mark(theirs) in Fields(request.meta).items("imported_from")
        or request.id.upper() == package.get("in_reply_to")
    )
    request = next(known, None)
    if request is None and (request := _same_request(draft, store, theirs["title"])):
        messages = messages or [{"id": theirs["id"], "body": theirs["summary"] or theirs["title"]}]
    request = request or _request(
        draft, store, _new_request(draft, store, theirs["title"], theirs["summary"])
    )
    if mark(theirs) not in (sources := Fields(request.meta).items("imported_from")):
        state.update_record(draft, request, {"imported_from": [*sources, mark(theirs)]})
    seen = [message.meta.get("imported_from") for message in _thread(draft, store, request.id)]
    for message in messages:
        if mark(message) not in seen:
            add_message(
                draft,
                store,
                request.id,
                message["body"],
                "upstream",
                author=origin,
                imported_from=mark(message),
            )
    return request.id
