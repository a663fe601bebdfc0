"""Bounds on input, set well above real use, so that a runaway file or folder cannot stall a load."""

from memkit.errors import UsageError

MAX_BYTES = 16 * 1024 * 1024
MAX_FRONTMATTER = 64 * 1024
MAX_NESTING = 100
MAX_FOLDER_DEPTH = 100
MAX_RULE_ENTRIES = 100_000
"""Files and folders below one folder of rules."""
MAX_EXPANSIONS = 1000
"""Forms that the braces of one pattern stand for."""
MAX_IMPORTS = 1000
"""Imports that one instruction file brings in, each counted as often as it is repeated."""


class UnreadableError(UsageError):
    """A file, or a line of one, cannot be read. `fix` says what to do."""

    def __init__(self, message: str, fix: str, line: int | None = None) -> None:
        super().__init__(message)
        self.fix = fix
        self.line = line


class CutShortError(UnreadableError):
    """The last line ends in the middle of a value."""


def too_large(what: str, line: int | None = None) -> UnreadableError:
    return UnreadableError(
        f"the {what} is over the 16 MB limit", "Split it, or move it out of the store.", line
    )


def too_deep(line: int | None = None) -> UnreadableError:
    return UnreadableError(f"values are nested over {MAX_NESTING} deep", "Flatten the structure.", line)


def folder_too_deep() -> UnreadableError:
    return UnreadableError(
        f"folders are nested past the limit of {MAX_FOLDER_DEPTH}, and are not read below that",
        "Move what is memory further up.",
    )
