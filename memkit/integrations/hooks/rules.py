"""The rules that a prompt brings. Only indexes are read, and git is not run."""

import os
import sys
from pathlib import Path

from memkit.errors import MemkitError
from memkit.formats import FORMATS
from memkit.formats.indexed.layout import INDEX, has_octo_heading, in_octo_home
from memkit.formats.indexed.rules import Rule, kept_text, merged_rules, parse_rules, reminder_lines
from memkit.formats.shared.finder import nearest
from memkit.git.locations import work_tree
from memkit.secrets.finder import mask_secrets
from memkit.text.encoding import decode, is_utf8, normalised, utf16_length
from memkit.text.limits import MAX_BYTES, UnreadableError

_FRAME = 300


def auto_memory_is_on(here: Path) -> bool:
    return any(FORMATS["claude"].finder.given_to("claude", here, None))


def _folders(here: Path) -> list[Path]:
    """List the project's own stores before the inherited home scope."""
    folders = [path for name in ("claude", "octo") for path in FORMATS[name].finder.for_project(here)]
    personal = auto_memory_is_on(here)
    if not personal:
        folders = [path for path in folders if path.resolve().is_relative_to(work_tree(here) or here)]
    if nearest(here, "memkit.toml"):
        from memkit.sources.settings import find_settings

        try:
            folders[:0] = [source.path for source in find_settings(here).sources if source.path]
        except MemkitError as error:
            print(f"memkit: {error}", file=sys.stderr)
    real = dict.fromkeys(path.resolve() for path in folders)
    return [path for path in real if personal or not FORMATS["claude"].finder.adopt(path).private]


def _rules(folder: Path) -> list[Rule]:
    path = folder / INDEX
    if not os.path.isfile(path) or os.path.islink(path) or path.stat().st_size > MAX_BYTES:
        return []
    try:
        data = path.read_bytes()
        # The cut is in the file's own bytes, so a CR counts.
        if not is_utf8(data):
            data = decode(data).encode()
        loaded, _ = kept_text(data)
        text = normalised(loaded)
    except (OSError, UnreadableError) as error:
        print(f"memkit: the rules in {path} were skipped: {error}", file=sys.stderr)
        return []
    return parse_rules(text, deliberate=not (in_octo_home(folder) or has_octo_heading(data.decode())))


def rules_in_force(here: Path) -> list[Rule]:
    return [rule for _, rule in merged_rules([_rules(folder) for folder in _folders(here)])]


def reminder(here: Path, prompt: str, delivered: list[str], limit: int) -> tuple[str, list[str]]:
    """Return the text, and the triggered rules in it. One that does not fit stays due."""
    chosen = []
    room = limit - _FRAME
    for rule in rules_in_force(here):
        size = utf16_length(mask_secrets(rule.text)) + 3
        if size <= room and rule.text not in delivered and (rule.kind == "always" or rule.fires_on(prompt)):
            chosen.append(rule)
            room -= size
    # Claude Code puts its own tags around a hook's text, and would escape octo's.
    text = mask_secrets("\n".join(line for line, _ in reminder_lines(chosen)[1:-1]))
    return text, [rule.text for rule in chosen if rule.kind == "triggered"]
