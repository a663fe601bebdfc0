"""What the cache keeps is what the work would give again."""

import json
import os
import random
from pathlib import Path

import pytest
from support import commit, note, tree, write

import memkit
from memkit.formats.instructions import context, reach
from memkit.formats.instructions.workspace import Workspace
from memkit.formats.shared import reader
from memkit.formats.shared.reader import Reader
from memkit.language.likeness import alike_pairs, content_words, overlap
from memkit.language.sameness import comparable, comparables
from memkit.storage.cache import open_cache

SKILL = note("Steps.", name="deploy", description="Ship the shop to production, and check that it is up.")
TOOLS = "claude", "codex"
PROJECT = {
    "AGENTS.md": "- Be brief\n- Use the queue\n",
    ".claude/skills/deploy/SKILL.md": SKILL,
    ".claude/rules/api.md": note("See @../../build/api.md", paths='["src/**"]'),
    ".claude/memory/MEMORY.md": "- Retry once\n",
    ".gitignore": "build/\n*.local.json\n",
    "src/app.py": "",
}


def what_agents_get():
    memory = memkit.load("work/shop")
    with open_cache():
        tables = [memory.check(), memory.reach()]
        texts = [
            str(side.context_for(tool, "work/shop")) for side in (memory, memory.public()) for tool in TOOLS
        ]
    return [table.to_csv() for table in tables], texts


def own_memory(home):
    return home / ".claude/projects" / str(Path("work/shop").resolve()).replace("/", "-").replace("_", "-")


def point_auto_memory_at(folder):
    settings = json.dumps({"autoMemoryDirectory": str(Path(folder).resolve())})
    write("work/shop", {".claude/settings.local.json": settings})


CHANGES = {
    "a file above the project": lambda home, _: write("work", {"CLAUDE.md": "- Be thorough\n"}),
    "the user's file": lambda home, _: write(home, {".codex/AGENTS.md": "- Answer in French\n"}),
    "the user's skill": lambda home, _: write(home, {".claude/skills/deploy/SKILL.md": f"{SKILL}More."}),
    "the user's settings": lambda home, _: write(
        home, {".codex/config.toml": "project_doc_max_bytes = 12\n"}
    ),
    "ignored settings": lambda *_: point_auto_memory_at("work/shop/.claude/memory"),
    "memory that was not loaded": lambda home, _: write(own_memory(home), {"memory/MEMORY.md": "- Mine\n"}),
    "a variable": lambda _, patch: patch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "10"),
    "another home": lambda _, patch: patch.setenv(
        "CODEX_HOME", str(write("elsewhere", {"AGENTS.md": "- Be terse\n"}).resolve())
    ),
    "code that a rule is for": lambda *_: os.remove("work/shop/src/app.py"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_agents_get_follows_changes_outside_the_memory(change, home, monkeypatch, tmp_path):
    commit("work/shop", PROJECT)
    before = what_agents_get()
    CHANGES[change](home, monkeypatch)
    after = what_agents_get()
    monkeypatch.setenv("MEMKIT_CACHE_DIR", str(tmp_path / "empty"))
    assert before != after == what_agents_get()


def test_no_tool_is_started_again_where_nothing_has_changed(monkeypatch):
    commit("work/shop", PROJECT)
    before = tree(memkit.build(memkit.load("work/shop", instructions="publish"), now="2026-12-25").path)
    monkeypatch.setattr(reach.Project, "everywhere", None)
    monkeypatch.setattr(context, "_started", lambda *_: pytest.fail("A tool was started again."))
    assert (
        tree(memkit.build(memkit.load("work/shop", instructions="publish"), now="2026-12-25").path) == before
    )


def test_the_tests_notice_a_look_that_is_not_noted(tmp_path):
    with pytest.raises(pytest.fail.Exception, match="not asked through"):
        Workspace(tmp_path, [], on_disk=True).recall("test", (), bool, tmp_path.exists)


def test_kept_records_are_those_that_reading_gives(corpus, monkeypatch):
    monkeypatch.setattr(reader, "_may_be_kept", lambda *_: True)

    def all_read():
        snapshots = memkit.load(corpus, local=True)._snapshot, memkit.demo()._snapshot
        return [repr((f.records, f.problems, f.withheld, f.lead_ins)) for s in snapshots for f in s.files]

    first = all_read()
    monkeypatch.setattr(Reader, "_parsed", lambda *_: pytest.fail("A file was parsed again."))
    assert all_read() == first


def test_a_number_too_large_for_the_cache_is_read_all_the_same():
    write(
        "shop", {".agents/memory/ledger.jsonl": '{"id": "a", "summary": "Big", "size": 1%s}\n' % ("0" * 30)}
    )
    assert [memkit.load("shop").records.meta[0]["size"] for _ in range(2)] == [10**30] * 2


def test_the_quick_keys_of_texts_are_equal_where_the_slow_ones_are():
    rng = random.Random(0)
    dresses = [str, str.upper, "**{}**".format, "{}.".format, lambda text: text.replace(" ", "\n", 2)]
    codes = ["", " `make lint`", " `make Lint`", "\n\n```sh\nmake lint\n```", "\n\n~~~\nmake lint\n~~~"]
    codes += ['\n\n```  sh title="lint.sh"\nmake lint\n```', "\n\n```\nsteps:\n```", ":\xa0"]
    claims = [
        f"Before {verb} the nightly export of every invoice, größe first, run"
        for verb in ("starting", "ending")
    ]
    for _ in range(300):
        texts = [rng.choice(dresses)(rng.choice(claims)) + rng.choice(codes) for _ in range(3)]
        quick, slow = comparables(texts), list(map(comparable, texts))
        assert list(map(quick.index, quick)) == list(map(slow.index, slow)), texts
        assert [key.endswith(":") for key in quick] == [key.endswith(":") for key in slow], texts


def test_long_near_copies_are_found_by_a_sample_of_their_words():
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfglmnprst", k=7)) for _ in range(3000)]
    texts = []
    for changed in range(10, 70):
        own = rng.sample(words, 400)
        texts += [" ".join(own), " ".join(own[changed:] + rng.sample(words, changed))]
    pairs = [(n, n + 1) for n in range(0, len(texts), 2)]
    alike = [pair for pair in pairs if overlap(*(content_words(texts[n]) for n in pair)) >= 0.8]
    assert 10 < len(alike) < len(pairs)
    assert alike_pairs(texts, 0.8) == alike
