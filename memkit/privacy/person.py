"""What tells of the person whom an assistant serves. It is private, in whichever file it was written."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from memkit.formats.shared.finder import text_if_readable
from memkit.formats.shared.reader import Reader
from memkit.markdown.blocks import split_blocks
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.reasons import ABOUT_THE_USER, Privacy

PROFILE = "USER.md"
_NAME = re.compile(
    r"(?:^[\W\d]*(?:(?:full |preferred |nick)?name|what to call \w+|名前|姓名|名字|称呼)[* ]*[:：]"
    r"|(?:user's|my|their) name is|\bgoes by)[* ]*([^\n.。;—]{1,80})",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_NAMES = frozenset({"or", "and", "the", "optional", "unknown", "none", "just", "is", "in", "not", "user"})
_SUBJECT = re.compile(
    r"\b(?:users?|human|owner|personal|people|family|contacts|preferences|profile|about me)\b|用户|ユーザー",
    re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"\bUSER\.md|^[\W\d]{0,20}(?:(?-i:User|The user)\b|用户|ユーザー)|\bmy human\b"
    r"|\buser(?:['’]s| (?:is|was|has|lives|works|prefers|likes|dislikes|wants|said))\b",
    re.IGNORECASE | re.MULTILINE,
)


class AssistantReader(Reader):
    """Reads a store that has a `USER.md`."""

    def records(self, file: File) -> list[Record]:
        raise NotImplementedError

    def read(self, file: File) -> list[Record]:
        if file.name.lower() == PROFILE.lower():
            file.withhold(ABOUT_THE_USER)
        file.records = self.records(file)
        # History reads one version of one file, so the names cannot wait for `finish`.
        return _hide(file, _profile_on_disk(file.store.root)).records

    def identity(self, store: Store) -> str:
        return super().identity(store) + ascii(_telling(_profile_on_disk(store.root)).pattern)

    def finish(self, contents: Contents) -> Contents:
        """Hide what tells of the person in the profile that was read.

        A past profile may give other names than today's.
        """
        profile = contents.text(PROFILE)
        if profile == _profile_on_disk(contents.store.root):
            return contents
        return replace(contents, files={p: _hide(f.but(), profile) for p, f in contents.files.items()})


def _profile_on_disk(root: Path) -> str:
    return text_if_readable(root / PROFILE)


@lru_cache(maxsize=64)
def _telling(profile: str) -> re.Pattern[str]:
    """Return a pattern for statements about the user, and for each word of the names that the profile gives."""
    words = {word for name in _NAME.findall(profile) for word in re.findall(r"[^\W\d_]{2,}", name)}
    words = {word.removesuffix("さん") or word for word in words if word.lower() not in _NOT_NAMES}
    # Not `\b`, since Chinese and Japanese put no space around a name.
    names = [f"(?<![a-z]){word}(?![a-z])" if word.isascii() else word for word in sorted(words)]
    return re.compile("|".join([_STATEMENT.pattern, *names]), _STATEMENT.flags)


def _hide(file: File, profile: str) -> File:
    if file.privacy >= Privacy.PRIVATE:
        return file
    text = file.text
    tells = _telling(profile).search
    hidden = {number for number, line in enumerate(text.split("\n"), 1) if tells(line)}
    for block in split_blocks(text):
        if any(tells(heading) or _SUBJECT.search(heading) for heading in block.headings):
            hidden.update(range(block.line, block.end_line + 1))
    if file.document:
        file.hidden_lines = dict.fromkeys(hidden, ABOUT_THE_USER) | file.hidden_lines
    elif hidden or tells(file.path):
        file.withhold(ABOUT_THE_USER)
    file.records = [
        r.but(withheld=r.withheld or ABOUT_THE_USER)
        if file.private or tells(r.lead_in) or not hidden.isdisjoint(range(r.line, r.end_line + 1))
        else r
        for r in file.records
    ]
    return file
