"""What a shell command reads, writes and runs."""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

_HERE_DOCUMENT = re.compile(r"(?ms)<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)")
_PATCHED = re.compile(r"(?m)^\*\*\* (?:Update|Add) File: (.+)$")
_COMMENT = re.compile(r"(?m)^[ \t]*#.*")
_OPERATORS = ";&|()<>\n"
_ASSIGNMENT = re.compile(r"\w+=")
_WRAPPERS = frozenset({"env", "time", "nohup", "command", "exec", "then", "do", "else", "if", "!", "{"})
_READERS = frozenset({"cat", "sed", "head", "tail", "less", "more", "nl", "bat", "awk"})
_LONGEST = 20_000
"""Of a command without its here-documents. What is longer is a script, and `shlex` is slow."""


def simple_commands(line: str) -> Iterator[list[str]]:
    """Yield the words of each command in a line, from its program on. A redirection stays among the words."""
    code = _COMMENT.sub("", _HERE_DOCUMENT.sub(r"\2", line))
    lexer = shlex.shlex(code[:_LONGEST], posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    lexer.commenters = ""
    words: list[str] = []
    try:
        for word in lexer:
            if word and not word.strip(";&|()\n"):
                yield words
                words = []
            elif words or not (word in _WRAPPERS or _ASSIGNMENT.match(word)):
                words.append(word)
    except ValueError:
        pass  # A quote is not closed. What came before it still counts.
    yield words


def files_written(words: list[str]) -> list[str]:
    redirected = [target for sign, target in pairwise(words) if sign in (">", ">>")]
    is_writer = words[:1] == ["tee"] or (words[:1] == ["sed"] and any(w.startswith("-i") for w in words))
    return words[1:] if is_writer else redirected


def files_read(words: list[str]) -> list[str]:
    if not words or words[0] not in _READERS:
        return []
    written = files_written(words)
    return [word for word in words[1:] if word not in written]


def files_patched(text: str) -> list[str]:
    """List the files that a patch in Codex's form changes."""
    return _PATCHED.findall(text) if "*** " in text else []
