"""Comments that waive a finding: `<!-- memkit: ignore stale -->` and `<!-- memkit: ignore-file stale -->`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memkit.markdown.blocks import blocks_of
from memkit.markdown.document import CODE, blanked, line_at
from memkit.model.contents import File
from memkit.model.finding import Finding
from memkit.sources.snapshot import Snapshot

_WAIVER = re.compile(r"<!--\s*memkit:\s*ignore(-file)?\s+([\w-]+(?:\s*,\s*[\w-]+)*)")


class _Waiver(NamedTuple):
    check: str
    lines: range | None
    """None for the whole file."""


def without_waived(snapshot: Snapshot, findings: list[Finding]) -> list[Finding]:
    waivers = cache(lambda file: list(_waivers(file)) if b"memkit:" in file.data.replace(b"\0", b"") else [])

    def is_waived(finding: Finding) -> bool:
        contents = snapshot.by_name.get(finding.store)
        file = contents.files.get(finding.path or "") if contents else None
        if file is None or not waivers(file):
            return False
        line = finding.line or 1
        # Nothing can stand above frontmatter, so what is said of a whole note is waived from anywhere in it.
        is_of_note = line == 1 and file.text.startswith("---")
        own = (lines for check, lines in waivers(file) if check == finding.check)
        return any(lines is None or is_of_note or line in lines for lines in own)

    return [finding for finding in findings if not is_waived(finding)]


def _waivers(file: File) -> Iterator[_Waiver]:
    """Yield a file's waivers.

    A comment covers the block that it is in, or the next one if it stands on a line of its own.
    """
    text = file.text
    lines = text.split("\n")
    blocks = [block for block in blocks_of(text) if block.kind != "comment"]
    for found in _WAIVER.finditer(blanked(text, *CODE)):
        line = line_at(text, found.start())
        stands_alone = lines[line - 1].strip().startswith("<!--") and lines[line - 1].strip().endswith("-->")
        block = next((block for block in blocks if block.end_line >= line + stands_alone), None)
        if block:
            span = range(min(block.line, line), block.end_line + 1)
        else:
            span = range(line, line + 1)
        for check in re.split(r"\s*,\s*", found[2]):
            yield _Waiver(check, None if found[1] else span)
