"""Credentials and home folders in text. Tuned to stay silent on prose about them."""

import re
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import NamedTuple

MASK = "[REDACTED]"
_START = r"(?<![A-Za-z0-9])"
# A pattern runs only if one of its literals is in the text: that test is many times faster.
_TOKENS = (
    (
        "private key",
        ("PRIVATE KEY",),
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----)){16,12000}?-----END [A-Z ]+-----"
        r"|-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:[\s>]|\\n)+[A-Za-z0-9+/=]{16,})+",
    ),
    ("GitHub token", ("_",), r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"),
    ("GitLab token", ("glpat-",), r"glpat-[\w-]{20,}"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{20,}"),
    ("Slack webhook", ("hooks.slack.com",), r"(?<=hooks\.slack\.com/services/)T\w+/B\w+/\w{20,}"),
    ("npm token", ("npm_",), r"npm_[A-Za-z0-9]{20,}"),
    ("PyPI token", ("pypi-Ag",), r"pypi-Ag[\w-]{40,}"),
    ("Hugging Face token", ("hf_",), _START + r"hf_[A-Za-z0-9]{30,}"),
    ("AWS key", ("AKIA", "ASIA"), _START + r"A[KS]IA[0-9A-Z]{16}(?![A-Za-z0-9])"),
    ("Google key", ("AIza",), r"AIza[\w-]{35}"),
    ("Stripe key", ("k_live_", "whsec_"), r"(?:[sr]k_live|whsec)_[A-Za-z0-9]{16,}"),
    (
        "API key",
        ("sk-",),
        _START + r"sk-(?!(?:[a-z]+-){2,}[a-z]+\b(?!-))(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,}",
    ),
    ("JSON web token", ("eyJ",), _START + r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
    (
        "bearer token",
        ("earer ", "Basic "),
        r"(?:[Bb]earer|: Basic) (?P<value>(?=[\w.~+/-]{0,60}\d)[\w.~+/=-]{20,})",
    ),
    ("password in a URL", ("://",), r"://(?P<user>[^\s/:@]{0,100}):(?P<value>[^\s/]{1,200})@(?=[\w\[])"),
)
_SECRET_WORDS = ("pass", "secret", "token", "key", "pwd")
_NAME = (
    r"password|passwd|(?<=_)pass|pwd|secret|token|(?:api|private|access|secret|signing)[ _-]?key(?:_base)?"
)
# `name: value`, `name = value`, `--name value`, or neighbouring cells of a table.
_ASSIGNMENT = re.compile(
    rf"""(?:(?P<flag>--)|(?P<cell>\| ))?(?P<name>{_NAME})(?:\*\*|["'`])?"""
    r"(?:[ \t]{0,30}[:=：](?:\*\*)?|(?(flag) |(?(cell) {0,30}\||(?!))))"
    r"""[ \t]{0,30}(?P<quote>["'`])?(?P<value>[!#-&(-_a-~]{6,400})""",
    re.IGNORECASE,
)
_MAY_ASSIGN = re.compile(r"""[\w*"'`]{0,12}[ \t]{0,30}[:=：|]""")
_PLACEHOLDER = re.compile(
    r"^[$<{\[%(*.~/…]|<\w+>|\$[({]|\{\w*\}|\.\.\.|\*\*\*|xxx|example|change[-_]?me|placeholder|redacted|dummy|^your|^os\.|^process\."
    r"|^(?:my|the|test|fake)?[-_]?(?:pass(?:word|wd)?|pwd?|secret|token|key)$",
    re.IGNORECASE,
)
_HOME = re.compile(
    r"(?:(?<![\w.~}/-])|(?<=file://)|(?<=://file)|(?<=\s-[IL]))(?<!GET )(?<!POST )(?<!PUT )"
    r"(?:/mnt/[a-z]|/[a-z](?=/Users)|/var|/Volumes/[\w-]+)?/(?:home|Users)/(?P<a>(?!\d+\b)\w[\w.@-]*(?<!\.))"
    r"|(?:(?<!\w)[A-Za-z]:[\\/]+[Uu]sers|\\\\wsl[\w.$]*\\[\w.-]+\\home)[\\/]+(?P<b>\w[\w.@-]*(?: \w+(?=[\\/]))?)"
    r"|(?<=/)-(?:home|Users)-(?P<c>[A-Za-z0-9]+)[\w-]*"
)
_ELIDED = re.compile(r"[\w/\\-]{0,200}[/\\](?:\.\.\.|…)(?![\w/])")
_NOBODY = frozenset(
    "user username you me name runner node app ubuntu vscode linuxbrew shared public jovyan".split()
)
# An ssh user name is no credential, and the URL needs it.
_USERINFO = re.compile(r"(?<=://)(?:(?<!ssh://)[^/\s]*|[^/\s:]*:[^/\s]*)@")


class Found(NamedTuple):
    kind: str
    start: int
    end: int


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def find_secrets(text: str) -> list[Found]:
    """In order of position; where two overlap, they count as one."""
    merged: list[Found] = []
    for found in sorted(_candidates(text), key=attrgetter("start")):
        if merged and found.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(found.end, merged[-1].end))
        else:
            merged.append(found)
    return merged


def _candidates(text: str) -> Iterator[Found]:
    for kind, literals, pattern in _TOKENS:
        for literal in literals:
            if literal in text:
                for match in _compiled(pattern).finditer(text):
                    parts = match.groupdict()
                    if "value" not in parts:
                        yield Found(kind, *match.span())
                    elif not _PLACEHOLDER.search(parts["value"]) and parts["value"] != parts.get("user"):
                        yield Found(kind, *match.span("value"))
                break
    if ":" in text or "=" in text or "--" in text or "|" in text or "：" in text:
        yield from _assignments(text)


def _assignments(text: str) -> Iterator[Found]:
    lowered = text.lower()
    if len(lowered) != len(text):
        lowered = re.sub("[A-Z]+", lambda run: run[0].lower(), text)
    for word in _SECRET_WORDS:
        position = lowered.find(word)
        while position >= 0:
            if (
                _MAY_ASSIGN.match(lowered, position + len(word))
                or "--" in lowered[max(0, position - 10) : position]
            ):
                match = _ASSIGNMENT.search(text, max(0, position - 10), position + 480)
                if match and match.start() <= position and _looks_secret(match):
                    yield Found(
                        "password or key",
                        match.start("value"),
                        match.start("value") + len(match["value"].rstrip(",;")),
                    )
            position = lowered.find(word, position + 1)


def _looks_secret(match: re.Match[str]) -> bool:
    name, value = match["name"], match["value"].rstrip(".),;")
    is_code = not match["quote"] and re.search(r"[(<{\[]|^[\w.-]*,\w+=", value)
    if is_code or _PLACEHOLDER.search(value) or "://" in value or (name.lower() == "pwd" and "/" in value):
        return False
    if re.fullmatch(r"[A-Z0-9]+(_[A-Z0-9]+)+|[A-Za-z_]\w*(\.[A-Za-z_]+)+|[\d.:T-]+Z?|\d+-\w+", value):
        return False
    mixed = re.search(r"\d", value) is not None and re.search("[A-Za-z]", value) is not None
    if name.lower().startswith("p") and "key" not in name.lower():
        return mixed and not re.match(r"(?i)(argon|sha-?\d|pbkdf|md5|base64|utf)", value)
    return mixed and max(map(len, re.split(r"[-_./]", value))) >= 12


def mask_secrets(text: str) -> str:
    for found in reversed(find_secrets(text)):
        text = text[: found.start] + MASK + text[found.end :]
    return text


def _may_name_home(text: str) -> bool:
    return "home" in text or "Users" in text or "users" in text


def find_home_paths(text: str) -> list[Found]:
    """Home folders of people; those of containers, CI runners and examples are passed over."""
    if not _may_name_home(text):
        return []
    return [
        Found("home folder", *match.span())
        for match in _HOME.finditer(text)
        if (match["a"] or match["b"] or match["c"]).lower() not in _NOBODY
        and not _ELIDED.match(text, match.end())
    ]


def mask_home_paths(text: str) -> str:
    return _HOME.sub("~", text) if _may_name_home(text) else text


def without_credentials(text: str) -> str:
    """Text with `user:password@` taken out of each URL."""
    return mask_secrets(_USERINFO.sub("", text))
