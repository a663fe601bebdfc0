import json

import pytest
from support import TOKEN, event, note, write

import memkit

ME = {"memory/me.md": note(type="user")}
HUSH = {"body": "hushed"}


def published(tmp_path, files):
    """All the text of the public view, which must still have the one plain note."""
    memory = memkit.load(write(tmp_path / "shop", {**files, "memory-bank/open.md": "Plain"}))
    public = memory.public()
    tables = [public.records, public.links, public.problems, public.check()]
    text = "".join([*(t.to_csv() for t in tables), *(public.context(s).text for s in public.stores.store)])
    assert "Plain" in text
    return text.lower()


@pytest.mark.parametrize(
    "index",
    [
        "## Always\n- [me](me.md) —\n  hushed\n",
        "- [hushed][1]\n\n[1]: me.md\n",
        "- hushed @me.md\n- hushed详见me.md\n- hushed:ME.md\n",
        '- <a href="me.md">hushed</a>\n',
        "## [[me]]\n- hushed\n",
        "<!--\nhushed\nme.md\n-->\n",
    ],
)
def test_an_entry_that_names_a_private_file(tmp_path, index):
    text = published(tmp_path, {**ME, "memory/home.md": "", "memory/MEMORY.md": f"- See home.md\n\n{index}"})
    assert ("hushed" in text, "see home.md" in text) == (False, True)


@pytest.mark.parametrize(
    "files",
    [
        {**ME, "memory/MEMORY.md": "", "memory/people/INDEX.md": "- [me](../me.md) — hushed"},
        {"memory/MEMORY.md": "- [hushed](me.md)", "memory/me.md": note(type="&a user", b="*a")},
        {"memory-bank/a.md": "<!-- x -->\n" + note("hushed", private="true")},
        {"memory-bank/a.md": f"<<<<<<< HEAD\n{note('hushed', type='user')}=======\n>>>>>>> x\n"},
        {"memory-bank/a.md": note("hushed", type="memory", metadata="\n  type: user")},
        {"memory-bank/a.md": "---\nname: a\n private: true\n---\nhushed"},
        event("20260101-a", "hushed", metadata="\n  private: true"),
        {".prd_plugin/state/requests.json": json.dumps([{"id": "REQ-1", "messages": [HUSH]}])},
        {
            ".prd_plugin/state/Requests.json": json.dumps(
                [{"id": "REQ-1", "thread": {"messages": {"MSG-1": HUSH}}}]
            )
        },
        {".prd_plugin/state/requests.jsonl": json.dumps({"id": "REQ-1", "thread": {"messages": [HUSH]}})},
        {".prd_plugin/state/requests.json": json.dumps([{"id": "REQ-1", "visibility": "private", **HUSH}])},
        {
            ".prd_plugin/state/tracking-branches/DBR-1.json": json.dumps(
                {"changes": [{"private": True, **HUSH}]}
            )
        },
    ],
)
def test_a_private_mark_in_an_odd_place(tmp_path, files):
    assert "hushed" not in published(tmp_path, files)


@pytest.mark.parametrize(
    "text",
    [
        TOKEN, "password: abc123x,hushed99", "/Users/hushed/a", r"c:\users\hushed\a", r"\\wsl$\Ubuntu\home\hushed",
        "/var/home/hushed", "vscode://file/Users/hushed/a.py", "cc -I/home/hushed/inc", "/tmp/x/-Users-bo-hushed-code/",
    ],
)  # fmt: skip
def test_a_secret_or_home_folder_is_masked_in_ids_too(tmp_path, text):
    shown = published(tmp_path, {"org-memory/rules.md": f"## Old {text}\n\nWe used {text} once.\n"})
    assert ("hushed" in shown, TOKEN[4:].lower() in shown, "we used" in shown) == (False, False, True)
