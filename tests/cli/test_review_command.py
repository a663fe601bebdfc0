import json

import pytest
from support import TOKEN, commit


@pytest.fixture(autouse=True)
def _shop():
    commit(
        "shop",
        {
            "CLAUDE.md": "Indent billing templates with tabs.",
            "AGENTS.md": f"Indent billing templates with spaces. {TOKEN}",
        },
    )


def test_an_agent_reads_and_judges(cli):
    assert not any(TOKEN in cli("review", "shop", "--format", f).out for f in ("text", "markdown", "json"))
    (topic,) = json.loads(cli("review", "shop", "--format=json").out)["topics"]
    assert (
        cli("review", "shop", "--topic", topic["topic"], "--verdict=conflict", "--reason=Tabs or not.").status
        == 0
    )
    assert "Tabs or not." in cli("check", "shop", "--select=contradiction").out
    assert "Already judged: 1" in cli("review", "shop").out


@pytest.mark.parametrize(
    "flags",
    ["--verdict fine", "--reason x", "--topic x", "--topic x --limit 2", "--limit -1", "--since nowhere"],
)
def test_what_cannot_apply_is_refused(cli, flags):
    result = cli("review", "shop", *flags.split())
    assert (result.status, "bug" in result.err) == (2, False)
