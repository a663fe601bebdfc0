"""Write the manual's generated pages from the code: `make reference`. A test keeps them current."""

import argparse
import ast
import dataclasses
import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

import memkit
from memkit.checks.catalogue import by_owner
from memkit.cli.parser import COMMANDS, command_parser

_SCOPES = {"file": "one file", "store": "one store", "memory": "the whole memory"}
_NOTICE = "<!-- Written by `make reference`. Change the code, not this page. -->"


def commands():
    lines = ["# Commands", "", _NOTICE, ""]
    lines += [
        "Data goes to standard output; messages and progress bars go to standard error. The exit status is 0 for",
        "success, 1 for findings or a refusal, and 2 if the command could not run. Without a `SOURCE`, a command reads",
        "what [`memkit.load()`](loading.md) would. A flag that cannot apply is refused, with status 2.",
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


def _signature(name, function):
    """With the types as the source writes them, since evaluated ones lose their short names."""
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    types = {a.arg: a.annotation for a in ast.walk(node.args) if isinstance(a, ast.arg)}
    parts, starred = [], False
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name == "self":
            continue
        if parameter.kind is parameter.KEYWORD_ONLY and not starred:
            parts.append("*")
        starred |= parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_POSITIONAL)
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        default = getattr(parameter.default, "__name__", repr(parameter.default))
        given = "" if parameter.default is parameter.empty else f" = {default}"
        parts.append(f"{stars}{parameter.name}: {ast.unparse(types[parameter.name])}{given}")
    returns = ast.unparse(node.returns).strip("'").removeprefix("memkit.").removeprefix("display.")
    line = f"{name}({', '.join(parts)}) -> {returns}"
    if len(line) > 80:
        line = f"{name}(\n" + "".join(f"    {part},\n" for part in parts) + f") -> {returns}"
    return ["```python", line, "```", ""]


def _docstring(value):
    """`Args:` becomes a table, and the example a block of code that can be copied."""
    text, prompt, example = inspect.getdoc(value).partition(">>> ")
    text, _, arguments = text.partition("Args:\n")
    lines = [text.strip()]
    if arguments:
        lines += ["", "| Parameter | Meaning |", "|---|---|"]
        for entry in re.split(r"\n(?=\S)", textwrap.dedent(arguments).strip()):
            names, _, meaning = " ".join(entry.split()).partition(": ")
            lines.append(f"| {', '.join(f'`{name}`' for name in names.split(', '))} | {meaning} |")
    if example:
        code = [
            line[4:].removesuffix("  # doctest: +SKIP") if line.startswith((">>> ", "... ")) else f"# {line}"
            for line in (prompt + example).splitlines()
        ]
        lines += ["", '```python title="Example"', *code, "```"]
    return lines


def _members(name, owner):
    own_classes = [base for base in reversed(owner.__mro__) if base.__module__.startswith("memkit")]
    for member, item in (pair for base in own_classes for pair in vars(base).items()):
        if member.startswith("_"):
            continue
        if inspect.isfunction(item):
            yield from ["", f"### `{name}.{member}`", "", *_signature(member, item), *_docstring(item)]
        elif isinstance(item, property | cached_property):
            getter = item.fget if isinstance(item, property) else item.func
            kind = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(getter))).body[0].returns)
            kind = kind.removeprefix("memkit.")
            yield from ["", f"### `{name}.{member}`", "", f"Attribute: `{kind}`", "", *_docstring(item)]


def api():
    lines = [
        "# Python API",
        "",
        _NOTICE,
        "",
        "These names are public and stay supported. Every module below `memkit` is private.",
        "The examples run after `import memkit` and `memory = memkit.demo()`.",
        "",
        "| Type | Is |",
        "|---|---|",
        "| `StrPath` | a path, as text or as a `Path` |",
        "| `When` | a date, a datetime, either as text, or None |",
        "| `Choice` | one value, several of which any may match, or None for all |",
        "| `Selection` | a uid, several, a DataFrame with a `uid` column, or one of its rows |",
        "| `Progress` | a function that is told a stage's name, the amount done and the total |",
    ]
    objects = {name: getattr(memkit, name) for name in memkit.__all__}
    for name, value in sorted(
        objects.items(),
        key=lambda item: (inspect.isclass(item[1]), item[0].endswith("Error"), item[0] != "Memory"),
    ):
        lines += ["", f"## `{name}`", ""]
        if not inspect.isclass(value):
            lines += [*_signature(f"memkit.{name}", value), *_docstring(value)]
            continue
        lines += _docstring(value)
        if dataclasses.is_dataclass(value):
            fields = (f"`{f.name}: {inspect.formatannotation(f.type)}`" for f in dataclasses.fields(value))
            lines += ["", f"Fields: {', '.join(fields).replace('._local', '')}."]
        lines += _members(name, value)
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
