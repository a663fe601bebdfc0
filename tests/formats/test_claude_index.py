"""How much of an index Claude Code 2.1.358 sends, and the topic files that it asks for."""

from pathlib import Path

import pytest
from support import write

import memkit

LONG = f"- {'x' * 137}\r\n" * 199


def context(index, folder="memory"):
    path = Path("shop/.claude", folder, "MEMORY.md")
    path.parent.mkdir(parents=True)
    path.write_bytes(index.encode())
    return memkit.load("shop").context("shop.claude" if folder == "memory" else "shop.claude.qa")


@pytest.mark.parametrize(
    ("index", "entries"),
    [
        pytest.param(("<!-- c -->\n\n\n" + "- x\n" * 20 + "\n") * 11, 191, id="comment takes blank lines"),
        pytest.param(("- x\n" * 20 + "  <!-- c -->\n") * 11, 191, id="comment in an item counts"),
        pytest.param(("<!-- c\nc --> text\n\n" + "- x\n" * 20 + "\n") * 11, 174, id="text after a comment"),
        pytest.param(LONG, 177, id="carriage returns count"),
        pytest.param("---\r\na: b\r\n---\r\n" + LONG, 177, id="also after frontmatter"),
        pytest.param("a <!-- c -->\r\n" + LONG, 177, id="and with an inline comment"),
        pytest.param("<!-- c -->\r\n" + LONG, 178, id="but not beside a comment"),
    ],
)
def test_the_cut(index, entries):
    assert context(index).text.count("- x") == entries


def test_a_subagents_index_is_sent_as_it_is():
    head = "---\na: b\n---\n<!-- c -->\n"
    assert context(head + "- x\n" * 205, "agent-memory/qa").text == (head + "- x\n" * 196).rstrip()


def test_a_new_topic_has_a_slug_for_its_name_and_keeps_its_title():
    write("shop/.claude/memory", {"MEMORY.md": "# Index\n"})
    index, topic = (Path("shop/.claude/memory", name) for name in ("MEMORY.md", "use-pnpm-not-npm.md"))
    memkit.load("shop").plan().add(
        "shop.claude", "It is faster.", title="Use pnpm, not npm", kind="feedback"
    ).apply()
    assert topic.read_text() == (
        "---\nname: use-pnpm-not-npm\ntitle: Use pnpm, not npm\nmetadata:\n  type: feedback\n---\n\nIt is faster.\n"
    )
    assert "- [Use pnpm, not npm](use-pnpm-not-npm.md)" in index.read_text()


def test_a_new_title_leaves_the_name_that_wikilinks_cite():
    write("shop/.claude/memory", {"MEMORY.md": "- [A](a.md)\n", "a.md": "---\nname: use-pnpm\n---\nText\n"})
    memkit.load("shop").plan().edit("shop.claude/a", title="Use pnpm").apply()
    assert "name: use-pnpm\ntitle: Use pnpm\n" in Path("shop/.claude/memory/a.md").read_text()
