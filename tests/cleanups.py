"""A store to clean up, and what every cleanup promises."""

import re

from support import tree, write

import memkit

NOW, STORE = "2026-12-25", "shop/.claude/memory"


def bullets(subject, number):
    return "".join(f"- The {subject} has setting number {n} of its own\n" for n in range(number))


def store(files):
    write(STORE, files)
    return memkit.load("shop")


def texts():
    return {path: data.decode() for path, data in tree(STORE).items()}


def words(files):
    return set(re.findall(r"\w+", " ".join(files.values())))


def cleaned(files=None, dropped=""):
    """Apply the suggestions, hold them to what every cleanup promises, and return the files."""
    plan = store(files or {}).suggest(NOW)
    before = texts()
    plan.apply()
    after = texts()
    memory = memkit.load("shop")
    assert words(before) - words(after) <= words({"": dropped})
    assert memory.check(NOW, select=["over-budget", "orphan", "broken-link"]).message.tolist() == []
    assert not memory.suggest(NOW).steps.to_dict("records")
    for path, text in after.items():
        if path.startswith("MEMORY") and not path.endswith("logs.md"):
            assert not re.search(r"(?m)^(##+) .*\n+(?:\Z|(?!\1#)#+ )", text), f"{path} has an empty heading"
    memkit.undo()
    assert texts() == before
    return after
