"""Whether a range, as npm, Python, Go or Cargo writes one, admits a version that a sentence names.

A sentence gives only as many parts as it cares for, so `5` stands for every `5.x`. No package manager's own parser
reads versions that way, and each knows only its own ranges.
"""

import re

Version = tuple[int, ...]
_BOUND = re.compile(r"(\^|~=|~|[<>!=]=?|) *v?(\d+(?:\.\d+)*)")


def parsed(version: str) -> Version:
    return tuple(map(int, version.split(".")))


def admits(versions: str, named: Version) -> bool:
    """Tell whether any version that starts with `named` is in the range."""
    alternatives = re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", versions).split("||")
    return any(
        all(_is_within(named, sign, parsed(bound)) for sign, bound in _bounds(alternative))
        for alternative in alternatives
    )


def names(versions: str, named: Version) -> bool:
    """Tell whether a range is written with this version as its lower end."""
    return any(
        sign[:1] not in ("<", "!") and _starts_alike(named, parsed(b)) for sign, b in _bounds(versions)
    )


def settled(versions: str, parts: int) -> str:
    """Return so many first parts of a range's versions, if they are the same for all of them."""
    bounds = _bounds(versions)
    if len(bounds) != 1 or bounds[0][0][:1] in ("<", ">", "!"):
        return ""
    ((sign, written),) = bounds
    bound = parsed(written)
    return ".".join(map(str, bound[:parts])) if parts <= min(_fixed_parts(sign, bound), len(bound)) else ""


def _fixed_parts(sign: str, bound: Version) -> int:
    """Count the first parts that every version of a range with this one bound has."""
    if sign == "^":
        return next((n + 1 for n, part in enumerate(bound) if part), len(bound))
    return {"~": 2, "~=": len(bound) - 1}.get(sign, len(bound))


def _bounds(versions: str) -> list[tuple[str, str]]:
    # What follows a hyphen or a letter marks a pre-release, and is no bound.
    return _BOUND.findall(re.sub(r"(?<=\d)(?:[-+a-z]|\.[a-z])[\w.+-]*", "", versions))


def _starts_alike(first: Version, second: Version) -> bool:
    return all(a == b for a, b in zip(first, second, strict=False))


def _is_within(named: Version, sign: str, bound: Version) -> bool:
    is_alike = _starts_alike(named, bound)
    if sign == "!=":
        return named != bound
    if sign == "<":
        return named < bound and any(bound[len(named) :]) if is_alike else named < bound
    if sign == "<=":
        return is_alike or named < bound
    is_not_below = is_alike or named > bound
    if sign in (">", ">="):
        return is_not_below
    return is_not_below and _starts_alike(named, bound[: _fixed_parts(sign, bound)])
