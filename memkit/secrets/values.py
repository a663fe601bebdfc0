"""Whether a string reads as a credential, or as a word, an identifier or a placeholder."""

import re
from typing import NamedTuple


class Found(NamedTuple):
    kind: str
    start: int
    end: int


_PLACEHOLDER = re.compile(
    r"""^[$<{\[%(*.~/…] | <\w+> | \$[({] | \{\w*\} | \.\.\. | \*\*\*   # variables, paths, gaps
    | \[(?:\^|a-z|0-9)  # patterns
    | (?-i:xxx|XXX) | example | change[-_]?me | placeholder | redacted | dummy | ^your | ^os\. | ^process\.
    | ^(?:my|the|test|fake)?[-_]?(?:pass(?:word|wd)?|pwd?|secret|token|key)$""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME_OR_DATE = re.compile(
    r"[A-Z0-9]+(_[A-Z0-9]+)+|[A-Za-z_]\w*(\.[A-Za-z_]+)+|[\d.:T-]+Z?|[\w/.-]+\.[a-z]{1,4}:[\d-]+"
    r"|\d{1,3}-\w+|\d+-(?i:bit|byte|char)\w*"
)
# It starts as a variable or a gap does, but is not closed as one, and is no password hash.
_SIGN_FIRST = re.compile(r"(?!\$\d\w?\$)[$%*~(<\[{]([^\W_][^/%>}\]]*)")
_CALL = re.compile(r"[A-Za-z]{3}\w{0,40}[(<{\[](?:.*[)>}\]({\[,=])?[.;]?$|^[\w.-]*,\w+=")
_ALGORITHM = re.compile(r"argon|sha-?\d|pbkdf|md5|base64|utf", re.IGNORECASE)
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}={0,2}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
# Something that can be said aloud: it has a vowel, and never four consonants or three vowels in a row.
_WORD = re.compile(r"(?!.*(?:[^aeiouy]{4}|[aeiou]{3}|q[^u]))(?=.*[aeiouy]).{3,}", re.IGNORECASE)
HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")


def is_random(text: str) -> bool:
    """Tell whether characters vary, and change case often or form few words, unlike `parseHttp2FrameHeader`."""
    text = text[:200]
    if len(set(text)) < min(10, len(text) * 0.6):
        return False
    if HEX.fullmatch(text):
        return not text.isdigit()
    if text.isalpha() and (text.islower() or text.isupper()):
        return False
    pieces = _PIECE.findall(text)
    length = sum(map(len, pieces))
    return len(pieces) > length / 2.7 or sum(map(len, filter(_WORD.match, pieces))) < length / 2


def longest_part(text: str) -> str:
    return max(re.split(r"[-_./]", text), key=len)


def _is_jumble(text: str) -> bool:
    """Tell whether these are letters and digits that nobody would choose as a name in code."""
    is_mixed = _has_letter_and_digit(text) and not text.isupper() and not _ALGORITHM.search(text)
    return is_mixed and (is_random(text) or re.search(r"\d{3}", text) is not None)


def is_code(value: str) -> bool:
    return bool(_CALL.search(value) or (re.search(r"[(<{\[]", value) and not _is_jumble(value)))


def is_placeholder(value: str) -> bool:
    signed = _SIGN_FIRST.fullmatch(value)
    if signed and _is_jumble(signed[1]):
        value = signed[1]
    return _PLACEHOLDER.search(value) is not None and not _is_random_base64(value)


def is_password(value: str) -> bool:
    """Tell whether a value may be a password. People choose passwords, so letters with a digit are enough."""
    if _stands_for_something(value) or _ALGORITHM.match(value):
        return False
    return _has_letter_and_digit(value) or (len(value) >= 12 and value.isalpha() and is_random(value))


def is_key(value: str) -> bool:
    """Tell whether a value may be a key. Machines make keys, so a long unbroken part is needed too."""
    if _stands_for_something(value):
        return False
    part = longest_part(value)
    return (
        (len(part) >= 12 and _has_letter_and_digit(value))
        or (len(part) >= 16 and part.isalpha() and is_random(part))
        or _is_random_base64(value)
    )


def is_login(value: str) -> bool:
    """Tell whether a value after a vague label may be a credential.

    Prose puts much after `auth:`, such as the name of a class or a short commit hash.
    """
    if ":" in value:
        return "://" not in value and is_password(value.partition(":")[2])
    return is_key(value) and is_random(longest_part(value)) and not (HEX.fullmatch(value) and len(value) < 16)


def _stands_for_something(value: str) -> bool:
    return is_placeholder(value) or "://" in value or _NAME_OR_DATE.fullmatch(value) is not None


def _has_letter_and_digit(value: str) -> bool:
    return re.search(r"\d", value) is not None and any(map(str.isalpha, value))


def _is_random_base64(value: str) -> bool:
    """Tell whether a value is random base64. It may start with a slash, as a path does, or hold `xxx` by chance."""
    return bool(_BASE64.fullmatch(value)) and not value.islower() and is_random(value)
