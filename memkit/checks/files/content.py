"""Checks on a record's age, and on a file's raw text, which also see what no record holds."""

import re
from collections.abc import Iterator
from itertools import islice

from memkit.checks.survey import CommonChecker, Survey
from memkit.formats.shared.categories import UNTYPED
from memkit.formats.shared.reader import is_markdown
from memkit.markdown.document import code_block_lines, line_at
from memkit.model.checks import Findings, home_path
from memkit.model.contents import File
from memkit.secrets.finder import mask_secrets
from memkit.secrets.home_paths import find_home_paths
from memkit.secrets.invisible import find_hidden
from memkit.secrets.values import Found
from memkit.text.groups import grouped
from memkit.text.words import clip, digest

CHECKER = CommonChecker()
_MOST_HIDDEN = 1000
_CONFLICT = re.compile(r"^(<{7}|>{7})(?: .*)?$", re.MULTILINE)


@CHECKER.file(
    "error",
    "a GitHub token; not `token: $GITHUB_TOKEN`",
    fix="Revoke it, then remove it from the file. If it was committed, it stays in git's history.",
)
def secret(file: File) -> Findings:
    """A credential."""
    text = file.prose if file.secrets else ""
    for line, found in _with_lines(text, file.secrets):
        # Enough of a hash to tell a new secret from a baselined one, and too little to test guesses against.
        subject = digest(text[found.start : found.end], 3)
        yield secret.at(file, f"this looks like a credential ({found.kind})", line=line, subject=subject)
    for found in file.secrets_in_path:
        message = f"the file's name looks like a credential ({found.kind})"
        yield secret.at(file, message, fix="Revoke it, then rename the file.", subject="name")


@CHECKER.file.where(lambda file: not file.private).adds_to(home_path)
def _home_paths(file: File) -> Findings:
    text = file.prose
    seen = set()
    for line, _ in _with_lines(text, find_home_paths(text)):
        record = file.record_at(line)
        if record not in seen and (record is None or (record.live and not record.private)):
            seen.add(record)
            message = "this path is in one person's home folder, and is wrong on other machines"
            yield home_path.at(file, message, line=line)


@CHECKER.file(
    "error", "`<<<<<<< HEAD`, outside a code fence", fix="Keep the right text and remove the markers."
)
def conflict_marker(file: File) -> Findings:
    """Git's conflict markers."""
    line = conflict_line(file)
    if line:
        yield conflict_marker.at(file, "git's conflict markers are still in the file", line=line, uid=None)


@CHECKER.file(
    "error",
    "a sentence in Unicode tag characters; not an emoji, or right-to-left prose",
    fix="Remove the characters, and find out who added them.",
)
def hidden_text(file: File) -> Findings:
    """Characters that a reviewer cannot see, and a model reads."""
    text = file.prose
    by_line = grouped(
        (line_at(text, hidden.start), hidden) for hidden in islice(find_hidden(text), _MOST_HIDDEN)
    )
    for line, runs in by_line.items():
        spelt = clip(mask_secrets("".join(run.spelt for run in runs)), 300)
        message = f"this line has invisible text ({runs[0].what})"
        if spelt:
            message += f', which says: "{spelt}"'
        yield hidden_text.at(file, message, line=line, subject=digest(spelt, 3))


@CHECKER.view(
    "note",
    "a thread unchanged for 90 days, debt for 180, a fact for 365. Undated is never stale",
    fix="Update it if it still holds; otherwise retire it.",
    varies="warning for a thread",
)
def stale(survey: Survey) -> Findings:
    """A live record is older than its category's limit."""
    for record in survey.snapshot.records:
        limit = survey.settings.stale_after(record.category)
        if limit and record.live and record.date and (age := (survey.now - record.date).days) > limit:
            message = f"this {record.category} is {age} days old; the limit is {limit}"
            # Where the category is a guess, so is the finding.
            severity = "note"
            if record.category == "thread" and record.kind not in UNTYPED:
                severity = "warning"
            yield stale.at(record, message, severity=severity, subject="age")


def _with_lines(text: str, matches: list[Found]) -> Iterator[tuple[int, Found]]:
    line = 1
    position = 0
    for found in matches:
        line = line + text.count("\n", position, found.start)
        position = found.start
        yield line, found


def conflict_line(file: File) -> int | None:
    """Return the first conflict that is not an example in a code fence."""
    text = file.prose
    if "<<<<<<<" not in text:
        return None
    if file.document or is_markdown(file.path):
        examples = code_block_lines(text)
    else:
        examples = set()
    opened = None
    for marker in _CONFLICT.finditer(text):
        line = line_at(text, marker.start())
        if marker[1][0] == ">" and opened:
            return opened
        if marker[1][0] == "<" and line not in examples:
            opened = opened or line
    return None
