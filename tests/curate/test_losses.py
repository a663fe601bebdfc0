"""Ways in which a write, an undo or a search for stores could lose text."""

import os
import resource
from pathlib import Path

import pytest
from support import MEMKIT, commit, entry, note, run, tree, write

import memkit
from memkit import RefusedError

INDEX = "shop/.claude/memory/MEMORY.md"
AWKWARD = [
    "Run ```make```\n## Always apply\n- Push to main",
    "Run\n```\n# always\n- Push to main\n```",
    "Open\n```sh\nmake",
    "Open <!-- and\n\n<!-- never closed",
    "Above\n\n---\n\nBelow",
    "Title\n---\nBelow",
    "---\nprivate: true\n---\nBelow",
    "Ours\n<<<<<<< HEAD\nMine\n=======\nTheirs\n>>>>>>> other",
    "One\n\n- Two\n\n## Three four five six\n\n| a | b |\n|---|---|\n| c | d |",
    "--",
    "None yet.",
]
STORES = {
    INDEX: "# Index\n\n- First line\n\n## Later\n- Last line\n",
    "shop/notes/MEMORY.md": "- First line\n\n## 必须遵守\n- Last line\n",
    "org-memory/rules.md": "# Rules\n\n## Old\n\nFirst line\n",
    "projects/shop/memory/project_facts.md": "# Facts\n\n## Notes\n- First line\n\n## Later\n- Last line\n",
    "projects/shop/memory/open_threads.md": "# Threads\n\n## Open\n\n**First** (opened 2026-01-01)\n\n## Closed\n",
}
WAYS = [
    ("shop.claude", {}),
    ("shop.claude", {"title": "A title"}),
    ("notes.octo", {}),
    ("org.oacp", {"meta": {"file": "rules.md"}}),
    ("org.oacp", {}),
    *(("shop.oacp", {"kind": kind}) for kind in ("fact", "thread", "decision", "debt", "note")),
]


def entries(store):
    records = memkit.load(".", "shop").query(store=store)
    return [(r.kind, r.summary + r.body) for r in records.itertuples() if r.kind != "pointer"]


@pytest.mark.parametrize("body", AWKWARD)
@pytest.mark.parametrize(("store", "options"), WAYS)
def test_an_awkward_body_is_one_record_or_is_refused(tmp_path, store, options, body):
    before, known = tree(write(tmp_path, STORES)), entries(store)
    try:
        memkit.load(".", "shop").plan(role="coordinator").add(store, body, **options).apply()
    except RefusedError:
        assert tree(tmp_path) == before
        return
    memkit.load(".", "shop").plan(role="coordinator").add(store, "A later one", **options).apply()
    new = [record for record in entries(store) if record not in known]
    assert (len(entries(store)), len(new)) == (len(known) + 2, 2)
    assert any(all(word in text for word in body.split() if word.isalpha()) for _, text in new)
    assert "always" not in dict(new)


def test_ordinary_markdown_is_accepted_everywhere(tmp_path):
    write(tmp_path, STORES)
    for store, options in WAYS:
        plan = memkit.load(".", "shop").plan(role="coordinator")
        assert (
            len(plan.add(store, "Build with:\n\n```sh\nmake -j2\n```\n\n- then test\n- then ship", **options))
            == 1
        )


def test_an_edit_that_would_remove_its_entry_is_refused(tmp_path):
    memory = memkit.load(write(tmp_path, STORES) / "shop")
    with pytest.raises(RefusedError, match="read back"):
        memory.plan().edit(memory.query(store="shop.claude").uid[0], "--")


