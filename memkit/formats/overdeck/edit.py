import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from memkit.errors import RefusedError
from memkit.formats.overdeck import validity
from memkit.formats.overdeck.find import OBSERVATIONS
from memkit.formats.overdeck.read import derived_title
from memkit.formats.overdeck.sync import operator_lock
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry, Storage, Writer, choose_kind, promoted_entry
from memkit.markdown.frontmatter_edit import Verbatim, compose, with_body, with_fields
from memkit.markdown.plain_text import headline
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.storage.locks import Lock
from memkit.text.encoding import utf16_length
from memkit.text.fields import Fields
from memkit.text.words import clip, digest, one_line, slugify


class OverdeckStorage(Storage):
    def locks(self, store: Store) -> Iterable[Lock]:
        if store.tier != "operator":
            return ()
        return [operator_lock(store.root)]

    def advice(self, store: Store, paths: list[str], created: list[str]) -> list[str]:
        if store.tier != "project":
            return []
        top = store.repository.root if store.repository else store.base or store.root
        git = f"git -C {shlex.quote(str(top))}"
        files = shlex.join((store.root / path).relative_to(top).as_posix() for path in paths)
        commit = f"{git} add -- {files} && {git} commit -m 'Update project memory' -- {files}"
        return [f"Project facts reach agents once merged. Commit them: {commit}"]


class OverdeckWriter(Writer):
    storage = OverdeckStorage()
    retire_deletes = True

    def why_read_only(self, store: Store) -> str | None:
        if store.scope == OBSERVATIONS:
            return "only Overdeck's pipeline writes observations"
        return None

    def scaffold(self, folder: Path, project: str | None) -> Mapping[Path, str]:
        return {folder / ".overdeck/memory/README.md": "Overdeck's project memory: one fact a file.\n"}

    def promotion(self, store: Store, record: Record, given: Entry) -> Entry:
        kind = "feedback" if record.category == "rule" else "project"
        return promoted_entry(store, record, given, record.kind if record.kind in validity.TYPES else kind)

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        body = entry.body or ""
        description = entry.summary
        if not description:
            short = utf16_length(body.strip()) <= validity.MAX_DESCRIPTION and "\n" not in body.strip()
            description, body = (body.strip(), "") if short else (headline(body), body)
        elif entry.origin and utf16_length(one_line(description)) > validity.MAX_DESCRIPTION:
            description = clip(one_line(description), 150)
            body = entry.text
        stem = slugify(entry.title or description) or f"fact-{digest(description)}"
        if "id" in entry.meta:
            path = f"{entry.meta['id']}.md"
        else:
            path = draft.free_path(store, stem)
        if draft.data(store, path) is not None:
            raise RefusedError(
                f"{store.name} already has the fact {path[:-3]}. Edit it, or choose another id."
            )
        fields = {
            "type": choose_kind(entry, validity.TYPES, "project", store),
            "title": entry.title if entry.title != derived_title(path[:-3]) else None,
            "description": one_line(description) if entry.origin else description,
            "tags": entry.tags,
            "updated": Verbatim(draft.today),
            "source": entry.origin and clip(entry.origin, validity.MAX_DESCRIPTION),
        }
        if store.tier == "project" and store.repository and validity.ID.fullmatch(path[:-3]):
            if store.repository.ignored([store.repository.prefix(store.root) + path]):
                raise RefusedError(
                    f"Git ignores {store.root}, so the fact would never be shared. {validity.UNIGNORE}"
                )
        self._save(
            draft, store, path, compose(fields | {k: v for k, v in entry.meta.items() if k != "id"}, body)
        )
        return path

    def _save(self, draft: Draft, store: Store, path: str, text: str) -> None:
        """Write a fact with LF and without a byte-order mark, since Overdeck reads nothing else."""
        draft.write(store, path, text.lstrip(), keep_encoding=False)
        file = draft.file(store, path)
        assert file is not None
        if validity.looks_secret(text):
            raise RefusedError(
                "Overdeck refuses text that reads like a secret, such as `token: value`. Reword it."
            )
        if validity.has_home_path(file):
            match = validity.HOME_PATH.search(text)
            raise RefusedError(
                f"The fact names a home folder ({match and match[0]}). Use `~`, a relative path or the machine store."
            )
        ignored = validity.why_ignored(file)
        if ignored:
            raise RefusedError(f"Overdeck would ignore {path}: {ignored[0]}. {ignored[1]}")

    def _change(
        self, draft: Draft, record: Record, changes: Mapping[str, Any], body: str | None = None
    ) -> None:
        store = draft.store_of(record)
        text = with_fields(draft.text(store, record.path), {**changes, "updated": Verbatim(draft.today)})
        self._save(draft, store, record.path, text if body is None else with_body(text, body))

    def edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        changes = entry.changes(
            type=entry.kind, title=entry.title, description=entry.summary, tags=entry.tags
        )
        self._change(
            draft, record, {key: None if value == [] else value for key, value in changes.items()}, entry.body
        )

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        meta = {"supersedes": [record.id for record in records], **entry.meta}
        path = self.add(draft, draft.store_of(records[0]), replace(entry, meta=meta))
        for record in records:
            self._hide(draft, record, "superseded", superseded_by=path[:-3])

    def _hide(self, draft: Draft, record: Record, status: str, **more: str) -> None:
        """Set a fact's status, and also `review`, which is all that some builds of Overdeck know."""
        markers = [*Fields(record.meta).items("review"), status]
        self._change(draft, record, {"status": status, **more, "review": markers})

    def retire(self, draft: Draft, record: Record, reason: str) -> None:
        draft.delete(draft.store_of(record), record.path)

    def archive(self, draft: Draft, records: Sequence[Record]) -> None:
        for record in records:
            self._hide(draft, record, "retired")

    def restore(self, draft: Draft, record: Record) -> None:
        if record.status == "superseded":
            raise RefusedError(f"{record.uid} was replaced by another fact. Supersede that one instead.")
        # A marker that was there before it was archived still stands.
        markers = [m for m in Fields(record.meta).items("review") if m != "retired"]
        kept = markers if record.status == "archived" else []
        self._change(draft, record, {"status": None, "review": kept or None})


WRITER = OverdeckWriter()
