"""The list of formats. To add one, put its name here and make a folder of that name with these files:

find.py      FINDER, a `Finder`: which folders are stores, and the tool's usual places
read.py      READER, a `Reader`: records from one file's bytes
context.py   VIEWER, a `Viewer`: what an agent is shown; its `options` become keywords and flags
health.py    CHECKER, a `Checker`: its own checks, and its tests for shared ones
edit.py      WRITER, a `Writer`: the verbs of a plan; the protocols beside `Writer` add further abilities
sync.py      POLICY, a subclass of `SyncPolicy`: what is shared, and how conflicts end
api.py       a public class with the tool's own operations, reached by a method of `Memory`
commands.py  COMMANDS, its subcommands; it is imported at every start, so keep it light
tools.py     TOOLS, a subclass of `ToolSet`: its MCP tools

The first two are required, and `notes/` is the smallest example. Search, history, the public view, the
checks across formats and the site then work without further code.
"""

from memkit.formats.shared.format import Format

FORMATS = {
    name: Format(name, label)
    for name, label in {
        "oacp": "OACP",
        "ostwin": "OSTwin",
        "overdeck": "Overdeck",
        "octo": "octo",
        "claude": "Claude Code",
        "prd": "PRD plugin",
        "openclaw": "OpenClaw",
        "hermes": "Hermes",
        "notes": "Notes",
        "instructions": "Instruction files",
    }.items()
}
PLAIN_NOTES = "notes"
"""The format of a folder of markdown that no tool claims."""
INSTRUCTIONS = "instructions"
"""The format of files such as CLAUDE.md, which has a setting of its own."""
