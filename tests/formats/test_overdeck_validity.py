"""Which facts Overdeck's own YAML reader keeps."""

import pytest
from support import write

import memkit

HEADS = {
    "description: >\n  Cents\nupdated: 2026-03-04": False,
    "description: |\n  Cents\nupdated: 2026-03-04": False,
    "description: >-\n  Cents\nupdated: 2026-03-04": True,
    "description: >\n  Cents": True,
    "description: Cents\ndescription: Cents": False,
    "description: Cents\nextra:\n  a: 1\n  a: 2": False,
    "description: 42": False,
    "description: 3.11": False,
    "description: true": False,
    "description: [a, b]": False,
    'description: "42"': True,
    "description: no": True,
    "description: Cents\nupdated:": True,
    "description: Cents\ncreated: ~": True,
    "description: Cents\ntags:": False,
    "description: Cents\ntags: [1e3]": False,
    "description: Cents\ntags: [1.2.3, '3.11']": True,
}


@pytest.mark.parametrize(("head", "shown"), HEADS.items())
def test_a_fact_is_shown_only_if_its_owner_reads_it(head, shown):
    shop = write("shop", {".overdeck/memory/cents.md": f"---\ntype: project\n{head}\n---\n\nBody.\n"})
    assert ("project/cents" in memkit.load(shop).context("shop.overdeck").text) == shown
