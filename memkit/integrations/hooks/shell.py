"""Whether a shell line runs `gh pr create` or `gh pr merge`, and does not just mention it."""

import re
from collections.abc import Iterator

_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*['"\\]?(\w+)['"]?(.*)\n(?s:.*?)^\t*\1$""", re.MULTILINE)
_TOKEN = re.compile(
    r"""\#[^\n]* | (?P<end>[;&|()`\n]) | (?P<word>(?:\\. | '[^']*' | "(?:\\.|[^"\\])*+" | [^\s;&|()`\\])++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED_SUBSTITUTION = re.compile(r'[^\'"]*"[^"]*?(?<!\\)\$\((.*)\)', re.DOTALL)
_BEFORE_PROGRAM = re.compile(
    r"\w+=.*|-.*|\d+[smh]?|[!{]|if|then|elif|else|do|while|until|env|exec|command|time|timeout|sudo|nohup|xargs",
    re.DOTALL,
)
_ACTION = re.compile(r"(?:(?:-R|--repo)[ =]\S+ )?pr (?:(?:-R|--repo)[ =]\S+ )?(?:create|new|merge)(?: |$)")
_CHANGES_NOTHING = frozenset({"-h", "--help", "--dry-run", "--disable-auto"})


def _commands(line: str) -> Iterator[list[str]]:
    """Yield the words of each simple command, from its program on."""
    words: list[str] = []
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\2", line).replace("\\\n", "") + "\n"):
        word = token["word"]
        if word:
            inner = _QUOTED_SUBSTITUTION.match(word)
            if inner:
                yield from _commands(inner[1])
            if words or not _BEFORE_PROGRAM.fullmatch(word):
                words.append(word[1:-1] if word[0] == word[-1] and word[0] in "'\"" else word)
        elif token["end"] and words:
            is_script = re.match(r"(?:\S*/)?(?:ba|z)?sh -\w*c .", " ".join(words[:3]), re.DOTALL)
            if is_script and words[2:]:
                yield from _commands(words[2])
            else:
                yield words
            words = []


def opens_or_merges(line: str) -> bool:
    return "gh" in line and any(
        program.rpartition("/")[2] == "gh"
        and _ACTION.match(" ".join(rest))
        and _CHANGES_NOTHING.isdisjoint(rest)
        for program, *rest in _commands(line)
    )
