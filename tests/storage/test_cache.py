import gzip
import sqlite3
import stat
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
import pytest
from support import TOKEN, commit, note

import memkit
from memkit.git import cached_log
from memkit.storage import cache
from memkit.storage.cache import cache_key, open_cache, recall
from memkit.storage.folders import cache_folder


def recalled(name, value):
    with open_cache():
        return recall("test", (name,), str, lambda: value)


def cache_file():
    return cache_folder() / cache.FILE_NAME


def all_kept():
    """The cache's bytes, and those of the pages that it keeps compressed."""
    with closing(sqlite3.connect(cache_file())) as database:
        values = [msgspec.msgpack.decode(value) for (value,) in database.execute("SELECT value FROM entries")]
    packed = (value for value in values if isinstance(value, bytes) and value.startswith(b"x\x01"))
    files = (
        gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data for data in map(zlib.decompress, packed)
    )
    return b"".join([cache_file().read_bytes(), *files])


def test_a_result_is_kept_where_only_its_user_can_read_it():
    assert [recalled("a", "first"), recalled("a", "second"), recalled("b", "third")] == [
        "first",
        "first",
        "third",
    ]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache_folder(), cache_file())] == [0o700, 0o600]


def test_parts_cannot_run_together():
    cuts = [("k", "ab", "c"), ("k", "a", "bc"), ("k", "abc"), ("ka", "bc")]
    assert len({cache_key(*parts) for parts in cuts}) == 4


def test_another_version_of_memkit_knows_nothing(monkeypatch):
    recalled("a", "old")
    monkeypatch.setattr(cache, "code_version", lambda: "newer")
    assert recalled("a", "new") == "new"


def test_a_damaged_cache_is_made_again():
    recalled("a", "lost")
    cache_file().write_bytes(b"No database. " * 100)
    assert [recalled("a", value) for value in ("one", "two", "three")] == ["one", "two", "two"]


def test_past_its_bound_the_cache_drops_what_has_gone_unused_for_longest(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 200_000)
    for name in ("used", "unused"):
        recalled(name, "x" * 60_000)
    with closing(sqlite3.connect(cache_file())) as database, database:
        database.execute("UPDATE entries SET day = day - 9")
    recalled("used", "")
    recalled("new", "x" * 75_000)
    assert cache_file().stat().st_size <= 200_000
    assert [len(recalled(name, "")) for name in ("used", "unused", "new")] == [60_000, 0, 75_000]


def test_a_long_run_saves_on_its_way(monkeypatch):
    monkeypatch.setattr(cache, "_MOST_UNSAVED", 100)
    with open_cache():
        recalled("a", "first" * 30)
        assert b"first" in cache_file().read_bytes()
        assert recalled("a", "other") == "first" * 30


def test_many_writers_lose_nothing():
    names = list(map(str, range(40)))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(recalled, names, names))
    assert [recalled(name, "") for name in names] == names


@pytest.mark.parametrize("include_private", [False, True])
def test_the_cache_that_ci_saves_holds_nothing_private(monkeypatch, include_private):
    monkeypatch.setattr(cached_log, "_SLOW_SECONDS", 0)
    filler = " Retry the queue when the ledger is locked." * 3
    files = {
        "MEMORY.md": f"- [hushed](hushedname.md){filler}\n- Log in with {TOKEN}.{filler}\n",
        "hushedname.md": note(f"hushed, see [[hushedlink]] and `hushed_call()`.{filler}", type="user"),
        "team.md": f"See [[openlink]].{filler}",
    }
    commit("shop/.claude/memory", files, message="hushed")
    memkit.build(memkit.load("shop"), "local")
    assert b"hushed" in cache_file().read_bytes()

    monkeypatch.setenv("CI", "true")
    memkit.build(memkit.load("shop"), include_private=include_private)
    kept = all_kept()
    assert (b"hushed" in kept, TOKEN.encode() in kept, b"openlink" in kept) == (False, False, True)


def test_a_page_leaves_the_cache_with_its_record():
    commit("shop", {"memory-bank/a.md": "Use **the queue**.", "memory-bank/b.md": "Keep the ledger."})
    memkit.build(memkit.load("shop"))
    assert b"<strong>the queue" in all_kept()
    commit("shop", {"memory-bank/a.md": note("Use **the queue**.", private="true")})
    memkit.build(memkit.load("shop"))
    assert b"<strong>the queue" not in all_kept()


def test_reading_puts_no_secret_and_no_private_note_into_the_cache(cli):
    files = {
        "own.md": note("Dana is hushed.", private="true"),
        "key.md": f"Log in with {TOKEN}.",
        "team.md": "Be open.",
    }
    commit("shop/memory-bank", files)
    assert cli("ls", "shop").status == 0
    kept = all_kept()
    assert (b"hushed" in kept, TOKEN.encode() in kept, b"Be open" in kept) == (False, False, True)
