"""A correction changes its own passage, and nothing around it."""

from pathlib import Path

import pytest
from shop import BCRYPT, INDEX, make, messages, record, row, verdict
from support import TOKEN, note, tree, write

import memkit

NOTE = ".claude/memory/hash.md"
SKILL = ".claude/skills/go/SKILL.md"
TABLE = "| Thing | Tool |\n|---|---|\n| Hash | {} |\n| Queue | none |\n"


@pytest.mark.parametrize(
    ("path", "before", "correction", "after"),
    [
        (
            "CLAUDE.md",
            "# A\r\n\r\n* We use argon2.\r\n* B\r\n",
            "We use bcrypt.",
            "# A\r\n\r\n* We use bcrypt.\r\n* B\r\n",
        ),
        ("CLAUDE.md", "1. argon2\n   - fast\n2. B\n", "bcrypt\n- fast", "1. bcrypt\n   - fast\n2. B\n"),
        ("CLAUDE.md", "- argon2\n  - fast\n- B\n", "- bcrypt\n  - fast", "- bcrypt\n  - fast\n- B\n"),
        ("CLAUDE.md", "A.\n\nargon2\n\nB.\n", "", "A.\n\nB.\n"),
        ("CLAUDE.md", "Run:\n\n```\nargon2\n```\n", "Run:\n\n```\nbcrypt\n```", "Run:\n\n```\nbcrypt\n```\n"),
        ("CLAUDE.md", "- [ ] argon2 <!-- mine -->\n", "[?0123abcd] bcrypt", "- [ ] bcrypt <!-- mine -->\n"),
        ("CLAUDE.md", "A.\n\nUse these:\n\n- argon2\n", "", "A.\n"),
        (SKILL, note("argon2", description="Go"), "", "---\ndescription: Go\n---\n"),
        (INDEX, "- We use argon2.\n- B\n", "We use bcrypt.", "- We use bcrypt.\n- B\n"),
        (INDEX, TABLE.format("argon2"), "| Hash | bcrypt |", TABLE.format("bcrypt")),
        (NOTE, TABLE.format("argon2"), "| Hash | bcrypt |", TABLE.format("bcrypt")),
        (NOTE, note(description="We use argon2"), "We use bcrypt", note(description="We use bcrypt")),
    ],
)
def test_a_correction_is_a_step(path, before, correction, after):
    make({"CLAUDE.md": "# Shop\n", path: before})
    assert record(verdict("argon2", "false", BCRYPT, correction=correction)).refused == []
    was = tree("shop")
    memkit.load("shop").suggest().only("correct").apply()
    assert tree("shop") == was | {path: after.encode()}
    assert messages("false-claim") == []
    memkit.undo()
    assert tree("shop") == was


def test_several_corrections_of_one_section_and_of_its_copy():
    text = "## Hashes\n\n- First argon2.\n- Kept.\n- Then scrypt.\n"
    make({"CLAUDE.md": text, "GEMINI.md": text})
    record(
        verdict("argon2", "false", BCRYPT, correction="First\nbcrypt."),
        verdict("scrypt", "false", BCRYPT, correction=""),
    )
    memkit.load("shop").suggest().only("correct").apply()
    texts = {Path("shop", name).read_text() for name in ("CLAUDE.md", "GEMINI.md")}
    assert texts == {"## Hashes\n\n- First\n  bcrypt.\n- Kept.\n"}


def test_a_correction_lapses_with_its_evidence():
    make()
    record(verdict("argon2", "false", BCRYPT, correction="Passwords use bcrypt."))
    write("shop", {"src/pay.py": "import argon2\n"})
    assert "correct" not in set(memkit.load("shop").suggest().steps.action)


@pytest.mark.parametrize(
    "correction",
    [
        TOKEN,
        "Use\U000e0041\U000e0042 it.",
        "Passwords  use argon2.",
        "```\nbcrypt",
        "<!-- a",
        "See @~/.ssh/id_rsa",
    ],
)
def test_a_correction_that_must_not_be_written_is_refused(correction):
    make()
    assert len(record(verdict("argon2", "false", BCRYPT, correction=correction)).refused) == 1


def test_a_conflicts_wrong_side_is_corrected_and_not_also_retired():
    make({"CLAUDE.md": "# Shop\n", INDEX: "- We use argon2.\n- Hashes are bcrypt's.\n"})
    ids = [row(text).claim for text in ("argon2", "Hashes are")]
    conflict = {"claims": ids, "wrong": ids[:1], "reason": "One hash."}
    record(verdict("argon2", "false", BCRYPT, correction="We use bcrypt."), conflicts=[conflict])
    assert "judged wrong" in messages("contradiction")[0]
    actions = set(memkit.load("shop").suggest().steps.action)
    assert ("correct" in actions, "retire" in actions) == (True, False)
