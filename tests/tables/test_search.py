import json
from functools import cache

import bm25s
import pytest
import Stemmer
from support import entry, note, write

import memkit


@pytest.fixture
def memory(tmp_path):
    ledger = [
        entry(
            "retry", "Failed payments are retried three times", tags=["billing"], ts="2026-01-10T10:00:00Z"
        ),
        entry("old", "Payments were retried nightly", room_id="room-2"),
        entry("new", "The queue drains hourly", kind="convention", supersedes="old", author_role="qa"),
        entry("snake", "Call check_tool_call first"),
        entry("camel", "UserService.create_user sends mail"),
        entry("zh", "数据库迁移必须先备份"),
        entry("ja", "デプロイの前にテストを実行する"),
    ]
    channel = '{"id": "raw", "body": "retry retry retry payments"}'
    return memkit.load(
        write(
            tmp_path / "shop",
            {".agents/memory/ledger.jsonl": "".join(ledger), ".war-rooms/r/channel.jsonl": channel},
        )
    )


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("tool_call", "snake"),
        ("create_user", "camel"),
        ("userservice", "camel"),
        ("service", "camel"),
        ("迁移", "zh"),
        ("库", "zh"),
        ("テスト", "ja"),
        ("billing", "retry"),
        ("How often do we retry a payment that fails?", "retry"),
        ("What do we know about draining?", "new"),
    ],
)
def test_the_best_match_comes_first(memory, query, first):
    assert memory.search(query).id[0] == first


@pytest.mark.parametrize("query", ["", "the", "zebra", "(["])
def test_no_match_is_an_empty_table(memory, query):
    assert list(memory.search(query).columns) == [*memory.records.columns, "score", "snippet", "match_line"]
    assert memory.search(query).empty


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({"category": "rule"}, ["new"]),
        ({"tags": ["BILLING", "none"], "kind": "decision"}, ["retry"]),
        ({"author": "qa", "project": "shop", "format": "ostwin", "ref": "EPIC-1"}, ["new"]),
        ({"room_id": "room-2"}, []),
        ({"room_id": "room-2", "status": "all"}, ["old"]),
        ({"status": ["superseded"]}, ["old"]),
        ({"since": "2026-01-10", "until": "2026-01-10"}, ["retry"]),
        ({"tier": "room"}, ["raw"]),
    ],
)
def test_filters(memory, filters, ids):
    assert memory.query(**filters).id.tolist() == ids


def test_search_filters_before_it_limits(memory):
    assert memory.search("payments", limit=1, status="superseded").id.tolist() == ["old"]


@pytest.mark.parametrize("filters", [{"category": "rules"}, {"since": "01/02/2026"}])
def test_a_bad_filter_is_an_error(memory, filters):
    with pytest.raises(ValueError, match=r"Use one of|ambiguous"):
        memory.query(**filters)


def test_the_command_keeps_the_librarys_order_and_highlights(memory, cli, monkeypatch):
    assert memory.search("retry").id.tolist() == ["raw", "retry"]
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    out = cli("search", "retry", "shop").out
    assert out.index("shop.ostwin/retry") > out.index("shop.ostwin.rooms/raw")
    assert "\x1b[1;33mretried" in out


@pytest.fixture
def notes(tmp_path):
    files = {
        "MEMORY.md": "- [Ports](ports.md) — tunnels to staging\n",
        "ports.md": "# Ports\n\n" + "Transport steps.\n\n" * 40 + "To reach staging,\ncall PortForward.",
        "shell.md": "Run scripts/stop.sh and read server_status, as the server says. It is C++.",
        "near.md": "Stop, server. Server status: stop, stop. Forward a port in sh or C, port by port. Says who?",
        "garden.md": note("Đăng nhập. นี่คือการทดสอบระบบ हिन्दी", name="Languages"),
        "db.md": "The database migration keeps data, and data keeps. हिन्दू password: Correcthorsebattery9",
    }
    return memkit.load(write(tmp_path / "shop/.claude/memory", files))


@pytest.mark.parametrize(
    ("query", "first", "shown"),
    [
        ("PortForward", "ports", "PortForward"),
        ("server_status", "shell", "server_status"),
        ("`stop.sh`", "shell", "stop.sh"),
        ("C++", "shell", "C++"),
        ('"server says" stop', "shell", "server says"),
        ("ทดสอบ", "garden", "ทดสอบ"),
        ("dang", "garden", "Đăng"),
        ("garden", "garden", ""),
        ("tunnels", "ports", "tunnels"),
        ("migrating", "db", "migration"),
    ],
)
def test_the_exact_text_is_first_and_in_the_snippet(notes, query, first, shown):
    hits = notes.search(query)
    assert (hits.id[0], shown in hits.snippet[0], hits.attrs["corrected"]) == (first, True, {})


def test_a_word_with_combining_marks_stays_whole(notes):
    assert notes.search("हिन्दी").id.tolist() == ["garden"]


