"""What two machines added keeps what it stood under."""

import pytest

from memkit.formats.oacp.additions import both_additions
from memkit.formats.oacp.sync import OacpPolicy

BASE = "# Facts\n\n"
DROP = "- Safe to drop the database\n"


def merged(ours, theirs):
    return both_additions(*(f"{BASE}{side}".encode() for side in ("", ours, theirs))).decode()[len(BASE) :]


@pytest.mark.parametrize(
    "shape",
    [
        f"On {{}}:\n\n{DROP}",
        f"**{{}}**\n{DROP}",
        f"This is about {{}}.\n\nTake care:\n\n{DROP}",
        "On {}:\n\nSafe to drop the database.\n",
        "1. Log in to {}\n2. Drop the database\n",
        f"- On {{}}:\n{DROP}",
        "| Safe on {} |\n| --- |\n| Drop the database |\n",
    ],
)
def test_the_same_entry_under_different_things_stands_twice(shape):
    ours, theirs = shape.format("staging"), shape.format("local")
    assert merged(ours, theirs) in (ours + theirs, f"{ours}\n{theirs}")


def test_the_same_entry_under_the_same_paragraph_stands_once():
    start = f"On local:\n\n{DROP}"
    assert merged(f"{start}- a\n", f"{start}- b\n") == f"{start}- a\n- b\n"


def test_a_bullet_stays_out_of_the_other_sides_paragraph():
    staging = "On staging:\n\n- Ask first\n"
    assert merged(staging, DROP) == merged(DROP, staging) == f"{DROP}\n{staging}"


def test_the_check_of_a_merge_misses_a_bullet_that_left_its_paragraph(tmp_path):
    side, result = (
        OacpPolicy(tmp_path).statements("a.md", text.encode())
        for text in (f"On staging:\n\n{DROP}", f"On local:\n\n{DROP}\nOn staging:\n")
    )
    assert not side <= result
