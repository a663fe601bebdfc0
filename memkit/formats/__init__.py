"""The list of formats. Each is one folder; `format.py` says what the folder holds."""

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
