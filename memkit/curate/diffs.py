"""Edits as a unified diff."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from memkit.formats.shared.draft import Edit
from memkit.secrets.finder import mask_secrets
from memkit.secrets.known import KnownSecrets, values_in
from memkit.text.encoding import decode, split_lines


def unified(edits: Collection[Edit]) -> str:
    """Write edits as a unified diff. Secrets are masked, since a diff is shown and a plan may be removing one."""
    texts = (decode(data) for edit in edits for data in (edit.before, edit.after) if data)
    known = KnownSecrets(value for text in texts for value in values_in(text))
    return known.mask(mask_secrets("".join(line for edit in edits for line in _lines(edit))))


def _lines(edit: Edit) -> Iterator[str]:
    name = f"{edit.store.name}/{edit.path}"
    old, new = (split_lines(decode(data or b"")) for data in (edit.before, edit.after))
    if edit.mode == "append":
        yield from (
            f"--- a/{name}\n",
            f"+++ b/{name}\n",
            f"@@ -0,0 +1,{len(new)} @@ at the end of the file\n",
        )
        yield from (f"+{line}" for line in new)
        return
    labels = (
        "/dev/null" if edit.before is None else f"a/{name}",
        "/dev/null" if edit.after is None else f"b/{name}",
    )
    for line in difflib.unified_diff(old, new, *labels):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def beyond(edits: Iterable[Edit], earlier: Mapping[tuple[str, str], Edit]) -> list[Edit]:
    """Return what these edits change once the earlier ones are made."""
    later = []
    for edit in edits:
        made = earlier.get((edit.store.name, edit.path))
        if made is None:
            later.append(edit)
        elif made.after != edit.after:
            later.append(replace(edit, before=made.after))
    return later