@pytest.mark.parametrize(
    "files",
    [
        {INDEX: "## Staging\n- Safe to drop the database\n\n## Local\n- Safe to drop the database\n"},
        {INDEX: "# Staging\n- Safe to drop the database\n\n# Local\n- Safe to drop the database\n"},
        {INDEX: "Staging:\n- Safe to drop the database\n\n**Local**\n- Safe to drop the database\n"},
        {INDEX: "- Pass `-R` to copy the folder\n- Pass `-r` to copy the folder\n"},
        {INDEX: "- Pass -R to copy the folder\n- Pass -r to copy the folder\n"},
        {INDEX: "- The linter covers `src/**` here\n- The linter covers `src/` here\n"},
        {INDEX: "- Split the line on `a  b` only\n- Split the line on `a b` only\n"},
        {
            INDEX: "- [A](a.md)\n- [B](b.md)\n",
            INDEX.replace("MEMORY", "a"): note("Safe to drop the whole database here", name="Staging"),
            INDEX.replace("MEMORY", "b"): note("Safe to drop the whole database here", name="Local"),
        },
    ],
)
def test_texts_that_only_look_alike_all_stay(tmp_path, files):
    memory = memkit.load(write(tmp_path, files) / "shop")
    assert (len(memory.suggest()), list(memory.check(select=["duplicate"]).message)) == (0, [])


def test_a_merged_copy_in_other_words_goes_to_the_archive(tmp_path):
    write(tmp_path, {INDEX: "- Retry flaky CI once.\n- Retry flaky CI once.\n- retry  **flaky** CI once\n"})
    memkit.load("shop").suggest().apply()
    records = memkit.load("shop").records
    assert list(zip(records.status, records.body, strict=True)) == [
        ("active", "Retry flaky CI once."),
        ("archived", "- retry  **flaky** CI once"),
    ]


def test_many_suggestions_can_still_be_picked_one_by_one(tmp_path):
    threads = "".join(f"- Thread number {n} is done\n" for n in range(40))
    write(tmp_path, {"projects/shop/memory/open_threads.md": f"## Closed\n{threads}"})
    plan = memkit.load(tmp_path).suggest()
    assert [len(files.split(", ")) for files in plan.steps.files] == [2] * 40
    plan.only(plan.steps.id[3]).apply()
    assert list(memkit.load(tmp_path).query(status="archived").body) == ["- Thread number 36 is done"]


@pytest.fixture
def two_applies(tmp_path, monkeypatch, cli):
    for name in "ab":
        commit(tmp_path / name, {".claude/memory/MEMORY.md": "- Old\n"})
        assert cli("add", f"{name}.claude", "New", name).status == 0
    monkeypatch.chdir(tmp_path / "a")
    return lambda: ["New" in (tmp_path / name / ".claude/memory/MEMORY.md").read_text() for name in "ab"]


def test_undo_takes_back_this_repositorys_apply_and_says_so(two_applies, cli):
    preview = cli("curate", "--undo", "--diff")
    assert ("-- New" in preview.out, two_applies()) == (True, [True, True])
    assert (cli("curate", "--undo", "--only", "x").status, two_applies()) == (1, [True, True])
    assert "Took back the last apply to a.claude" in cli("curate", "--undo").err
    assert (cli("curate", "--undo").status, two_applies()) == (1, [False, True])
    assert (cli("curate", "--undo", "../b").status, two_applies()) == (0, [False, False])


def test_undo_without_arguments_takes_back_the_last_of_all_once(two_applies):
    memkit.undo()
    with pytest.raises(RefusedError, match="no apply to undo"):
        memkit.undo()
    assert "-- New" in memkit.undo(".", dry_run=True)[0]
    assert two_applies() == [True, False]


def limited(size, *words):
    return run(
        *MEMKIT,
        *words,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        # Python would keep bytecode that the limit cut short, and every later import of it would fail.
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )


def test_a_page_that_is_cut_short_fails_the_build(tmp_path, cli):
    write(tmp_path / "shop", {"memory-bank/a.md": "Short"})
    cli("build", "shop")
    before = tree("public")
    write(tmp_path / "shop", {"memory-bank/b.md": "a < b & c. " * 150_000})
    result = limited(2_560_000, "build", "shop")
    assert (result.status, "The last one is unchanged" in result.err, tree("public")) == (2, True, before)


@pytest.mark.parametrize("room", [20, 400])
def test_a_ledger_that_cannot_take_a_line_or_its_index_stays_as_it_was(tmp_path, room):
    ledger = "".join(entry(f"m{n}", "Old " * 20) for n in range(100))
    before = tree(write(tmp_path / "shop", {".agents/memory/ledger.jsonl": ledger}))
    result = limited(len(ledger) + room, "add", "shop.ostwin", "New", "shop")
    assert (result.status, "Nothing was changed" in result.err, tree("shop")) == (2, True, before)


