"""Which files of an OACP home are shared. The predicate is trusted over the ignore file."""

from memkit.formats.oacp.layout import MARKER, ORG_FOLDER

_LINES = (
    "*",
    "!*/",
    "!/.gitignore",
    f"!/{MARKER}",
    f"!{ORG_FOLDER}/**",
    "!projects/*/memory/**",
    "projects/*/memory/.cache/",
    "# never sync private key material — explicit deny, wins over any future allowlist widening",
    "keys/",
)
# OACP compares the file with this text, comment included.
GITIGNORE = "".join(f"{line}\n" for line in _LINES)
UNANCHORED = GITIGNORE.replace("!/", "!")
WITHOUT_KEYS = "".join(UNANCHORED.splitlines(keepends=True)[:7])


def is_shared(path: str) -> bool:
    parts = path.split("/")
    if "keys" in parts:
        return False
    if len(parts) == 1:
        return path in (".gitignore", MARKER)
    in_project = len(parts) > 3 and parts[0] == "projects" and parts[2] == "memory" and parts[3] != ".cache"
    return in_project or parts[0] == ORG_FOLDER