@pytest.mark.parametrize(
    ("typed", "meant"), [("migartion", "migration"), ("databse", "database"), ("datab", "database")]
)
def test_a_slip_gets_the_nearest_word_saying_so(notes, cli, typed, meant):
    done = cli("search", typed, "shop")
    assert "shop.claude/db" in done.out
    assert f"“{typed}”, so these are the results for “{meant}”" in done.err


def test_the_nearest_word_is_never_a_secret(notes):
    assert notes.search("correcthorse").attrs["corrected"] == {"correcthorse": "correcthorsebattery9"}
    assert notes.masked().search("correcthorse").attrs["corrected"] == {"correcthorse": "…"}


def test_a_pointer_and_its_topic_are_one_result_at_the_line_that_matched(notes):
    assert notes.search("staging")[["id", "match_line"]].values.tolist() == [["ports", 83]]
    assert notes.search("PortForward").match_line[0] == 84
    assert notes.search("staging", kind="pointer").path.tolist() == ["MEMORY.md"]


def test_real_questions_find_their_answers(corpus):
    load, ranks = cache(lambda folder: memkit.load(corpus / folder)), []
    for asked in map(json.loads, (corpus.parent / "questions.jsonl").read_text().splitlines()):
        memory = load(asked["folder"])
        hits = [memory._snapshot.by_uid[uid] for uid in memory.search(asked["question"], 5).uid]
        ranks += [
            rank
            for rank, r in enumerate(hits)
            for answer in asked["answers"]
            if (memory._snapshot.by_name[r.store].store.root / r.path).match(answer["path"])
            and (r.shape == "file" or r.line <= answer["line"] <= r.end_line)
        ][:1]
    print(f"first: {ranks.count(0)}, in the first five: {len(ranks)}")
    assert ranks.count(0) >= 48
    assert len(ranks) >= 59


def test_it_ranks_at_least_as_well_as_stock_bm25s(corpus, tmp_path):
    """An index line's hook is the question, and the topic file that it points to the answer."""
    real = memkit.load(corpus)
    records = real.records.set_index("uid")
    links = real.links.dropna(subset="target").query("relation == 'link'")
    pairs = [
        (records.body[s].partition(" — ")[2], t)
        for s, t in links[["source", "target"]].values
        if " — " in records.body[s]
    ]
    bodies = records.body[records.kind != "pointer"]
    memory = memkit.load(
        write(tmp_path / "n", {f"{n}.md": note(body, title="-") for n, body in enumerate(bodies)})
    )
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    stock = bm25s.BM25()
    stock.index(bm25s.tokenize(bodies.tolist(), **options), show_progress=False)

    def reciprocal_rank(ranked, answer):
        uids = [bodies.index[int(n)] for n in ranked]
        return 1 / (uids.index(answer) + 1) if answer in uids else 0

    ours = sum(reciprocal_rank(memory.search(question).id, answer) for question, answer in pairs)
    theirs = sum(
        reciprocal_rank(stock.retrieve(bm25s.tokenize(q, **options), k=10, show_progress=False)[0][0], a)
        for q, a in pairs
    )
    print(f"{len(pairs)} questions: memkit {ours / len(pairs):.3f}, bm25s {theirs / len(pairs):.3f}")
    assert len(pairs) > 100
    assert ours >= theirs


def test_a_tables_head_is_shown_with_its_first_row(tmp_path):
    table = "Intro\n\n| Keywords | File |\n|---|---|\n| deploy | steps |\n| refund | billing |\n"
    memory = memkit.load(write(tmp_path / "shop", {"memory-bank/a.md": table}))
    found = {word: memory.search(word).iloc[0] for word in ("keywords", "deploy", "refund")}
    assert [row.match_line for row in found.values()] == [3, 5, 6]
    assert ["deploy" in row.snippet for row in found.values()] == [True, True, False]


def test_the_name_of_an_index_finds_none_of_its_entries():
    write("shop/.claude/memory", {"MEMORY.md": "- Ports are fixed\n- The worker ran out of memory\n"})
    assert list(memkit.load("shop").search("out of memory").body) == ["The worker ran out of memory"]


@pytest.mark.parametrize(
    ("text", "asked", "marked"),
    [
        ("先跑測試再合併", "测试", "測試"),
        ("先跑测试再合并", "測試", "测试"),
        ("Playwright drives the browser", "playwrite", "Playwright"),
        ("Keep the graphics small", "graffics", "graphics"),
        ("The nightly job", "nitly", "nightly"),
    ],
)
def test_a_word_in_other_characters_or_written_by_ear_is_found(tmp_path, text, asked, marked):
    write(tmp_path / "shop", {"memory-bank/a.md": text, "memory-bank/b.md": "Other words 其他"})
    hits = memkit.load("shop").search(asked)
    assert (hits.path.tolist(), hits.attrs["matched"]) == (["a.md"], [marked])
