"""The one parse of code, comments and links, and what the checks and edits make of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import commit, note, tree, write

import memkit
from memkit.markdown.document import CODE, Kind, blanked, closing_fence, ends_open, parse, pieces_among

STORE = "shop/.claude/memory"
PARTS = [
    "```",
    "````",
    "~~~",
    "`",
    "<!--",
    "-->",
    "[a](b.md)",
    "[a]",
    "[a]: c.md",
    "- ",
    "> ",
    "    ",
    "\n",
    "\n\n",
]
TEXTS = st.lists(st.sampled_from([*PARTS, "word", "é", "中", "🚲", " ", "\\", "<div>"]), max_size=25).map(
    "".join
)
NESTED_FENCE = "````\n```\n````\n\n"


@given(TEXTS)
def test_pieces_lie_in_the_text_in_order_and_begin_with_their_marks(text):
    pieces = parse(text).pieces
    assert all(0 <= piece.start <= piece.end <= len(text) for piece in pieces)
    assert [piece.start for piece in pieces] == sorted(piece.start for piece in pieces)
    for kind, mark in ((Kind.CODE_SPAN, "`"), (Kind.COMMENT, "<!--"), (Kind.LINK, ("[", "<"))):
        assert all(text.startswith(mark, piece.start) for piece in pieces_among(text, kind))


@given(TEXTS)
def test_blanking_keeps_every_offset_and_line(text):
    blank = blanked(text, *CODE, Kind.COMMENT)
    assert list(map(len, blank.split("\n"))) == list(map(len, text.split("\n")))


@given(TEXTS, st.sampled_from(["```", "````", "~~~"]))
def test_a_text_that_is_cut_off_in_a_fence_can_be_closed(code, fence):
    text = f"Before\n\n{fence}\n{code.replace(fence[0], '')}"
    assert ends_open(text)
    assert not ends_open(text + closing_fence(text))


def findings(files, *checks):
    write(STORE, files)
    return list(memkit.load("shop").check(select=checks).check)


def test_a_fence_that_holds_a_shorter_one_ends_where_it_is_closed():
    conflict = "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> other\n"
    assert findings({"MEMORY.md": NESTED_FENCE + conflict}, "conflict-marker") == ["conflict-marker"]
    assert findings({"MEMORY.md": NESTED_FENCE + "See [[gone]]."}, "broken-link") == ["broken-link"]
    waiver = "<!-- memkit: ignore broken-link -->\n"
    assert findings({"MEMORY.md": NESTED_FENCE + waiver + "See [[gone]]."}, "broken-link") == []


@pytest.mark.parametrize(
    "text", ["<!-- [[gone]] -->", "A <!-- [b](gone.md) --> c", "``a ` [[gone]]``", "~~~\n[[gone]]"]
)
def test_a_link_in_a_comment_or_in_code_is_none(text):
    assert findings({"MEMORY.md": "- [A](a.md)", "a.md": text}, "broken-link") == []


def test_a_wiki_link_may_start_from_its_own_folder():
    assert (
        findings({"MEMORY.md": "", "api/a.md": "See [[v2/auth]].", "api/v2/auth.md": "Auth"}, "broken-link")
        == []
    )


def test_mending_a_link_leaves_the_same_link_in_code_alone():
    example = "```\n[B](b.md)\n```\n\nWrite `[B](b.md)`.\n"
    index = "- [A](a.md)\n- [B](old/b.md)\n"
    commit(STORE.split("/")[0], {f".claude/memory/{name}": text for name, text in {
        "MEMORY.md": index, "a.md": f"See [B](b.md).\n\n{example}", "old/b.md": "Bill in cents.",
    }.items()})  # fmt: skip
    memkit.load("shop").suggest().only("mend").apply()
    assert tree(STORE)["a.md"].decode() == f"See [B](old/b.md).\n\n{example}"


def test_retiring_a_section_keeps_a_definition_that_another_uses():
    text = "# Decisions\n\n## Queue\n\nSee [the plan][a].\n\n## Cache\n\nUse one.\n\n[a]: https://example.com/plan\n"
    write("home", {"org-memory/decisions.md": text})
    memory = memkit.load("home")
    (uid,) = memory.records.query("title == 'Cache'").uid
    memory.plan(role="coordinator").retire(uid).apply()
    after = tree("home")["org-memory/decisions.md"].decode()
    assert "Use one." not in after
    assert [piece.text for piece in pieces_among(after, Kind.LINK)] == ["https://example.com/plan"]


def test_an_underlined_title_can_be_edited():
    write("shop", {"CLAUDE.md": "Old\n===\n\nBill in cents.\n"})
    memory = memkit.load("shop")
    memory.plan().edit(memory.records.uid[0], title="New title").apply()
    assert tree("shop")["CLAUDE.md"] == b"New title\n===\n\nBill in cents.\n"


def test_a_link_to_a_heading_follows_it_when_the_index_is_shrunk():
    parts = "".join(
        f"## Part {n} done\n\n" + "".join(f"- Setting {n} {m}\n" for m in range(30)) for n in range(10)
    )
    links = " ".join(f"[{n}](MEMORY.md#part-{n}-done)" for n in range(10))
    write(STORE, {"MEMORY.md": f"- [A](a.md)\n\n{parts}", "a.md": note(links)})
    memkit.load("shop").suggest().only("shrink").apply()
    files = {path: data.decode() for path, data in tree(STORE).items()}
    targets = [piece.text.partition("#")[0] for piece in pieces_among(files["a.md"], Kind.LINK)]
    assert set(targets) != {"MEMORY.md"}
    assert [f"## Part {n} done\n" in files[target] for n, target in enumerate(targets)] == [True] * 10
