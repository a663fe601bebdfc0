"""Write the manual's generated pages from the code: `make reference`. A test keeps them current."""

import argparse
import dataclasses
import inspect
import re
from functools import cached_property
from pathlib import Path

import memkit
from memkit.cli.parser import COMMANDS, command_parser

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


PAGES = {"commands.md": commands, "api.md": api}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (Path(__file__).parents[1] / "site" / page).write_text(make(), encoding="utf-8")
