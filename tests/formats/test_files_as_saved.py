import codecs
import json
import os
from itertools import pairwise

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import entry, event, note, write

import memkit
from memkit.formats import FORMATS
from memkit.markdown.blocks import split_blocks
from memkit.model.store import Store

LEDGER = ".agents/memory/ledger.jsonl"
CLEAN = {
    ".claude/memory/MEMORY.md": "# Index\n\n- [Café](a.md) — it’s here\n- A note\n  that wraps\n",
    ".claude/memory/a.md": note(
        "Café — it’s quick.", name="Café", type="feedback", tags="[x, y]", updated="2026-03-14"
    ),
    ".overdeck/memory/cents.md": note("Café.", type="project", description="Whole cents"),
    "octo/memory/MEMORY.md": "## Always apply\n- Café first.\n",
    "memory-bank/brief.md": "# Brief\n\nCafé.\n",
    LEDGER: entry("a", "Cents") + entry("b", "Later", supersedes="a"),
    ".prd_plugin/state/memory.json": '{\n "records": [\n  {"id": "MEM-001", "claim": "Café."}\n ]\n}\n',
    "projects/shop/memory/known_debt.md": "| Item | Status |\n|---|---|\n| Café | Open |\n",
    **event("20260314-cents", "Café in cents."),
}
FORMS = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
}


def one(tmp_path, text, name="a.md"):
    return memkit.load(write(tmp_path, {f"memory-bank/{name}": text}))


@pytest.mark.parametrize("form", FORMS)
def test_every_format_reads_like_the_clean_file(tmp_path, form):
    clean = memkit.load(write(tmp_path / "clean/shop", CLEAN))
    saved = memkit.load(
        write(tmp_path / "saved/shop", {path: FORMS[form](text) for path, text in CLEAN.items()})
    )
    assert len(clean.records) == 11
    pd.testing.assert_frame_equal(saved.records, clean.records)
    assert saved.problems.empty


@pytest.mark.parametrize(
    "text",
    [
        "\n\n---\ntype: feedback\ntags: [a, b]\n---\nBody",
        "--- \nType: Feedback\nTAGS: a, b\n---  \nBody",
        "---\nmetadata:\n  type: feedback\n  tags:\n    - a\n    - b\n---\nBody",
        "---\n  type: feedback\n  tags: a; b\n...\nBody",
    ],
)
def test_frontmatter_as_people_type_it(tmp_path, text):
    record = one(tmp_path, text).records.iloc[0]
    assert (record.kind, record.tags, record.body) == ("feedback", ["a", "b"], "Body")


def test_loose_yaml_loads_with_a_note(tmp_path):
    memory = one(tmp_path, note(description="Rule: use uv"))
    assert memory.records.summary.tolist() == ["Rule: use uv"]
    assert memory.check()[["check", "severity"]].values.tolist() == [["invalid-record", "note"]]


@pytest.mark.parametrize(("value", "cause"), [("2026-02-30", "not a real date"), ("03/04/2026", "ambiguous")])
def test_a_bad_date_is_missing_and_reported(tmp_path, value, cause):
    memory = one(tmp_path, note(title="no", updated=value))
    assert memory.records.updated.isna().all()
    assert memory.records.title.tolist() == ["no"]
    (problem,) = memory.problems.itertuples()
    assert (problem.line, cause in problem.message) == (3, True)


def test_unclosed_frontmatter_keeps_its_text_and_its_privacy(tmp_path):
    memory = one(tmp_path, "---\ntype: user\n\nLikes tea.\n")
    assert "Likes tea." in memory.records.body[0]
    assert memory.public().records.empty
    assert memory.problems.message.str.contains("closing").any()


@pytest.mark.parametrize(
    "name", ["two words.md", "-rf.md", "ÜBER.MD", "a#b?.md", "中文.md", os.fsdecode(b"caf\xe9.md")]
)
def test_odd_file_names(tmp_path, name):
    assert one(tmp_path, "Text.", name).records.body.tolist() == ["Text."]


@pytest.mark.parametrize(
    ("text", "ids", "problems"),
    [
        (entry("a", "x") + '{"id": "b", "summ', ["a"], [(2, "cut short")]),
        (entry("a", "x").strip() + entry("b", "y"), ["a", "b"], []),
        ('{"id": "a", "summ' + entry("b", "y"), ["b"], [(1, "invalid JSON")]),
        (entry("a", None, tags=None, kind=None, detail=None, supersedes=None), ["a"], []),
        ("\n42\n" + entry("a", "line\u2028break \ud83d"), ["a"], [(2, "not a JSON object")]),
        ('{"a": ' + "[" * 5000 + "\n" + entry("b", "y"), ["b"], [(1, "nested")]),
        (entry("a", "x" * 17_000_000) + entry("b", "y"), ["b"], [(1, "16 MB")]),
    ],
    ids=["torn", "run together", "torn then appended", "nulls", "odd lines", "deep", "huge"],
)
def test_json_lines(tmp_path, text, ids, problems):
    memory = memkit.load(write(tmp_path, {LEDGER: text}))
    assert memory.records.id.tolist() == ids
    assert memory.problems.line.tolist() == [line for line, _ in problems]
    assert all(
        cause in message for (_, cause), message in zip(problems, memory.problems.message, strict=True)
    )


