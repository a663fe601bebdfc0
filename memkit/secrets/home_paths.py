"""Paths in people's home folders."""

import re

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


def find_home_paths(text: str) -> list[Found]:
    """List the home folders of people. Those of containers, CI runners and examples are passed over."""
    if not _may_name_home(text):
        return []
    return [
        Found("home folder", *match.span())
        for match in _HOME.finditer(text)
        if (match["a"] or match["b"] or match["c"]).lower() not in _NOBODY
        and not _ELIDED.match(text, match.end())
    ]


def mask_home_paths(text: str) -> str:
    if not _may_name_home(text):
        return text
    return _HOME.sub("~", text)
