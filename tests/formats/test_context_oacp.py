"""OACP's session start, and recall against the tool itself."""

import json

import pytest
from support import AGENT_MEMORY, TOKEN, event, run, write

import memkit

SHOP = "projects/shop/memory"
FILES = {
    f"{SHOP}/project_facts.md": "# Project Facts\n\n<!-- shown too -->\n- Prices are in € cents.\n\n\n",
    f"{SHOP}/decision_log.md": "# Decision Log\n\n## 2026-03-04\n- Use {braces} and 🚲.\n",
    f"{SHOP}/open_threads.md": "# Open Threads\n\n- Who owns refunds?",
    f"{SHOP}/known_debt.md": "",
    f"{SHOP}/extra.md": "Never shown.\n",
    "org-memory/recent.md": "# Recent\n\n- Freeze on Friday.\n",
    "org-memory/decisions.md": "# Org Decisions\n\n- Postgres everywhere.\n",
    "org-memory/rules.md": "# Org Rules\n\n- Review every migration.\n",
    **event("20260304-outage", "An outage."),
}
HOMES = {
    "whole": FILES,
    "crlf": {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in FILES.items()},
    "missing files": {name: text for name, text in FILES.items() if "decision" not in name},
    "no org": {name: text for name, text in FILES.items() if name.startswith(SHOP)},
    "not utf-8": FILES | {f"{SHOP}/open_threads.md": b"- caf\xe9\r- bare CR\n"},
    "long": FILES | {f"{SHOP}/open_threads.md": "".join(f"- Thread {n} is open.\n" for n in range(500))},
}
# The tool's own entry point, once for each limit, without starting Python each time.
_RECALLS = """
import contextlib, io, json, sys
from agent_memory.cli import main
texts = []
for limit in json.loads(sys.argv[1]):
    with contextlib.redirect_stdout(io.StringIO(newline="")) as out:
        main(["recall", "--max-chars", str(limit), *sys.argv[2:]])
    texts.append(out.getvalue())
print(json.dumps(texts))
"""


def test_session_start_is_recent_then_the_four_project_files():
    context = memkit.load(write("oacp", FILES)).context("shop.oacp")
    assert context.text == (
        "# Recent\n\n- Freeze on Friday.\n"
        "\n# Project Facts\n\n<!-- shown too -->\n- Prices are in € cents.\n"
        "\n# Decision Log\n\n## 2026-03-04\n- Use {braces} and 🚲.\n"
        "\n# Open Threads\n\n- Who owns refunds?\n"
    )
    assert list(context.records.query("not loaded")["id"]) == ["extra"]
    assert context.budgets.set_index("store").loc["org.oacp", "limit"] == 60_000


@pytest.mark.parametrize(("name", "project"), [*((name, "shop") for name in HOMES), ("whole", None)])
def test_recall_equals_the_real_tools_at_many_limits(tmp_path, name, project):
    home = write(tmp_path / "oacp", HOMES[name])
    memory, store = memkit.load(home), f"{project or 'org'}.oacp"
    size = len(memory.context(store, limit=9999).text)
    limits = [1, 5, 6, 7, *range(98, 106), *range(150, 1400, 61), *range(size - 3, size + 3), 8000]
    flags = ["--home", home, *(["--project", project] if project else [])]
    real = json.loads(run(AGENT_MEMORY[0], "-c", _RECALLS, json.dumps(limits), *flags).out)
    assert [memory.context(store, recall=True, limit=limit).text for limit in limits] == real


def test_the_command_prints_what_recall_prints(tmp_path, cli):
    home = write(tmp_path / "oacp", HOMES["long"])
    real = run(*AGENT_MEMORY, "recall", "--home", home, "--project", "shop").out
    assert len(real) == 8000
    assert cli("context", "shop.oacp", home, "--recall").out == real


def test_recall_loses_the_org_files_first():
    context = memkit.load(write("oacp", HOMES["long"])).context("shop.oacp", recall=True)
    records = context.records
    assert set(records.query("store == 'org.oacp'")["visibility"]) == {"cut"}
    for thread in records.query("kind == 'thread'").itertuples():
        assert thread.loaded == (f"- {thread.body}" in context.text)
    assert context.used > context.limit == 8000


def test_a_public_recall_shows_no_part_of_a_secret_or_of_the_home_at_any_limit(tmp_path):
    secrets = f"- Publish with {TOKEN}.\n- Connect to postgres://app:hunter22x@db/shop.\n"
    public = memkit.load(write("oacp", FILES | {f"{SHOP}/project_facts.md": secrets})).public()
    for limit in range(1, 600):
        text = public.context("shop.oacp", limit=limit).text
        assert not [part for part in (TOKEN[:5], "hunter", str(tmp_path)[:8]) if part in text]
    assert "- Publish with [REDACTED].\n" in text
