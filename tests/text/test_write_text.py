"""Edits leave every other byte as it was."""

import codecs
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import tree, write

import memkit
from memkit.markdown import frontmatter
from memkit.markdown.frontmatter_edit import requoted, with_body, with_fields
from memkit.text import jsontext_edit
from memkit.text.encoding import decode, rewrite

CODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "cp1252"),
]
WESTERN = st.text("ab -#:é’€\t", max_size=8).map(lambda text: f"x{text}")
LINES = st.lists(st.tuples(WESTERN, st.sampled_from(["\n", "\r\n"])), min_size=1, max_size=8)
TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=12) | st.text("a :#-[]\"',\n", max_size=6)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
STYLES = st.fixed_dictionaries({"indent": st.sampled_from([None, 2, 4, "\t"]), "ensure_ascii": st.booleans()})


@given(LINES, st.sampled_from(CODINGS), st.integers(0, 7), st.text("ab é", max_size=5))
def test_rewriting_one_line_keeps_the_bytes_of_the_others(lines, coding, place, new):
    mark, encoding = coding
    # Without the space, Windows-1252 text such as `é’€` is valid UTF-8, which no reader could tell apart.
    raw = [f"{n}{text}{end}".replace("é", "é ").encode(encoding) for n, (text, end) in enumerate(lines)]
    original, place = mark + b"".join(raw), place % len(raw)
    edited = decode(original).split("\n")
    edited[place] = f"new {new}"

    result = rewrite(original, "\n".join(edited))

    assert rewrite(original, decode(original)) == original
    assert decode(result) == "\n".join(edited)
    assert result.startswith(mark + b"".join(raw[:place]))
    assert result.endswith(b"".join(raw[place + 1 :]))


@pytest.mark.parametrize(("mark", "encoding"), CODINGS)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_editing_a_name_changes_one_line(tmp_path, mark, encoding, end):
    def encoded(name):
        text = f"---\ntype: user # keep\nname: {name}\ntags: [x, y]\n---\n\nCafé’s  \nno final newline"
        return mark + text.replace("\n", end).encode(encoding)

    store = write(tmp_path / "shop/.claude/memory", {"MEMORY.md": "- a.md\n", "a.md": encoded("A")})
    plan = memkit.load(store).plan().edit("shop.claude/a", title="thé")
    plan.apply()

    assert [line for line in plan.diff().splitlines()[2:] if line[0] in "+-"] == ["-name: A", "+name: thé"]
    assert tree(store) == {"MEMORY.md": b"- a.md\n", "a.md": encoded("thé")}


HEAD = [
    "# a comment",
    "type: user # keep",
    "name: a",
    "tags: [x,   y]",
    "related:",
    "  - one # first",
    "z: 'q'",
]


@given(st.sampled_from(["name", "description", "z"]), TEXT)
def test_any_text_set_in_frontmatter_reads_back_alike_everywhere(key, value):
    text = with_fields("\n".join(["---", *HEAD, "---", "Body", ""]), {key: value})
    note = frontmatter.parse(text)

    assert note.fields[key] == yaml.safe_load(note.head)[key] == value
    assert note.body == "Body\n"
    assert [line for line in note.head.split("\n")[:-1] if not line.startswith(f"{key}:")] == [
        line for line in HEAD if not line.startswith(f"{key}:")
    ]


@given(st.sampled_from(["tags", "related"]), st.lists(TEXT, min_size=1, max_size=3))
def test_any_list_set_in_frontmatter_reads_back_alike_everywhere(key, value):
    note = frontmatter.parse(with_fields("\n".join(["---", *HEAD, "---", ""]), {key: value}))

    assert note.fields[key] == yaml.safe_load(note.head)[key] == value


@pytest.mark.parametrize(
    ("head", "changes", "expected"),
    [
        ("type: user   # keep\n", {"type": "project"}, "type: project   # keep\n"),
        ("metadata:\n  type: user\n  x: 1\n", {"type": "project"}, "metadata:\n  type: project\n  x: 1\n"),
        ("tags:\n  - a # why\n  - b\n", {"tags": ["a", "c"]}, "tags:\n  - a # why\n  - c\n"),
        ("description: >\n  two\n  lines\nx: 1\n", {"description": "one"}, "description: one\nx: 1\n"),
        ("review: [a]\nx: 1\nreview: [b]\n", {"review": None}, "x: 1\n"),
        ("  name: a\n  type: user\n", {"name": "b"}, "  name: b\n  type: user\n"),
    ],
)
def test_a_key_is_changed_where_it_stands(head, changes, expected):
    assert with_fields(f"---\n{head}---\nBody\n", changes) == f"---\n{expected}---\nBody\n"


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_new_body_keeps_the_frontmatter_and_its_gap(gap):
    assert with_body(f"---\nname:  a\n---\n{gap}Old\n", "New") == f"---\nname:  a\n---\n{gap}New\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("description: Rule: use uv", 'description: "Rule: use uv"'),
        ("description: Fixed in PR #43 today", 'description: "Fixed in PR #43 today"'),
        ("related: [PR #43]", 'related: ["PR #43"]'),
        ("type: feedback   # required", "type: feedback   # required"),
        ("updated: 2026-03-04", "updated: 2026-03-04"),
        ("metadata:\n  note: Rule: use uv\n  x: 1", 'metadata:\n  note: "Rule: use uv"\n  x: 1'),
    ],
)
def test_only_values_that_strict_readers_misread_are_quoted(line, expected):
    assert requoted(f"---\nname: a\n{line}\n---\n") == f"---\nname: a\n{expected}\n---\n"


@given(st.lists(JSON, max_size=3), JSON, STYLES)
def test_appending_to_json_only_inserts(items, item, style):
    text = json.dumps({"v": 1.5, "records": items, "after": "é"}, **style)

    result = jsontext_edit.put(text, ("records",), None, item)

    assert json.loads(result) == {"v": 1.5, "records": [*items, item], "after": "é"}
    same = next(n for n, (a, b) in enumerate(zip(text, result, strict=False)) if a != b)
    assert result.endswith(text[same:])


@given(st.dictionaries(st.sampled_from("abc"), JSON), st.sampled_from("abc"), JSON, STYLES)
def test_setting_or_removing_a_json_key_leaves_its_neighbours(record, key, value, style):
    before, after = '[ {"x":1.50} ,\n', " ,2e3 ]\n"
    text = before + json.dumps(record, **style) + after
    rest = {name: old for name, old in record.items() if name != key}

    for result, expected in (
        (jsontext_edit.put(text, (1,), key, value), record | {key: value}),
        (jsontext_edit.remove(text, (1,), key), rest),
    ):
        assert list(json.loads(result)[1].items()) == list(expected.items())
        assert result.startswith(before)
        assert result.endswith(after)


def test_an_edit_that_windows_1252_cannot_hold_is_refused(tmp_path):
    store = write(
        tmp_path / "shop/.claude/memory", {"MEMORY.md": "- a.md\n", "a.md": "Café".encode("cp1252")}
    )
    with pytest.raises(memkit.RefusedError, match="Save it as UTF-8"):
        memkit.load(store).plan().edit("shop.claude/a", "Café 中文")