def test_files_past_a_limit_are_refused_and_the_rest_load(tmp_path):
    files = {"big.md": "x" * 17_000_000, "binary.md": bytes(range(256)) * 4 + bytes(99), "good.md": "Fine."}
    memory = memkit.load(write(tmp_path / "notes", files))
    assert memory.records.id.tolist() == ["good"]
    assert memory.problems.path.tolist() == ["big.md", "binary.md"]


def test_nothing_outside_a_store_is_read(tmp_path):
    write(tmp_path, {"outside/b.md": "Outside.", "shop/memory-bank/a.md": "Inside."})
    store = tmp_path / "shop/memory-bank"
    (store / "file.md").symlink_to(tmp_path / "outside/b.md")
    (store / "folder").symlink_to(tmp_path / "outside")
    os.mkfifo(store / "pipe.md")
    memory = memkit.load(tmp_path / "shop")
    assert memory.records.body.tolist() == ["Inside."]
    assert memory.problems.path.tolist() == ["file.md", "folder", "pipe.md"]


_PIECES = [
    "- ",
    "  - ",
    "1. ",
    "| ",
    "|---|",
    "```",
    "> ",
    "    ",
    "\n",
    "\n",
    "\n\n",
    "<b>",
    "---",
    "é",
    "\t",
]


@given(st.lists(st.sampled_from(_PIECES) | st.just(None), max_size=25))
def test_splitting_loses_no_word(pieces):
    text = "".join(piece or f"w{n}w" for n, piece in enumerate(pieces))
    kept = " ".join(f"{block.text} {' '.join(block.cells)}" for block in split_blocks(text))
    lines = text.split("\n")
    # A table's header is no record.
    headers = " ".join(line for line, below in pairwise(lines) if "|" in below and "---" in below)
    assert [n for n, piece in enumerate(pieces) if piece is None and f"w{n}w" not in kept + headers] == []


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["id", "records", "thread", "messages", "tags", "ts", "claim", "type"]), inner
        )
    ),
    max_leaves=8,
)


@given(
    _VALUES,
    st.sampled_from([("prd", "state/requests.json"), ("prd", "state/x.jsonl"), ("ostwin", "ledger.jsonl")]),
)
def test_any_json_gives_records_or_problems(tmp_path, value, place):
    store = Store(place[0], tmp_path, name="s")
    contents = FORMATS[place[0]].reader.read_store(store, {place[1]: json.dumps(value).encode()})
    assert len({record.uid for record in contents.records}) == len(contents.records)
    assert all(
        isinstance(text, str) for r in contents.records for text in (r.title, r.summary, r.body, *r.tags)
    )


@pytest.mark.parametrize("folder", [".claude/memory", "octo/memory"])
@pytest.mark.parametrize("heading", ["## Always\xa0apply", "##\xa0Always\xa0apply\xa0rules\xa0"])
def test_no_break_spaces_in_a_heading_still_open_a_rule_section(folder, heading):
    shop = write("shop", {f"{folder}/MEMORY.md": f"{heading}\n- Use uv.\n"})
    assert list(memkit.load(shop / folder).records.kind) == ["always"]


def test_utf16_without_a_mark_gets_a_message_that_names_the_cause(tmp_path):
    (problem,) = one(tmp_path, "Bill in cents.".encode("utf-16-le")).problems.message
    assert "UTF-16 without a byte-order mark" in problem


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_a_stray_byte_leaves_the_rest_of_a_utf8_file_as_it_is(tmp_path, mark):
    store = write(tmp_path / "shop/.claude/memory", {"MEMORY.md": "- [数据库](数据库.md)\n"})
    text = "---\ntype: feedback\n---\n数据库密码：Xk9mQ2vLp7Rw\n\n半".encode()
    (store / "数据库.md").write_bytes(mark + text[:-1])
    memory = memkit.load(store)

    assert memory.check()[["check", "line"]].values.tolist() == [["secret", 4], ["invalid-record", 6]]
    assert memory.public().record("shop.claude/数据库").body.startswith("数据库密码：[REDACTED]")
    with pytest.raises(memkit.RefusedError, match="bytes are damaged"):
        memory.plan().edit("shop.claude/数据库", tags=["db"])
