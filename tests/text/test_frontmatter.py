import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memkit.markdown import frontmatter
from memkit.markdown.frontmatter_edit import quote
from memkit.text.dates import parse_date
from memkit.text.limits import UnreadableError


def fields(head):
    return frontmatter.parse(f"---\n{head}\n---\nBody").fields


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("description: Rule: use uv", {"description": "Rule: use uv"}),
        ("description: Fixed in PR #43 today", {"description": "Fixed in PR #43 today"}),
        ("type: feedback   # required", {"type": "feedback"}),
        ("tags: [a, b] # optional", {"tags": ["a", "b"]}),
        ("related: [PR #43]", {"related": ["PR #43"]}),
        ("source_ref: PR #7", {"source_ref": "PR #7"}),
        ("title: no", {"title": "no"}),
        ("title: 1.10\nversion: 1.10\ncount: 3", {"title": "1.10", "version": "1.10", "count": 3}),
        ('description: "Quoted" and more', {"description": '"Quoted" and more'}),
        ("description: `uv` first", {"description": "`uv` first"}),
        ("description: [WIP] later", {"description": "[WIP] later"}),
        ('description: "Wrapped: over\n  two lines"', {"description": "Wrapped: over two lines"}),
        ("description: >-\n  Folded\n  text", {"description": "Folded text"}),
        ("metadata:\n  type: user\n  tags:\n    - a # why", {"metadata": {"type": "user", "tags": ["a"]}}),
        ("tags:\n- a\n- b", {"tags": ["a", "b"]}),
        ("tags:\n\t- a", {"tags": ["a"]}),
        (
            "content: x\nhandler: y\n1: z\n'my key': w",
            {"content": "x", "handler": "y", "1": "z", "my key": "w"},
        ),
        ("type:feedback\nname：Wide", {"type": "feedback", "name": "Wide"}),
        ("superseded_by: null\nsupersedes:", {"superseded_by": None, "supersedes": None}),
    ],
)
def test_values_are_what_the_author_wrote(head, expected):
    assert fields(head) == expected


def test_prose_between_rules_is_not_frontmatter():
    text = "---\nJust a sentence between rules.\n---\nMore."
    assert frontmatter.parse(text).body == text


def test_a_repeated_key_loses_no_text():
    note = frontmatter.parse("---\ndescription: first\ndescription: second\n---\nBody")
    assert note.fields == {"description": "second"}
    assert "first" in note.body


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ("a: " + "x" * 70_000, "64 KB"),
        ("a: " + "[" * 500 + "]" * 500, "nested"),
        ("a: &x [1, 2]\nb: [*x, *x]", "aliases"),
    ],
    ids=["large", "deep", "aliases"],
)
def test_limits(head, cause):
    with pytest.raises(UnreadableError, match=cause):
        fields(head)


_KEYS = st.sampled_from(["type", "title", "description", "tags", "related", "date", "count"])
_AWKWARD = st.lists(
    st.sampled_from([*"ab1 :#,[]\"'-.\t\xa0\\é", "true", "null", "2026-01-02"]), max_size=7
).map("".join)


@given(_KEYS, st.text(max_size=30) | _AWKWARD)
def test_a_quoted_value_reads_back_here_and_in_yaml(key, value):
    head = f"{key}: {quote(value)}"
    assert fields(head) == yaml.safe_load(head) == {key: value}


@given(
    st.lists(_AWKWARD | _KEYS.map("{}: ".format) | st.sampled_from(["\n", "\n  ", "\n- ", "|", "{", "---"]))
)
def test_any_frontmatter_keeps_the_body(parts):
    assert frontmatter.parse(f"---\n{''.join(parts)}\n---\nThe body.").body.endswith("The body.")


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14", "2026/3/14", "2026.03.14", "14.03.2026", "3/14/2026", "14 March 2026", "Mar 14th, 2026",
        "14-Mar-2026", "2026年3月14日", "20260314", "Sat, 14 Mar 2026 00:00:00 GMT", "2026-03-14 01:00 +01:00",
        "3/14/2026 12:00 AM", "1773446400", "1773446400000",
    ],
)  # fmt: skip
def test_date_spellings(text):
    assert parse_date(text).isoformat() == "2026-03-14T00:00:00+00:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2026", "ambiguous"),
        ("14/03/26", "ambiguous"),
        ("2026-02-30", "not a real"),
        ("soon", "not a date"),
    ],
)
def test_a_date_is_never_guessed(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_date(text)
