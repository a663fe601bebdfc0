"""The commands that a passage forbids or prescribes outright. Anything with a condition is left to a judge."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.language.word_lists.rules import BAN, CONDITION, DISAPPROVAL
from memkit.markdown.document import Kind, blanked, pieces_among
from memkit.model.passages import Passage
from memkit.text.words import one_line

_CODE = r"`[^`\n]{2,120}`"
_LIST = rf"(?:the )?({_CODE}(?:(?:,| or|, or| and|, and| /|, then| then) {_CODE})*)"
_VERB = r"(?:run|use|call|invoke|execute|pass)"
_START = r"(?:^|(?<=[.!:;—–] )|(?<= - ))[^\w`]{0,4}"
_FORBIDS = re.compile(
    rf"(?:{_START}|\byou )(?:(?:never|do not|don['’]t|must not|must never|should never)(?: ever| manually| directly)? "
    rf"{_VERB}|never|avoid (?:running|using)) {_LIST}"
    # Only words that do not narrow it may follow.
    r"(?: (?:command|flag|directly|manually|by hand|yourself|locally|here|in this (?:repo|repository|project)))*"
    r"(?=$|[.!;:]| [-—–(]|—|,? (?:because|since|as|it|use|always)\b)",
    re.IGNORECASE,
)
_PRESCRIBES = re.compile(
    rf"(?:(?:{_START}|\byou )(?:(?:always|must|then|first) )*"
    r"|(?:^|(?<=\. ))(?:before|after) [^,.`]{3,60}, (?:always )?)"
    rf"{_VERB}(?: (?:the |all )?\w+ (?:with|via|using))?:? {_LIST}",
    re.IGNORECASE,
)
_FORBIDS_ZH = re.compile(
    rf"(?:^|[。；：！])(?:绝对)?(?:不要|禁止|不得|切勿)(?:手动|直接)?(?:运行|使用|执行) ?{_LIST}(?=$|[。；，！])"
)
_PRESCRIBES_ZH = re.compile(rf"(?:必须|务必|总是|始终)先?(?:运行|使用|执行) ?{_LIST}")
_SENTENCE = re.compile(r"(?<=[.!?]) (?=[A-Z])")
_COMMAND = re.compile(r"(?:\./)?[a-z][\w./-]*(?: [^ =(){}]\S*)*|--[a-z][\w-]+")
_SHELLS = ("", "bash", "sh", "shell", "console", "zsh")
_ASKS_FOR_BLOCK = re.compile(r"(?:always |must )?run\b[^.\n]*:\s*", re.IGNORECASE)


class CommandRule(NamedTuple):
    command: str
    passage: Passage


def _commands(passage: Passage, *patterns: re.Pattern[str]) -> Iterator[CommandRule]:
    prose = blanked(passage.text, Kind.CODE_BLOCK, Kind.COMMENT, filler="…")
    prose = re.sub(r"~~.*?~~|\"[^\"\n]*\"|“[^”\n]*”", " … ", prose, flags=re.DOTALL)
    for sentence in _SENTENCE.split(one_line(prose.replace("**", ""))):
        for found in (found for pattern in patterns for found in pattern.finditer(sentence)):
            if not CONDITION.search(f"{passage.lead_in[-200:]} {sentence}"):
                codes = re.findall("`([^`]+)`", found[1])
                # A bare word may be a keyword or a type, unless it is said to be run.
                is_run = re.search(r"(?i)\brun|execute|运行|执行", found[0])
                yield from (
                    CommandRule(c, passage)
                    for c in codes
                    if _COMMAND.fullmatch(c) and (is_run or " " in c or c[0] == "-")
                )


def forbidden(passage: Passage) -> Iterator[CommandRule]:
    if "`" in passage.text and BAN.search(passage.text.lower()):
        yield from _commands(passage, _FORBIDS, _FORBIDS_ZH)


def prescribed(passage: Passage) -> Iterator[CommandRule]:
    if DISAPPROVAL.search(" ".join([*passage.headings[-1:], passage.lead_in])):
        return
    yield from _commands(passage, _PRESCRIBES, _PRESCRIBES_ZH)
    blocks = pieces_among(passage.text, Kind.CODE_BLOCK)
    lead = passage.text[: blocks[0].start].replace("**", "") if blocks else ""
    if (
        _ASKS_FOR_BLOCK.fullmatch(lead)
        and not CONDITION.search(lead)
        and not DISAPPROVAL.search(passage.text)
    ):
        lines = (line for block in blocks if block.detail in _SHELLS for line in block.text.splitlines())
        yield from (
            CommandRule(one_line(line.partition(" #")[0]).removeprefix("$ "), passage) for line in lines
        )


def bans_on(command: str) -> Iterator[str]:
    """Yield the bans that it would break.

    `git stash` does not cover `git stash list`, but `pytest` covers `pytest x/`.
    """
    for part in command.split(" && "):
        words = part.split()
        yield from (word for word in words if word.startswith("--"))
        for n in range(1, len(words) + 1):
            if n == len(words) or words[n - 1].startswith("-") or words[n] == "." or "/" in words[n]:
                yield " ".join(words[:n])
