"""Fails a test in which work that the cache keeps looks at the disk or the environment without noting it."""

import builtins
import io
import os
import sys
from functools import partial

import pytest

_LOOKS = [
    *((os, name) for name in ("stat", "lstat", "listdir", "scandir", "readlink", "open", "access")),
    *((type(os.environ), name) for name in ("__getitem__", "__iter__")),
    (builtins, "open"),
    (io, "open"),
]
# Git's answers are covered by the state of the code, and the cache and imports change no result.
_MAY_LOOK = (
    "memkit/git/command.py",
    "memkit/git/repository.py",
    "memkit/git/history.py",
    "<frozen importlib",
)
_NOTED_IN = ("Observer.answer", "Cache.get", "cache_key")


def watching(recall):
    """Wrap a method whose last argument is the work."""
    return lambda *arguments, **options: recall(*arguments[:-1], partial(_watched, arguments[-1]), **options)


def _watched(work):
    with pytest.MonkeyPatch.context() as patch:
        for owner, name in _LOOKS:
            patch.setattr(owner, name, _refusing(getattr(owner, name)))
        return work()


def _refusing(look):
    def checked(*arguments, **options):
        frame = sys._getframe()
        while frame:
            code = frame.f_code
            if code.co_qualname in _NOTED_IN or any(name in code.co_filename for name in _MAY_LOOK):
                break
            if code is _watched.__code__:
                pytest.fail(f"{look.__name__}{arguments} is not asked through `Surroundings`")
            frame = frame.f_back
        return look(*arguments, **options)

    return checked
