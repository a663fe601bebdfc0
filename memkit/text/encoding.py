"""Bytes to clean text, and edited text back to the bytes that it came from."""

import codecs
import re

from memkit.text.limits import UnreadableError

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_RETURN, _NUL = b"\r\0"
_RAW_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Byte by byte, so that one pasted Windows character does not garble the UTF-8 around it.
codecs.register_error("memkit-1252", _as_windows_1252)


def sniff(data: bytes) -> tuple[bytes, str]:
    """The byte-order mark, if any, and the Unicode encoding."""
    head = data[:400]
    if head.isascii() and b"\0" not in head:
        return b"", "utf-8"
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return mark, encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) <= max(even, odd) / 8:
        return b"", "utf-16-be" if even > odd else "utf-16-le"
    return b"", "utf-8"


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return sniff(data)[1] == "utf-8"


def decode(data: bytes) -> str:
    """Text with `\\n` line ends and no byte-order mark."""
    if data.isascii() and _RETURN not in data and _NUL not in data:
        return data.decode()
    mark, encoding = sniff(data)
    text = data[len(mark) :].decode(encoding, "memkit-1252" if encoding == "utf-8" else "replace")
    if "\0" in text:
        text = text.rstrip("\0")
        if len(re.findall("[\0-\x08\x0e-\x1a]", text)) > 2 + len(text) / 100:
            raise UnreadableError("the file is binary, not text", "Restore it, or move it out of the store.")
        text = text.replace("\0", "\ufffd")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff")


def printable(name: str) -> str:
    """A file name whose undecodable bytes are read as Windows-1252."""
    return name if name.isascii() else name.encode("utf-8", "surrogateescape").decode("utf-8", "memkit-1252")


def utf16_length(text: str) -> int:
    """Length as JavaScript counts it."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, a form feed or U+2028 is no line end."""
    return _RAW_LINE.findall(text)


def rewrite(original: bytes, text: str) -> bytes:
    """Encode an edit of `decode(original)`, keeping the exact bytes of each line that it left alone."""
    mark, encoding = sniff(original)
    if not mark and original.isascii() and b"\r" not in original and b"\0" not in original:
        return text.encode()
    narrow = encoding == "utf-8"
    errors = "surrogateescape" if narrow else "surrogatepass"
    try:
        content = original[len(mark) :].decode(encoding, errors)
    except UnicodeDecodeError:
        raise UnreadableError(
            f"the file is damaged {encoding.upper()}; save it again", "Save it as UTF-8."
        ) from None
    raw, old, new = split_lines(content), split_lines(decode(original)), split_lines(text)
    ending = max(("\n", "\r\n", "\r"), key=lambda end: sum(_ending(line) == end for line in raw))
    legacy = narrow and not content.isascii() and content.encode("utf-8", "ignore").isascii()
    lines = [(_in_windows_1252(line) if legacy else line).replace("\n", ending) for line in new]
    for old_index, new_index in _kept_lines(old, new):
        lines[new_index] = raw[old_index]
    for at in range(1, len(lines)):
        if lines[at - 1].endswith("\r") and lines[at].startswith("\n"):
            lines[at] = f"\r{lines[at]}"  # Else the two would read as one CRLF.
    return mark + "".join(lines).encode(encoding, errors)


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _in_windows_1252(line: str) -> str:
    try:
        return line.encode("cp1252").decode("ascii", "surrogateescape")
    except UnicodeEncodeError:
        return line


def _kept_lines(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    from difflib import SequenceMatcher

    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], autojunk=False)
    return [
        *((n, n) for n in range(head)),
        *((head + a + n, head + b + n) for a, b, size in middle.get_matching_blocks() for n in range(size)),
        *((len(old) - 1 - n, len(new) - 1 - n) for n in range(tail)),
    ]
