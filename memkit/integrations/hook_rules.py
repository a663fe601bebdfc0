"""The rules that a prompt brings. Only indexes are read, and git is not run."""

import os
from pathlib import Path

from memkit.formats import FORMATS
from memkit.formats.finder import Folder, nearest
from memkit.formats.indexed.layout import INDEX, is_octo
from memkit.formats.indexed.rules import Rule, kept_text, merged_rules, parse_rules, reminder_lines
from memkit.text.encoding import decode, utf16_length
from memkit.text.limits import MAX_BYTES
from memkit.text.secrets import mask_secrets

_FRAME = 300


def _folders(here: Path) -> list[Path]:
    """The project's own stores before the inherited home scope."""
    folders = [path for name in ("claude", "octo") for path in FORMATS[name].finder.for_project(here)]
    if nearest(here, "memkit.toml"):
        from memkit.sources.settings import find_settings

        folders[:0] = [source.path for source in find_settings(here).sources if source.path]
    return list(dict.fromkeys(path.resolve() for path in folders))


def _rules(folder: Path) -> list[Rule]:
    path = folder / INDEX
    if not os.path.isfile(path) or os.path.islink(path) or path.stat().st_size > MAX_BYTES:
        return []
    return parse_rules(
        kept_text(decode(path.read_bytes()).encode())[0], deliberate=not is_octo(Folder(folder, [INDEX]))
    )


def reminder(here: Path, prompt: str, delivered: list[str], limit: int) -> tuple[str, list[str]]:
    """The text, and the triggered rules in it. One that does not fit stays due."""
    chosen, room = [], limit - _FRAME
    for _, rule in merged_rules([_rules(folder) for folder in _folders(here)]):
        size = utf16_length(mask_secrets(rule.text)) + 3
        if size <= room and (rule.kind == "always" or (rule.text not in delivered and rule.fires_on(prompt))):
            chosen.append(rule)
            room -= size
    text = mask_secrets("\n".join(line for line, _ in reminder_lines(chosen)))
    return text, [rule.text for rule in chosen if rule.kind == "triggered"]
