"""Paths in people's home folders."""

import re
from collections.abc import Iterator

from memkit.secrets.values import Found

_HOME = re.compile(
    r"(?:(?<![\w.~}/-])|(?<=file://)|(?<=://file)|(?<=\s-[IL]))(?<!GET )(?<!POST )(?<!PUT )"
    r"(?:/mnt/[a-z]|/[a-z](?=/Users)|/var|/Volumes/[\w-]+)?/(?:home|Users)/(?P<a>(?!\d+\b)\w[\w.@-]*(?<!\.))"
    r"|(?:(?<!\w)[A-Za-z]:[\\/]+[Uu]sers|\\\\wsl[\w.$]*\\[\w.-]+\\home)[\\/]+(?P<b>\w[\w.@-]*(?: \w+(?=[\\/]))?)"
    r"|(?<=/)-(?:home|Users)-(?P<c>[A-Za-z0-9]+)[\w-]*"
)
_SIGNS = ("/home/", "\\home", "-home-", "Users", "/users", "\\users")
_ELIDED = re.compile(r"[\w/\\-]{0,200}[/\\](?:\.\.\.|…)(?![\w/])")
_NOBODY = frozenset(
    "user username you me name runner node app ubuntu vscode linuxbrew shared public jovyan".split()
)


def _may_name_home(text: str) -> bool:
    return ("home" in text or "sers" in text) and any(sign in text for sign in _SIGNS)


def _matches(text: str) -> Iterator[re.Match[str]]:
    """Yield every home folder. The pattern is slow, so it is tried only on lines that may have one."""
    if not _may_name_home(text):
        return
    start = 0
    for line in text.split("\n"):
        if _may_name_home(line):
            yield from _HOME.finditer(text, start, start + len(line))
        start += len(line) + 1


def find_home_paths(text: str) -> list[Found]:
    """List the home folders of people. Those of containers, CI runners and examples are passed over."""
    return [
        Found("home folder", *match.span())
        for match in _matches(text)
        if (match["a"] or match["b"] or match["c"]).lower() not in _NOBODY
        and not _ELIDED.match(text, match.end())
    ]


def mask_home_paths(text: str) -> str:
    parts = []
    position = 0
    for match in _matches(text):
        parts += [text[position : match.start()], "~"]
        position = match.end()
    return "".join(parts) + text[position:]
