"""Secrets that are known by where they stand: after a label, in a table, a header, a URL or a command."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from memkit.secrets.values import Found, is_code, is_key, is_login, is_password, is_placeholder

_Test = Callable[[str], bool]

LABELLED = "password or key"
_ASCII_PASSWORDS = "kennwort wachtwoord senha parola".split()
_OTHER_PASSWORDS = "contraseña hasło lösenord şifre пароль 密码 密碼 口令 パスワード 비밀번호 पासवर्ड".split()
_OTHER_KEYS = (
    "schlüssel clé токен ключ секрет 密钥 秘钥 密鑰 金鑰 令牌 トークン シークレット キー 토큰".split()
)
# Every label has one of these, and a pattern is tried only where one stands.
_ASCII_STEMS = ["pass", "pwd", "secret", "token", "key", "auth", "credential", *_ASCII_PASSWORDS]
_OTHER_STEMS = {stem: max(stem) for stem in _OTHER_PASSWORDS + _OTHER_KEYS}
_ASCII = bytes(range(128))
_LABEL = rf"""
    (?: (?P<password> pass(?:words?|wd|wort|phrase|code) | (?<=_)pass | (?<=de\ )passe | pwd
                    | {"|".join(_ASCII_PASSWORDS + _OTHER_PASSWORDS)} )
      | (?P<vague> auth | credentials? )
      | (?P<key> key(?:_base)? ) | secret | token | {"|".join(_OTHER_KEYS)} )
    (?: _(?:prod|production|staging|dev|\d) | \ ?\([\w\ -]{{1,20}}\) | \ (?:for|für|от|для)\ [\w.-]{{1,30}} )?
    [*_"'`]{{0,3}}"""
# Of other scripts only alphabets, since Chinese or Japanese prose follows a value with no space.
_LETTERS = r"\xa1-\xaa\xbf-\u052f\u1e00-\u1fff€"
_VALUE = rf"""(?:\*\*|\*(?=\w+\*))? (?P<quote>["'`])? (?P<value>[!#-&(-_a-~{_LETTERS}]{{6,400}})"""
# A value on a later line has that line to itself, and is not the next setting.
_BELOW = r"""(?<!=) (?:[|>]-?)? \r?\n \s{0,40} (?:```\w*\s{1,40}|-\ )?
    (?![\w.-]+=[^=\s]) (?=\S{1,400}(?<!:)\ *\r?(?:\n|$))"""
_ASSIGNMENT = rf"""{_LABEL}
    (?: [\ \t]{{0,30}} (?::=|=>|[:=：是为]) (?:\*\*|__|[*_](?=\ ))? | \ is(?=\ ["'`]) | (?P<space>\ )(?![a-z]+\W) )
    [\ \t]{{0,30}} (?:{_BELOW})? {_VALUE}"""
_LABEL_CELL = rf"{_LABEL} \s*$"
_VALUE_CELL = rf"""\s* {_VALUE} ["'`*]{{0,3}} (?:\s*$|\ \()"""
# `key` alone says little: there are cache keys, sort keys and public keys.
_SECRET_KEY = re.compile(
    r"(?i:api|private|access|secret|signing|encryption|master|account|auth|license|admin|hmac)[ _-]?$"
    r"|(?<!PUBLIC)(?<!CACHE)(?<!PUBLISHABLE)(?<=[A-Z])_$"
)
_FLAG = re.compile(r"--[\w-]*$")
_TABLE = re.compile(r"\n[^\n|]*+\|.*+(?:\n[^\n|]*+\|.*+)*")
_ROW = re.compile(r"[^\s>].*")
_TABLE_RULE = re.compile(r"[ \t>|:]*-[ \t|:-]*")
_CELL = re.compile(r"(?:[^|\\]|\\.?)+")

# Kind, how the place starts in lower case, and a pattern.
_CREDENTIAL = r"(?P<value>[\w.~+/=-]{20,})"
_HEADER = r"""authorization["'`*]*:["'`*\ ]*(?:[a-z-]{3,12}\ )?"""
_PLACES = (
    ("bearer token", "bearer ", rf"bearer\ {_CREDENTIAL}"),
    ("bearer token", ": basic ", rf"(?-i::\ Basic)\ {_CREDENTIAL}"),
    ("bearer token", "authorization", rf"{_HEADER}{_CREDENTIAL}"),
    ("password in a URL", "://", r"://(?P<user>[^\s/:@]{0,100}):(?P<value>[^\s/]{1,200})@(?=[\w\[])"),
    (
        LABELLED,
        "curl",
        r"""curl\b (?:(?!curl\b)[^\n]|(?<=\\)\n){0,1000}? \s(?:-[a-z]{0,4}u\ ?|--(?:proxy-)?user[\ =])
        ["']? (?P<user>[^\s:"'`]{0,100}) : (?P<value>[^\s"'`]{4,200})""",
    ),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


def by_place(text: str) -> Iterator[Found]:
    # `İ` is the one letter whose lower case is longer, which would shift every position.
    lowered = text.replace("İ", "i").lower()
    for kind, literal, pattern in _PLACES:
        for position in _positions(literal, lowered):
            match = _compiled(pattern).match(text, position)
            if match and _is_credential(match):
                yield Found(kind, *match.span("value"))
    stems = _stems_in(lowered)
    if stems:
        yield from _after_labels(text, lowered, stems)
        if "|" in text:
            for table in _TABLE.finditer(f"\n{lowered}"):
                present = [stem for stem in stems if stem in table[0]]
                if present:
                    yield from _in_table(text, table.start(), table.end() - 1, present)


def _positions(literal: str, lowered: str) -> Iterator[int]:
    position = -1
    while (position := lowered.find(literal, position + 1)) >= 0:
        yield position


def _after_labels(text: str, lowered: str, stems: list[str]) -> Iterator[Found]:
    assignment = _compiled(_ASSIGNMENT).match
    for stem in stems:
        end = 0
        for position in _positions(stem, lowered):
            match = assignment(text, position) if position >= end else None
            if match and (not match["space"] or _FLAG.search(_before(match))):
                for found in _value(match, _test_for(match)):
                    yield found
                    end = found.end


def _stems_in(lowered: str) -> list[str]:
    stems = [stem for stem in _ASCII_STEMS if stem in lowered]
    if not lowered.isascii():
        # Mostly a few dashes and arrows, which are quicker to search than the whole text.
        rest = lowered.encode(errors="ignore").translate(None, _ASCII).decode()
        stems += [stem for stem, letter in _OTHER_STEMS.items() if letter in rest and stem in lowered]
    return stems


def _is_credential(match: re.Match[str]) -> bool:
    value = match["value"]
    if is_placeholder(value):
        return False
    if "user" in match.re.groupindex:
        return bool(value != match["user"])
    return re.search(r"\d", value) is not None or is_key(value)


def _before(label: re.Match[str]) -> str:
    return label.string[max(0, label.start() - 24) : label.start()]


def _test_for(label: re.Match[str]) -> _Test | None:
    """Return what a value must look like to be a secret under this label."""
    name = label["password"]
    if name:
        # `PWD` is also the working folder.
        return lambda value: is_password(value) and not (name.lower() == "pwd" and "/" in value)
    if label["key"] and not _SECRET_KEY.search(_before(label)):
        return None
    return is_login if label["vague"] else is_key


def _value(match: re.Match[str] | None, test: _Test | None) -> Iterator[Found]:
    if match is None or test is None:
        return
    # In a connection string, the next setting follows a semicolon.
    value = re.split(r";(?=[A-Za-z]{4,}=)", match["value"])[0].rstrip(",;").removesuffix("**")
    bare = value.rstrip(".),;")
    if (match["quote"] or not is_code(value)) and test(bare):
        start = match.start("value")
        end = match.start("value") + len(value)
        if end == match.end("value") and (rest := _compiled(r"[a-z0-9+/=_.-]+").match(match.string, end)):
            end = rest.end()
        yield Found(LABELLED, start, end)


def _in_table(text: str, start: int, end: int, stems: list[str]) -> Iterator[Found]:
    """Yield the secrets in a table. A label names the cells to its right, or in a table's head those below it."""
    columns: dict[int, _Test] = {}
    labels: dict[int, _Test] = {}
    for line in _ROW.finditer(text, start, end):
        if _TABLE_RULE.fullmatch(line[0]):
            columns = labels
            continue
        labels = {}
        row = None
        if not columns and not any(map(line[0].lower().__contains__, stems)):
            continue
        for number, cell in enumerate(_CELL.finditer(text, *line.span())):
            test = columns.get(number) or row
            if test:
                yield from _value(_compiled(_VALUE_CELL).match(text, *cell.span()), test)
            name = cell[0].strip()
            if len(name) <= 50 and any(map(name.lower().__contains__, stems)):
                label = _compiled(_LABEL_CELL).search(name)
                if label and (test := _test_for(label)):
                    labels[number] = row = test