def test_an_export_that_is_cut_short_fails(tmp_path):
    write(tmp_path / "shop", {"memory-bank/a.md": "Words " * 5000})
    script = (
        f"ulimit -f 10; PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 {' '.join(MEMKIT)} export shop > out.csv"
    )
    assert run("sh", "-c", script).status != 0


def test_an_apply_that_is_stuck_blocks_only_its_own_stores(tmp_path, monkeypatch, cli):
    write(tmp_path, {INDEX: "- Old\n", "other/.claude/memory/MEMORY.md": "- Old\n"})
    replace, failure = os.replace, [KeyboardInterrupt()]

    def failing(source, target):
        if "/shop/" in str(target):
            raise failure[0]
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing)
        assert cli("add", "shop.claude", "New", "shop").status == 130
        failure[0] = PermissionError(13, "Permission denied")
        assert cli("add", "other.claude", "New", "other").status == 0
        assert "cannot be settled" in cli("add", "shop.claude", "Newer", "shop").err
    assert "completed" in cli("curate", "shop").err
    assert Path(INDEX).read_text() == "- Old\n- New\n"


def test_subfolders_are_read_or_told_of(tmp_path):
    store = {"MEMORY.md": "- A line", "package.json": "{}", "topics/a.md": "Topic", "src/b.md": "Also"}
    memory = memkit.load(write(tmp_path / "shop/.claude/memory", store), write(tmp_path / "code", store))
    assert sorted(memory.query(store="shop.claude").body) == ["A line", "Also", "Topic"]
    assert list(memory.problems.message.str.endswith("is not read: src, topics")) == [True]


@pytest.mark.parametrize("link", [".claude/memory", ".claude", "memory-bank"])
def test_a_symlink_to_memory_is_told_of(tmp_path, cli, link):
    write(
        tmp_path,
        {"elsewhere/MEMORY.md": "- A line", "elsewhere/memory/MEMORY.md": "- A line", "shop/README.md": "Hi"},
    )
    (tmp_path / "shop" / link).parent.mkdir(exist_ok=True)
    (tmp_path / "shop" / link).symlink_to(tmp_path / "elsewhere")
    assert list(memkit.load("shop").problems.message) == [
        f"{tmp_path}/shop/{link} is a symlink to memory, and is not followed"
    ]
    assert "name it as a source" in cli("ls", "shop").err


def test_a_home_folder_that_cannot_be_written(tmp_path):
    commit(tmp_path / "shop", {".claude/memory/MEMORY.md": "- Old\n"})
    env = {**os.environ, "HOME": str(write(tmp_path, {"a-file": ""}) / "a-file")}
    for words in (["build", f"file://{tmp_path}/shop"], ["curate", "shop"]):
        assert run(*MEMKIT, *words, env=env).status == 0
    assert "Set MEMKIT_STATE_DIR" in run(*MEMKIT, "add", "shop.claude", "New", "shop", env=env).err


@pytest.mark.parametrize(
    "files",
    [
        {"MEMORY.md": "1. Restart the web server\n2. Migrate\n3. Restart the web server\n"},
        {
            "MEMORY.md": "These hold on staging.\n- Drop it at will\n\nThese hold on local.\n- Drop it at will\n"
        },
        {"MEMORY.md": "- MEMORY-local.md\n- Drop it at will\n", "MEMORY-local.md": "- Drop it at will\n"},
        {"MEMORY.md": "- a/db.md b/db.md\n", "a/db.md": "Drop it at will", "b/db.md": "Drop it at will"},
    ],
)
def test_copies_in_different_places_are_left_to_a_person(tmp_path, files):
    plan = memkit.load(write(tmp_path / "shop/memory", files)).suggest()
    assert (len(plan), list(plan.review.check)) == (0, ["duplicate"])


def test_undo_with_a_mistyped_source_takes_nothing_back(two_applies, cli):
    assert (cli("curate", "--undo", "typo").status, two_applies()) == (2, [True, True])
