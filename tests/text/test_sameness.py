from hypothesis import given
from hypothesis import strategies as st

from memkit.language.sameness import comparable, comparables

PIECES = [
    "Retry the flaky build once more",
    "RETRY",
    "retry",
    "ß",
    "SS",
    "二",
    "-x",
    "a/b",
    *" \n*`.:;~。",
    "**",
    "```",
]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@given(st.lists(texts, max_size=8), texts, texts)
def test_the_quick_keys_group_texts_as_the_slow_ones_do(some, before, after):
    every = [*some, PIECES[0], f"{before}{PIECES[0].upper()}{after}"]
    quick, slow = comparables(every), list(map(comparable, every))
    assert list(map(quick.index, quick)) == list(map(slow.index, slow))
    assert [key.endswith(":") for key in quick] == [key.endswith(":") for key in slow]
