import re

MEMORY = "MEMORY.md"
NOTES = "memory"
AT_START = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", MEMORY)
"""In the order in which they load."""
OWN_FILES = (*AT_START, "TOOLS.md", "HEARTBEAT.md", "DREAMS.md")
DAILY_NOTE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[-_][^/]*)?\.md")


def is_own(path: str) -> bool:
    """Tell whether a path is memory. The rest of a workspace is the agent's skills and work."""
    return path in OWN_FILES or (path.startswith(f"{NOTES}/") and path.lower().endswith(".md"))
