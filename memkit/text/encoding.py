"""Turns bytes into clean text, and edited text back into the bytes that it came from."""

import codecs
import os
import re
from difflib import SequenceMatcher

from memkit.text.limits import UnreadableError

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")
_AS_UTF8 = "Save it as UTF-8."


def as_saved(data: bytes) -> tuple[str, str]:
    """Return the text with its own line ends, and its encoding: UTF-8, UTF-16 with a mark, or Windows-1252."""
    import ftfy  # The prompt hook mostly does without it.

    try:
        text, encoding = ftfy.guess_bytes(data)
    except UnicodeDecodeError:
        raise UnreadableError("the file is damaged UTF-16", _AS_UTF8) from None
    if not encoding.startswith("utf") and not data.decode(errors="ignore").isascii():
        # It is UTF-8 with a stray byte. Read otherwise, all its other letters would change, and with them
        # the labels that give away a secret.
        return data.decode(errors="replace"), "utf-8"
    return text, encoding


def decode(data: bytes) -> str:
    """Return the text with LF line ends and no byte-order mark."""
    text, _ = as_saved(data)
    return normalised(text)


def normalised(text: str) -> str:
    """Give text `\\n` line ends, and take out its byte-order mark and the zero bytes that a crash leaves."""
    text = text.rstrip("\0")
    if "\0" in text and len(_CONTROL.findall(text)) > 2 + len(text) / 100:
        raise UnreadableError(
            "the file is binary, or UTF-16 without a byte-order mark",
            "Save it as UTF-8, or move it out of the store.",
        )
    return text.replace("\0", "\ufffd").replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")


def is_utf8(data: bytes) -> bool:
    """Tell whether a tool that knows only UTF-8 reads these bytes right."""
    try:
        return "\0" not in data.decode().rstrip("\0")
    except UnicodeDecodeError:
        return False


def is_utf16(data: bytes) -> bool:
    """Tell whether the bytes start with the mark of UTF-16."""
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def printable(name: str) -> str:
    """Return a file's name as text, also if it was saved in Windows-1252."""
    if name.isprintable():
        return name
    return as_saved(os.fsencode(name))[0]


def utf16_length(text: str) -> int:
    """Return a text's length as JavaScript counts it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def split_lines(text: str) -> list[str]:
    """Split text into lines with their ends. Unlike in `str.splitlines`, a form feed or U+2028 is no line end."""
    return _LINE.findall(text)


def rewrite(original: bytes, text: str) -> bytes:
    """Encode an edit of `decode(original)`, keeping the exact bytes of each line that it left alone."""
    saved, encoding = as_saved(original)
    if encoding == "utf-16":
        # Named with its byte order, the codec takes the mark for a character and writes none of its own.
        encoding = "utf-16-le"
        if original.startswith(codecs.BOM_UTF16_BE):
            encoding = "utf-16-be"
        saved = original.decode(encoding)
    mark = "\ufeff" if saved.startswith("\ufeff") else ""
    edited = mark + _with_line_ends_of(saved.removeprefix(mark), text)
    try:
        data = edited.encode(encoding)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise UnreadableError(f"the file is not UTF-8, and cannot hold {character!r}", _AS_UTF8) from None
    if saved.encode(encoding) != original:
        raise UnreadableError("some of the file's bytes are damaged, and the edit would lose them", _AS_UTF8)
    if decode(data) != normalised(text):
        raise UnreadableError("the file is not UTF-8, and the edit would change how it reads", _AS_UTF8)
    return data


def _with_line_ends_of(saved: str, text: str) -> str:
    """Put back each unchanged line as it was saved, and give the others the file's usual line end."""
    saved_lines = split_lines(saved)
    ending = max(("\n", "\r\n", "\r"), key=lambda end: sum(_ending(line) == end for line in saved_lines))
    new_lines = split_lines(text)
    lines = [line.replace("\n", ending) for line in new_lines]
    for old_index, new_index in _kept_lines(split_lines(normalised(saved)), new_lines):
        lines[new_index] = saved_lines[old_index]
    for at in range(1, len(lines)):
        if lines[at - 1].endswith("\r") and lines[at].startswith("\n"):
            lines[at] = f"\r{lines[at]}"  # Else the two would read as one CRLF.
    return "".join(lines)


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _kept_lines(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Pair the indexes of the lines that both have. Only the middle is compared, since that is quadratic."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], autojunk=False)
    return [
        *((n, n) for n in range(head)),
        *((head + a + n, head + b + n) for a, b, size in middle.get_matching_blocks() for n in range(size)),
        *((len(old) - 1 - n, len(new) - 1 - n) for n in range(tail)),
    ]


def line_with_stray_byte(data: bytes, text: str) -> int | None:
    """Return the first line on which `decode` has put U+FFFD for a byte that is not UTF-8."""
    if "\ufffd" not in text or is_utf16(data) or data.decode(errors="ignore").encode() == data:
        return None
    return text.count("\n", 0, text.index("\ufffd")) + 1
