import sqlite3
from contextlib import closing

import pytest
from support import commit, git, write

import memkit
from memkit.checks.code.citations import citations_in
from memkit.git import history
from memkit.git.code import hashed
from memkit.storage.folders import cache_folder

NOTE = ".claude/memory/a.md"
RATES = "".join(f"rate_{n} = {n}\n" for n in range(20))
BEFORE = {
    "src/app.py": "def load_rates(): ...\ndef moved_away(): ...\nclass TaxTable: ...\n# only_a_comment\n",
    "src/rates.py": RATES,
    "src/legacy/one.py": "one = 1\n",
    "hooks/guard.sh": "exit 0\n",
    ".toolrc": "strict\n",
    "Makefile": "seed:\n\ttrue\ntest:\n\ttrue\n",
    "package.json": '{"scripts": {\n"db:reset": "x",\n"build": "y"\n}}\n',
    "built/out.js": "1\n",
}
AFTER = {
    "src/app.py": "seed = 1  # load_rates was removed\n",
    "src/other.py": "def moved_away(): ...\n",
    "src/prices.py": RATES + "more = 1\n",
    "src/kept/one.py": "one = 1\n",
    "Makefile": "test:\n\ttrue\n",
    "package.json": '{"scripts": {\n"build": "y"\n}}\n',
    "CHANGELOG.md": "- `TaxTable`\n",
    "export.json": '{"text": "Call load_rates' + " and so on" * 20 + '"}',
    ".gitignore": "built/\n",
}


