import pytest
from support import note, write

import memkit


@pytest.mark.parametrize(
    "tags",
    ["""'["billing", "tax"]'""", '''"['billing','tax']"''', "'#billing #tax'", "['#billing', '#tax']"],
)
def test_tags_are_found_however_they_are_written(tags):
    memory = memkit.load(write("shop", {"memory-bank/a.md": note(tags=tags)}))
    assert list(memory.records.tags[0]) == ["billing", "tax"]
    assert len(memory.query(tags="billing")) == len(memory.query(tags="#tax")) == 1


def test_a_hash_inside_a_tag_stays():
    memory = memkit.load(write("shop", {"memory-bank/a.md": note(tags='["C#", "PR #43"]')}))
    assert list(memory.records.tags[0]) == ["C#", "PR #43"]
