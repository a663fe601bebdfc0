"""The list of formats. Each is one folder; `format.py` says what the folder holds."""

from memkit.formats.format import Format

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
    }.items()
}
PLAIN_NOTES = "notes"
"""The format of a folder of markdown that no tool claims."""
