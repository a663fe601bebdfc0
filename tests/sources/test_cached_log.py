import pytest
from support import commit, git, write

import memkit
from memkit.git import cached_log
from memkit.git.repository import Repository
from memkit.storage.folders import cache_folder, cache_place

INDEX = ".claude/memory/MEMORY.md"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(cached_log, "_SLOW_SECONDS", 0)
    commit(tmp_path / "shop", {INDEX: "- Bill in cents\n", ".claude/memory/a.md": "One line.\n" * 9})
    commit(tmp_path / "shop", {INDEX: "- Bill in cents\n- Ship on Mondays\n"})
    past(tmp_path / "shop")
    return tmp_path / "shop"


def past(folder):
    memory = memkit.load(folder)
    return memory.records[["uid", "created", "updated"]].to_csv(), memory.history().to_csv()


def logs_run(monkeypatch):
    logs, run = [], Repository.run

    def noting(self, *arguments, **options):
        logs.extend([arguments] * (arguments[0] == "log"))
        return run(self, *arguments, **options)

    monkeypatch.setattr(Repository, "run", noting)
    return logs


def more_commits(shop):
    commit(shop, {INDEX: "- Bill in cents\n- Never on Fridays\n"})
    commit(shop, {"src/app.py": "pass"})
    commit(shop, {".claude/memory/b.md": "New"})


def a_rename(shop):
    git(shop, "mv", ".claude/memory/a.md", ".claude/memory/c.md")
    commit(shop, {".claude/memory/c.md": "One line.\n" * 9 + "More."})


def a_merge_of_older_work(shop):
    git(shop, "checkout", "-qb", "side", "HEAD~")
    write(shop, {".claude/memory/b.md": "From the side"})
    git(shop, "add", "-A")
    git(shop, "commit", "-qm", "Side", "--date=2001-01-01T00:00:00Z")
    git(shop, "checkout", "-q", "main")
    git(shop, "merge", "-q", "--no-edit", "side")


def a_rewrite(shop):
    git(shop, "commit", "-q", "--amend", "--no-edit", "--author=Other <other@example.com>")
    git(shop, "reflog", "expire", "--expire=now", "--all")
    git(shop, "gc", "-q", "--prune=now")


def a_step_back(shop):
    git(shop, "reset", "-q", "--hard", "HEAD~")


def a_mailmap(shop):
    write(shop, {".mailmap": f"Proper Name <{git(shop, 'log', '-1', '--format=%ae').strip()}>\n"})


def a_replaced_commit(shop):
    git(shop, "replace", "--graft", "HEAD")


def a_shallow_cut(shop):
    write(shop, {".git/shallow": git(shop, "rev-parse", "HEAD").strip() + "\n"})


def damage(shop):
    path = cache_folder() / "cache.sqlite3"
    path.write_bytes(path.read_bytes()[:-5000])
    more_commits(shop)


USUAL = [more_commits, a_rename, a_merge_of_older_work, a_step_back]
UNUSUAL = [a_rewrite, a_mailmap, a_replaced_commit, a_shallow_cut, damage]


@pytest.mark.parametrize("change", USUAL + UNUSUAL)
def test_dates_and_history_are_those_of_an_empty_cache(shop, tmp_path, monkeypatch, change):
    before = past(shop)
    change(shop)
    cached = [past(shop), past(shop)]
    monkeypatch.setenv("MEMKIT_CACHE_DIR", str(tmp_path / "empty"))
    assert cached == [past(shop)] * 2
    assert cached[0] != before


def test_git_reads_only_the_new_commits(shop, monkeypatch):
    logs, then = logs_run(monkeypatch), git(shop, "rev-parse", "HEAD").strip()
    past(shop)
    assert logs == []
    commit(shop, {INDEX: "- Bill in euros\n"})
    past(shop)
    assert {any(word.startswith(f"{then}..") for word in log) for log in logs} == {True}


def test_a_quick_log_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(cached_log, "_SLOW_SECONDS", 60)
    commit(tmp_path / "shop", {INDEX: "- Bill in cents\n"})
    repository = Repository(tmp_path / "shop")
    assert b"Tester" in cached_log.read_log(repository, repository.commit, [], ["."])
    assert not cache_place().exists()


def test_a_cache_that_cannot_be_written_is_done_without(shop, tmp_path, monkeypatch):
    expected = past(shop)
    monkeypatch.setenv("MEMKIT_CACHE_DIR", str(shop / INDEX / "cache"))
    assert past(shop) == expected
