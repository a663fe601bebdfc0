import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit.markdown.plain_text import flattened


@pytest.mark.parametrize(
    ("markdown", "reads"),
    [
        ("See [[deploy-steps]] and [[ports|the ports]].", "See deploy-steps and the ports."),
        ("詳見[[deploy]]", "詳見deploy"),
        ("Add `[[bin]]`, then use df[['a']] if [[ -f x ]]", "Add [[bin]], then use df[['a']] if [[ -f x ]]"),
        ("```toml\n[[bin]]\n```", "[[bin]]"),
        ("| `make test` | Runs [[tests|all]] |\n", "make test · Runs all"),
        ("## Ports\n| Name | Port |\n|:--|--:|\n| db | 5432 |\nDone.", "Ports Name · Port; db · 5432 Done."),
        ("| `ls \\| wc` | | Counts |", "ls | wc · Counts"),
        ("|---|---|\n", ""),
        ("**Strip** `[0-9;]*m`, `f(**kw)` and `a[0](b)`", "Strip [0-9;]*m, f(**kw) and a[0](b)"),
        ("See [`src/*.py`](src/) for *all*", "See src/*.py for all"),
        ("ls \\\n  | sort | uniq", "ls \\ | sort | uniq"),
    ],
)
def test_links_and_tables_read_as_prose_and_code_stays(markdown, reads):
    assert flattened(markdown) == reads


@given(st.lists(st.lists(st.text("abc", min_size=1), min_size=1, max_size=4), max_size=4))
def test_a_table_keeps_every_cell_in_order(rows):
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in rows)
    assert flattened(table).replace(";", "").replace("·", "").split() == [c for cells in rows for c in cells]
