"""Which files are code, and the names in them. Names are kept as hashes, so that no cache holds text."""

import os
import re
from array import array
from functools import lru_cache
from hashlib import blake2b

LARGEST = 2 << 20
"""A larger file is data, whatever it is called."""
_NOT_CODE = (
    *"md markdown mdx mdc rst adoc txt log jsonl ndjson csv tsv diff patch snap lock sum map min.js".split(),
    *"svg png jpg jpeg gif webp ico pdf zip gz woff woff2 ttf mp3 mp4 wasm db po".split(),
)
SOURCE_SUFFIXES = frozenset(
    ".py .js .jsx .mjs .cjs .ts .tsx .vue .go .rs .java .kt .cs .rb .php .swift .c .h .cpp .sh .ps1 .psm1".split()
)
"""Those of files that people write, and that no program leaves behind when it runs."""
SIDE_FOLDERS = frozenset("test tests docs doc examples example fixtures testdata templates vendor".split())
"""Those that are not the product itself."""
NOT_CODE_GLOBS = (*(f"*.{suffix}" for suffix in _NOT_CODE), "*-lock.*", "**/node_modules/**", "**/dist/**")
"""The bulk of what `is_code` refuses, for git."""
_OTHER = re.compile(
    rf"\.(?:{'|'.join(map(re.escape, _NOT_CODE))})$|[-.]lock\.\w+$|(?:^|/)(?:node_modules|dist)/"
    r"|(?:^|/)(?:changelog|changes|history|news|readme|license|\.\w+rules)$"
    # Data among notes and documents is a record of the code, and often of its past.
    r"|(?:^|/)[._]?(?:docs?|(?:agent-)?memor(?:y|ies)|sessions?|archived?|change(?:log|set)s?|cassettes|prd_plugin)"
    r"/.*\.(?:json|ya?ml|html|xml)$",
    re.IGNORECASE,
)
# Each starts with a literal, which makes the search many times quicker than one pattern for all.
_COMMENTS = [
    re.compile(pattern)
    for pattern in (rb"//(?<=\s//).*", rb"#(?<=\s#)[ #].*", rb"\n[ \t]*(?:/\*|\* |-- |<!--).*")
]
# Exported notes and transcripts, whatever their folder is called.
_JSON_PROSE = re.compile(rb'": "(?=[A-Z#]).{160,}')
TASKS = {
    "make": (
        re.compile(r"(?i)(?:^|/)(?:gnu)?makefile[^/]*$|\.mk$"),
        re.compile(rb"(?m)^(\w[\w./ -]*):(?!:?=)"),
    ),
    "just": (re.compile(r"(?i)justfile$|\.just$"), re.compile(rb"(?m)^@?(\w[\w-]*)[^:\n]*:(?!=)")),
    "run": (re.compile(r"(?:^|/)package\.json$"), re.compile(rb'"([\w:.-]+)"\s*:\s*"(?![\d^~])')),
}
_DEFINITION = re.compile(
    rb"\n(?:[ \t]*+(?:(?:export|default|async|pub|public|private|protected|internal|static|final|abstract|sealed"
    rb"|data|suspend|override) ){0,4}+"
    rb"(?:def|class|function|func(?: \([^)\n]{0,99}\))?|fun|fn|interface|struct|enum|trait|type|record|object) ([\w-]+)"
    rb"|[ \t]*+(?:public|private|protected|internal) (?:[\w<>\[\],?]++ ){1,4}(\w+)\("
    rb"|(?:export )?(?:const |let |var )?(\w++)(?: ?[=:]|\(\) \{))"
)
DATA_SUFFIX = r"\.(?=(?:json|ya?ml|toml|md|txt|jsonl|db|env|ini)\b)"
"""Such a file's name stays one word, so that one can ask whether the code still names it."""
_DATA_DOT = re.compile(DATA_SUFFIX.encode())
_WORD_BYTES = bytes(c if re.match(rb"[\w-]", bytes([c])) else 32 for c in range(256)).replace(b" ", b".", 1)
_DOT, _HYPHEN = b".-"
_MINIFIED = 500
"""The average length of a line, past which a large file is a bundle or data."""


@lru_cache(maxsize=1 << 16)
def is_code(path: str) -> bool:
    return not _OTHER.search(path)


def words_in(path: str, text: bytes) -> set[bytes]:
    """Return a file's words outside comments. A target that it defines is there with its runner, as in `make lint`."""
    if b"\0" in text or len(text) > _MINIFIED * (text.count(b"\n") + 40):
        return set()
    text = b"\n" + text
    comments = [_JSON_PROSE] if path.endswith(".json") else _COMMENTS
    for comment in comments:
        text = comment.sub(b"", text)
    # The table turns a zero byte back into a dot.
    words = set(_DATA_DOT.sub(b"\0", text).translate(_WORD_BYTES).split())
    for runner, (file, definition) in TASKS.items():
        if file.search(path):
            words.update(
                b"%s %s" % (runner.encode(), name) for name in b" ".join(definition.findall(text)).split()
            )
    return words


def defined_in(path: str, text: bytes) -> set[bytes]:
    """Return the functions, types and top-level values that lines of code define. A script defines its own name."""
    stem = os.fsencode(path.rpartition("/")[2].partition(".")[0])
    return {stem, *(b"".join(groups) for groups in _DEFINITION.findall(b"\n" + text))}


def with_parts(words: set[bytes]) -> set[bytes]:
    """Add each word's parts: `--a-b.json` also holds `a-b`, `a` and `b`."""
    joined = b" " + b" ".join([word for word in words if _HYPHEN in word or _DOT in word])
    joined = joined.replace(b".", b" ").replace(b" --", b" ")
    words.update(joined.split(), joined.replace(b"-", b" ").split())
    return words


def hashed(name: bytes) -> bytes:
    return blake2b(name, digest_size=8).digest()


def key_of(name: str) -> int:
    return unpacked(hashed(name.encode(errors="replace")))[0]


def unpacked(hashes: bytes) -> "array[int]":
    return array("Q", hashes)


class Hasher(dict[bytes, bytes]):
    """Hashes each word once, and drops those that nobody would cite."""

    def __missing__(self, word: bytes) -> bytes:
        self[word] = value = hashed(word) if 3 < len(word) <= 80 else b""
        return value

    def packed(self, words: set[bytes]) -> bytes:
        return b"".join(map(self.__getitem__, words))
