"""Inputs that `tools/fuzz.py` found. Those that were only slow are timed in `benchmarks/growth.py`."""

from memkit.markdown import frontmatter_edit
from memkit.text.jsontext import parse_json_lines
from memkit.text.limits import UnreadableError


def test_deep_nesting_after_a_torn_line_is_a_problem_and_not_a_crash():
    text = '{"id": "torn' + '{"id": ' * 5000 + '\n{"id": "next"}\n'
    (first, problem), second = parse_json_lines(text)
    assert (first, type(problem), second) == (1, UnreadableError, (2, {"id": "next"}))


def test_every_repeat_of_a_key_is_removed():
    text = "---\n" + "type: a\nmetadata:\n  type: x\n  kept: 1\n" * 300 + "---\nBody\n"
    assert (
        frontmatter_edit.with_fields(text, {"type": None})
        == "---\n" + "metadata:\n  kept: 1\n" * 300 + "---\nBody\n"
    )


def test_a_comment_after_a_long_gap_is_kept():
    comment = " " * 5000 + "# why\n"
    assert (
        frontmatter_edit.with_fields(f"---\ntype: a{comment}---\n", {"type": "b"})
        == f"---\ntype: b{comment}---\n"
    )
