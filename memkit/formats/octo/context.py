from collections.abc import Mapping, Sequence
from typing import Any

from memkit.formats.indexed.layout import INDEX, MAX_LINES
from memkit.formats.indexed.rules import MAX_INDEX_BYTES, kept_text, merged_rules, parse_rules, reminder_lines
from memkit.model.contents import Contents, File
from memkit.model.view import Budget, Option, View, Viewer, numbered, span_of, whole_words

_WARNING = "⚠ This MEMORY.md exceeds the injection budget (200 lines / 25KB). Move detail into topic files."


def _data(contents: Contents) -> bytes:
    if INDEX not in contents.files:
        return b""
    return contents.files[INDEX].data


class OctoViewer(Viewer):
    options: Mapping[str, Option] = {"prompt": Option("add the rules that this prompt brings")}

    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        """Work out what octo loads.

        octo's fixed instruction text is left out: it is no memory, and varies by version.
        """
        view = View("octo's memory block")
        inherited = [
            other
            for other in loaded
            if other is not contents
            and (other.store.format, other.store.tier) == ("octo", "operator")
            and other.store.root.parent == contents.store.root.parent
        ][:1]
        view.say("# Memory (from past sessions)\n")
        for home in inherited:
            if _data(home).strip():
                view.say(f"\n## MEMORY.md (inherited from {home.store.root})\n\n", private=True)
                _index(view, home)
        view.say("\n## MEMORY.md\n\n")
        _index(view, contents)
        if "prompt" in options:
            _reminder(view, [contents, *inherited], options["prompt"])
        return view


def _index(view: View, contents: Contents) -> None:
    data = _data(contents)
    store = contents.store
    kept, truncated = kept_text(data)
    if data.strip():
        whole = data.decode(errors="replace").replace("\r\n", "\n")
        view.quote(contents.files[INDEX], numbered(whole), kept)
        view.say(f"\n\n{_WARNING}\n" if truncated else "\n", store.private)
    else:
        view.say("(MEMORY.md is empty.)\n")
    view.rest_on_demand(contents)
    lines = len(data.removesuffix(b"\n").split(b"\n")) if data else 0
    view.budgets += [
        Budget(store.name, lines, MAX_LINES, "lines"),
        Budget(store.name, len(data), MAX_INDEX_BYTES, "bytes"),
    ]


def _reminder(view: View, scopes: list[Contents], prompt: str) -> None:
    rules = [
        (scopes[position].files[INDEX], rule)
        for position, rule in merged_rules([parse_rules(kept_text(_data(scope))[0]) for scope in scopes])
        if rule.kind == "always" or rule.fires_on(prompt)
    ]
    private = {rule for file, rule in rules if _is_private(file, rule.line)}
    cut = {rule for file, rule in rules if _is_cut(file.data, rule.line)}
    for number, (line, rule) in enumerate(reminder_lines([rule for _, rule in rules])):
        text = line if number else f"\n{line}"
        view.say(f"{text}\n", rule in private, f"{whole_words(text) if rule in cut else text}\n")


def _is_private(file: File, line: int) -> bool:
    """Tell whether one of octo's lines is private.

    octo numbers lines by LF alone, so its line may span several of the file's.
    """
    number, text = numbered(file.data[:MAX_INDEX_BYTES].decode(errors="replace"))[line - 1]
    return file.private or not file.private_lines().isdisjoint(span_of(number, text))


def _is_cut(data: bytes, line: int) -> bool:
    return len(data) > MAX_INDEX_BYTES and line > data.count(b"\n", 0, MAX_INDEX_BYTES + 1)


VIEWER = OctoViewer()
