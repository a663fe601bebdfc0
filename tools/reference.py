"""Write the manual's generated pages from the code: `make reference`. A test keeps them current."""

import argparse
import dataclasses
import inspect
import re
from functools import cached_property
from pathlib import Path

import memkit
from memkit.cli.parser import COMMANDS, command_parser
from memkit.health.catalogue import by_owner

_SCOPES = {"file": "one file", "store": "one store", "memory": "the whole memory"}
_NOTICE = "<!-- Written by `make reference`. Change the code, not this page. -->"


def commands():
    lines = ["# Commands", "", _NOTICE, ""]
    lines += [
        "Data goes to standard output; messages and progress bars go to standard error. The exit status is 0 for",
        "success, 1 for findings or a refusal, and 2 if the command could not run. Without a `SOURCE`, a command reads",
        "what [`memkit.load()`](loading.md) would.",
    ]
    for name, (_, summary, _) in COMMANDS.items():
        lines += ["", f"## `memkit {name}`", "", summary, "", "| Argument | Meaning |", "|---|---|"]
        lines += [_argument(action) for action in command_parser(name)._actions if action.dest != "help"]
    return "\n".join(lines) + "\n"


def _argument(action: argparse.Action):
    value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
    choices = (
        f": {', '.join(f'`{choice}`' for choice in action.choices)}"
        if action.choices and not action.metavar
        else ""
    )
    written = f"{', '.join(action.option_strings)} {value}{' ...' if action.nargs == '*' else ''}".strip()
    return f"| `{written}` | {action.help}{choices} |"


def _signature(function):
    """Names and defaults. The types are in the code, where an editor shows them."""
    parameters = inspect.signature(function).parameters.values()
    bare = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in parameters
        if parameter.name != "self"
    ]
    return str(inspect.Signature(bare))


def api():
    lines = [
        "# Python API",
        "",
        _NOTICE,
        "",
        "These names are public and stay supported. Every module below `memkit` is private.",
    ]
    objects = {name: getattr(memkit, name) for name in memkit.__all__}
    for name, value in sorted(
        objects.items(),
        key=lambda item: (inspect.isclass(item[1]), item[0].endswith("Error"), item[0] != "Memory"),
    ):
        lines += ["", f"## `{name}`", ""]
        if not inspect.isclass(value):
            lines += ["```python", f"memkit.{name}{_signature(value)}", "```", ""]
        lines.append(inspect.getdoc(value))
        if dataclasses.is_dataclass(value):
            lines += ["", f"Fields: {', '.join(f'`{field.name}`' for field in dataclasses.fields(value))}."]
        for member, item in vars(value).items() if inspect.isclass(value) else ():
            is_attribute = isinstance(item, property | cached_property)
            if not member.startswith("_") and (is_attribute or inspect.isfunction(item)):
                text = re.sub(r"\n(?=.)", "\n    ", inspect.getdoc(item))
                lines += ["", f"`{name}.{member}{'' if is_attribute else _signature(item)}`", f":   {text}"]
    return "\n".join(lines) + "\n"


def checks():
    lines = ["# List of checks", "", _NOTICE, ""]
    lines += [
        "[Checks](checks.md) says how to run them. A finding's own fix may be more exact than the one here."
    ]
    for owner, owned in by_owner().items():
        if owned:
            lines += ["", f"## {owner or 'Across formats'}"]
        for check in sorted(owned, key=lambda check: check.name):
            severity = check.severity + (f" ({check.varies})" if check.varies else "")
            lines += ["", f"### `{check.name}`", "", check.description, ""]
            lines += [f"- **Severity:** {severity}", f"- **Looks at:** {_SCOPES[check.scope]}"]
            lines += [f"- **Example:** {check.example}", f"- **Fix:** {_escaped(check.fix)}"]
    return "\n".join(lines) + "\n"


def _escaped(text):
    """Outside code, markdown would take `<project>` for a tag."""
    return re.sub(r"(`[^`]*`)|<", lambda found: found[1] or "&lt;", text)


PAGES = {"commands.md": commands, "api.md": api, "check-list.md": checks}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (Path(__file__).parents[1] / "site" / page).write_text(make(), encoding="utf-8")