def make(folder):
    commit(folder, BEFORE, when="2026-01-05")
    git(folder, "rm", "-rq", "src/rates.py", "src/legacy", "hooks", ".toolrc", "built")
    commit(folder, AFTER, when="2026-02-06")
    return folder


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return make(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def shop(tmp_path):
    return make(tmp_path / "shop")


def findings(folder=None, text=None):
    if text is not None:
        write(folder, {NOTE: text + "\n"})
    return memkit.load(*filter(None, [folder])).report(select=["missing-name", "missing-source"])._findings


def cited(folder=None, text=None):
    return {finding.cited: finding.new_path for finding in findings(folder, text)}


def test_a_finding_is_at_its_passage_and_names_the_commit(shared):
    name, path = findings(shared, "Hello.\n\nCall `load_rates()`.\n\n- Edit `src/rates.py:3`.")
    head = git(shared, "rev-parse", "HEAD")[:7]
    assert (name.check, name.line, name.severity) == ("missing-name", 3, "warning")
    assert name.message == f"it cites `load_rates`, which is gone: commit {head} removed it on 2026-02-06"
    assert (path.check, path.line, path.subject) == ("missing-source", 5, "src/rates.py:3")
    assert f"{head} moved it to `src/prices.py` on 2026-02-06" in path.message


def test_each_kind_of_citation(shared):
    text = (
        "Use `app.TaxTable`, `make seed`, `.toolrc`, `rates.py`, `src/legacy/` and `hooks/`.\n\n"
        "```sh\nnpm run db:reset && ./hooks/guard.sh\n```"
    )
    gone = ["TaxTable", "make seed", ".toolrc", "hooks/", "npm run db:reset", "./hooks/guard.sh"]
    moved = {"rates.py": "src/prices.py", "src/legacy/": "src/kept/"}
    assert cited(shared, text) == dict.fromkeys(gone, "") | moved


def test_look_alikes_are_left_alone(shared):
    passages = [
        "Use `moved_away`, `never_here`, `only_a_comment`, `never.py`, `one.py`, `built/` and `make test`.",
        "`load_rates` and `hooks/guard.sh` were removed.",
        "`load_rates` kaldırıldı.",
        "`load_rates` 已删除。",
        "`load_rates` は廃止。",
        "`load_rates` wurde entfernt.",
        "`load_rates` fue eliminado.",
        "`load_rates` a été supprimé.",
        "`load_rates` foi removido.",
        "`load_rates` удалён.",
        "`load_rates` (now `moved_away`) is quick.",
        "The old `load_rates` was slow.",
        "~~Call `load_rates`.~~ Call nothing.",
        "- [ ] Write `load_rates`.",
        "We deleted these:\n- `load_rates`",
        "## Removed\nCall `load_rates`.",
        "## 2026-01-05\nCall `load_rates`.",
        "## Rates\n**Rule**: Be quick.\n**Evidence**: `load_rates` took an hour.",
        "## Files Modified\n- `hooks/guard.sh`",
        "## Session 21 Example\nCall `load_rates`.",
        "## Plan\nCall `load_rates`.",
    ]
    assert cited(shared, "\n\n".join(passages)) == {}


def test_a_scoped_package_is_no_path():
    assert citations_in("Import `@shop/core`.") == []


def test_a_session_is_a_log_even_if_it_is_filed_as_a_decision(shop):
    names = ("session_2026-01-05_rates", "rates")
    write(shop, {f".claude/memory/{n}.md": "---\ntype: decision\n---\nCall `load_rates`.\n" for n in names})
    assert [finding.path for finding in findings(shop)] == ["rates.md"]


def test_a_moved_file_whose_blob_is_missing_stops_nothing(shop):
    commit(shop, {"old/a.png": "picture\n"})
    blob = git(shop, "rev-parse", "HEAD:old/a.png")
    git(shop, "mv", "old", "new")
    git(shop, "rm", "-q", "src/other.py")
    commit(shop, {"src/another.py": "other = 1\n"})
    git(shop, "rm", "-rq", "new")
    commit(shop)
    lost = shop / ".git/objects" / blob[:2] / blob[2:]
    lost.chmod(0o600)
    lost.unlink()
    assert cited(shop, "Call `moved_away`.") == {"moved_away": ""}


def test_instruction_files_count_and_so_does_uncommitted_code(shop):
    write(shop, {"AGENTS.md": "# Rules\n\nUse `TaxTable` and `load_rates`.\n", "new.py": "load_rates = 1\n"})
    assert cited(shop) == {"TaxTable": ""}


def test_renames_are_followed_to_the_end(shop):
    git(shop, "mv", "src", "lib")
    commit(shop)
    assert cited(shop, "See `src/rates.py`.") == {"src/rates.py": "lib/prices.py"}
    git(shop, "rm", "-q", "lib/prices.py")
    commit(shop)
    assert cited(shop) == {"src/rates.py": ""}


def test_the_cache_spares_old_commits_and_may_be_damaged(shop, monkeypatch):
    read, real = [], history.read_removals
    monkeypatch.setattr(history, "read_removals", lambda r, ids, h: read.append(len(ids)) or real(r, ids, h))
    assert cited(shop, "Nothing but words.") == {}
    assert read == []
    assert cited(shop, "Use `load_rates`.") == {"load_rates": ""}
    assert cited(shop, "Use `TaxTable`.") == {"TaxTable": ""}
    git(shop, "commit", "--amend", "-qm", "Reworded")
    assert git(shop, "rev-parse", "HEAD")[:7] in findings(shop)[0].message
    assert read == [2, 1]
    file = cache_folder() / "cache.sqlite3"
    data = file.read_bytes()
    with closing(sqlite3.connect(file)) as database:
        shared = b"".join(value for (value,) in database.execute("SELECT value FROM entries WHERE shareable"))
    assert (hashed(b"TaxTable") in shared, b"TaxTable" in shared, b"rates" in shared) == (True, False, False)
    file.write_bytes(data.replace(hashed(b"TaxTable"), b"12345678"))
    assert cited(shop) == {"TaxTable": ""}


def test_a_missing_blob_costs_only_its_own_file(shop):
    blob = git(shop, "rev-parse", "HEAD~:Makefile").strip()
    file = shop / ".git/objects" / blob[:2] / blob[2:]
    file.rename(shop.parent / "aside")
    assert cited(shop, "Use `TaxTable` and `make seed`.") == {"": "", "TaxTable": "", "make seed": ""}
    (shop.parent / "aside").rename(file)
    assert cited(shop) == {"TaxTable": "", "make seed": ""}


def test_a_shallow_clone_is_said_once(shared, tmp_path):
    git(tmp_path, "clone", "-q", "--depth=1", shared.as_uri(), "copy")
    (note,) = findings(tmp_path / "copy", "Use `TaxTable`, `load_rates` and `.toolrc`.")
    assert note.severity == "note"
    assert "shallow" in note.message
    git(tmp_path / "copy", "fetch", "-q", "--unshallow")
    assert len(cited(tmp_path / "copy")) == 3


def test_a_remote_brings_its_code_only_when_asked(shop, tmp_path):
    commit(shop, {NOTE: "Use `TaxTable`, `moved_away` and `.toolrc`.\n"})
    git(shop, "config", "uploadpack.allowFilter", "true")
    git(shop, "config", "uploadpack.allowAnySHA1InWant", "true")
    write(tmp_path, {"memkit.toml": f'[[source]]\nurl = "{shop.as_uri()}"\n'})
    memory = memkit.load()
    packs = set(cache_folder().rglob("*.pack"))
    assert memory.check(select=["missing-name"]).severity.tolist() == ["note"]
    assert set(cache_folder().rglob("*.pack")) == packs
    assert cited() == {"": "", ".toolrc": ""}
    write(tmp_path, {"memkit.toml": f'[[source]]\nurl = "{shop.as_uri()}"\ncode = true\n'})
    assert cited() == {"TaxTable": "", ".toolrc": ""}


def test_a_change_of_case_is_preferred_to_a_copy():
    code = "def forge():\n    return 1\n"
    commit(
        "shop",
        {"tools/Forge/run.py": code, "app.py": "", ".claude/memory/MEMORY.md": "- Run `tools/Forge/run.py`"},
    )
    git("shop", "rm", "-qr", "tools")
    commit("shop", {"copy/Forge/run.py": code, "tools/forge/run.py": code + "# more\n"})
    assert list(memkit.load("shop").analysis.untrue().moved_to) == ["tools/forge/run.py"]
