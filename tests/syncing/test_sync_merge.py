import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit.formats.oacp.additions import both_additions

TABLE = "| Item | Status |\n| --- | --- |\n"
MERGES = {
    "same new day": (
        "# L\n",
        "# L\n\n## 2026-03-04\n\n- a\n",
        "# L\n\n## 2026-03-04\n\n- b\n",
        "# L\n\n## 2026-03-04\n\n- a\n- b\n",
    ),
    "newest day first": (
        "# L\n",
        "# L\n\n## 2026-03-04\n\n- a\n",
        "# L\n\n## 2026-03-05\n\n- b\n",
        "# L\n\n## 2026-03-05\n\n- b\n\n## 2026-03-04\n\n- a\n",
    ),
    "no final newline": ("- x", "- x\n- a", "- x\n- b", "- x\n- a\n- b\n"),
    "crlf": ("x\r\n", "x\r\n\r\na\r\n", "x\r\n\r\nb\r\n", "x\r\n\r\na\r\n\r\nb\r\n"),
    "an entry that both added": ("- x\n", "- x\n- s\n- a\n", "- x\n- b\n- s\n", "- x\n- s\n- a\n- b\n"),
    "a nested line stays with its item": (
        "- x\n",
        "- x\n- a\n",
        "- x\n  - detail\n",
        "- x\n  - detail\n- a\n",
    ),
    "an item stays out of a new subsection": (
        "- x\n",
        "- x\n\n### S\n\n- a\n",
        "- x\n- b\n",
        "- x\n- b\n\n### S\n\n- a\n",
    ),
    "a comment in code is no heading": (
        "x\n",
        "x\n\na\n```\n# c\n```\n",
        "x\n\nb\n```\n# c\n```\n",
        "x\n\na\n```\n# c\n```\n\nb\n```\n# c\n```\n",
    ),
    "only the replaced placeholder goes": (
        "## A\n- None yet.\n## B\n- None yet.\n",
        "## A\n- a\n## B\n- None yet.\n",
        "## A\n- b\n## B\n- None yet.\n",
        "## A\n- a\n- b\n## B\n- None yet.\n",
    ),
    "an entry that only starts like a placeholder": (
        "- x\n",
        "- x\n- from A\n",
        "- x\n- None yet. Ask first.\n- None yet.\n  Ask first.\n",
        "- x\n- from A\n- None yet. Ask first.\n- None yet.\n  Ask first.\n",
    ),
    "a row that only starts like a placeholder": (
        TABLE,
        TABLE + "| None yet. | Ask first |\n",
        TABLE + "| b | Open |\n",
        TABLE + "| None yet. | Ask first |\n| b | Open |\n",
    ),
    "first rows": (
        TABLE + "| _None yet._ | |\n",
        TABLE + "| a | Open |\n",
        TABLE + "| b | Open |\n",
        TABLE + "| a | Open |\n| b | Open |\n",
    ),
    "the same new table": (
        "",
        TABLE + "| a | Open |\n",
        TABLE + "| b | Open |\n",
        TABLE + "| a | Open |\n| b | Open |\n",
    ),
}


@pytest.mark.parametrize("texts", MERGES.values(), ids=MERGES)
def test_additions_are_joined(texts):
    *sides, expected = (text.encode() for text in texts)
    assert both_additions(*sides) == expected


@pytest.mark.parametrize("changed", [b"- x\n- z\n", b"- x\n", b"- y\n- x\n"], ids=["edit", "removal", "move"])
def test_anything_but_adding_stops_the_merge(changed):
    base = b"- x\n- y\n"
    assert both_additions(base, base + b"- a\n", changed) is None
    assert both_additions(base, changed, base + b"- a\n") is None


# Each entry is a day, a place within that day, and a shape.
SHAPES = ("- {}\n", "- {}\n  - same detail\n", "\n{}\n\n")
entries = st.lists(st.tuples(st.integers(1, 4), st.integers(0, 3), st.sampled_from(SHAPES)), max_size=6)


def log(**sides):
    named = sorted(
        (-day, at, f"{side}{n}", shape) for side in sides for n, (day, at, shape) in enumerate(sides[side])
    )
    days = {-day: "" for day, *_ in named}
    for day, _, name, shape in named:
        days[-day] += shape.format(name)
    return ("# Log\n" + "".join(f"\n## 2026-03-0{day}\n\n{text}" for day, text in days.items())).encode()


def placed(text):
    """Each line that is no heading, with the heading above it."""
    heading, found = None, []
    for line in filter(None, text.decode().splitlines()):
        if line.startswith("#"):
            heading = line
        elif line.startswith(" "):
            found[-1] += (line,)
        else:
            found.append((heading, line))
    return found


@given(entries, entries, entries)
def test_every_entry_is_kept_once_whole_in_order_and_under_its_day(base, ours, theirs):
    sides = log(base=base, ours=ours), log(base=base, theirs=theirs)
    merged = both_additions(log(base=base), *sides)
    assert sorted(placed(merged)) == sorted(placed(log(base=base, ours=ours, theirs=theirs)))
    for side in map(placed, sides):
        assert [entry for entry in placed(merged) if entry in side] == side
    headings = [line for line in merged.splitlines() if line.startswith(b"## ")]
    assert headings == sorted(set(headings), reverse=True)
