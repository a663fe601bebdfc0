"""Checks on a file's raw text, which also see what no record holds."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memkit.formats.checker import finding
from memkit.formats.contents import File
from memkit.formats.model import Finding
from memkit.text.secrets import Found, find_home_paths, find_secrets
from memkit.text.words import digest

_CONFLICT = re.compile(r"^(<{7}|>{7})(?: .*)?$|^ {0,3}(```|~~~)", re.MULTILINE)


def check_file(file: File) -> Iterator[Finding]:
    text = file.prose
    conflict = _conflict_line(text) if "<<<<<<<" in text else None
    if conflict:
        message = "git's conflict markers are still in the file"
        yield finding(
            "conflict-marker",
            "error",
            file,
            message,
            "Keep the right text and remove the markers.",
            line=conflict,
            uid=None,
        )
    for problem in file.problems:
        # The markers are why it cannot be parsed.
        if not conflict:
            record = file.record_at(problem.line)
            yield replace(problem, uid=record.uid if record else None)
    for line, found in _with_lines(text, file.secrets):
        fix = "Revoke it, then remove it from the file; it stays in git's history."
        # Enough of a hash to tell a new secret from a baselined one, and too little to test guesses against.
        subject = digest(text[found.start : found.end], 3)
        yield finding(
            "secret",
            "error",
            file,
            f"this looks like a credential ({found.kind})",
            fix,
            line=line,
            subject=subject,
        )
    for found in find_secrets(file.path):
        message = f"the file's name looks like a credential ({found.kind})"
        yield finding("secret", "error", file, message, "Revoke it, then rename the file.", subject="name")
    seen = set()
    for line, _ in () if file.private else _with_lines(text, find_home_paths(text)):
        record = file.record_at(line)
        if record not in seen and (record is None or (record.live and not record.private)):
            seen.add(record)
            message = "this path is in one person's home folder, and is wrong on other machines"
            yield finding(
                "home-path",
                "warning",
                file,
                message,
                "Use `~` or a path relative to the repository.",
                line=line,
            )


def _with_lines(text: str, matches: list[Found]) -> Iterator[tuple[int, Found]]:
    line, position = 1, 0
    for found in matches:
        line, position = line + text.count("\n", position, found.start), found.start
        yield line, found


def _conflict_line(text: str) -> int | None:
    """The first conflict that is not an example in a code fence."""
    fenced, opened = False, None
    for found in _CONFLICT.finditer(text):
        if found[2]:
            fenced = not fenced
        elif found[1][0] == "<" and not fenced and opened is None:
            opened = found.start()
        elif found[1][0] == ">" and opened is not None:
            return text.count("\n", 0, opened) + 1
    return None
