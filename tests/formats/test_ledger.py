"""OSTwin's own query, list, search and cross-room context."""

from math import log

import pytest
from support import TOKEN, entry, write

import memkit


def load(*lines):
    return memkit.load(write("shop", {".agents/memory/ledger.jsonl": "".join(lines)}))


def ids(table):
    return list(table["id"])


def bare(id, summary, **fields):
    """Its tokens are the summary's and the kind."""
    return entry(id, summary, tags=[], ref="", **fields)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "bcd"),
        ({"kind": "code"}, "c"),
        ({"kind": "Code"}, ""),
        ({"ref": "EPIC-2"}, "d"),
        ({"room_id": "room-2"}, "cd"),
        ({"exclude_room": "room-2"}, "b"),
        ({"author_role": "qa"}, "d"),
        ({"tags": [" DB ", "money"]}, "bcd"),
        ({"tags": "db", "room_id": "room-2"}, "c"),
        ({"last_n": 2}, "cd"),
    ],
)
def test_query_combines_filters_over_live_entries(filters, expected):
    memory = load(
        entry("a", "Old."),
        entry("b", "New.", supersedes="a"),
        entry("c", "Snippet.", kind="code", room_id="room-2", tags=["db"]),
        entry("d", "Tested.", room_id="room-2", author_role="qa", ref="EPIC-2"),
    )
    assert ids(memory.ledger().query(**filters)) == list(expected)


@pytest.mark.parametrize(
    ("options", "kept", "cut"),
    [({}, range(50), 10), ({"cap": 20}, range(20), 40), ({"last_n": 55}, range(5, 55), 5)],
)
def test_the_cap_keeps_the_first_matches_and_says_how_many_it_cut(options, kept, cut):
    table = load(*(entry(f"m{n}", "x") for n in range(60))).ledger().query(**options)
    assert (ids(table), table.attrs["cut"]) == ([f"m{n}" for n in kept], cut)


def test_list_has_no_cap_and_previews_200_characters():
    table = load(*(entry(f"m{n}", "é" * 300, detail="Hidden.") for n in range(60))).ledger().list()
    assert len(table) == 60
    assert table.iloc[0].to_dict() == {
        "id": "m0",
        "ts": "2026-03-04T09:15:00Z",
        "kind": "decision",
        "room_id": "room-1",
        "ref": "EPIC-1",
        "tags": ["api", "money"],
        "summary_preview": "é" * 200,
    }


def test_search_scores_are_those_worked_out_by_hand():
    memory = load(
        bare("a", "retry retry queue", ts="2026-03-04T08:00:00Z"),
        bare("b", "retry", ts="2026-03-04T09:00:00Z", kind="code", detail="one two three"),
        bare("c", "retrying queues", ts="2026-03-04T09:30:00Z", kind="artifact"),
        bare("d", "cents in the books", ts="2026-03-04T10:00:00Z"),
    )

    def term(documents, count, length):
        rarity = log((4 - documents + 0.5) / (documents + 0.5) + 1)
        return rarity * count * 2.5 / (count + 1.5 * (0.25 + 0.75 * length / 4.25))

    # `c` matches only by substring, which does not add to a token's document count.
    a, b, c = term(2, 2, 4) + term(1, 1, 4), term(2, 1, 5), term(2, 1, 3) + term(1, 1, 3)
    found = memory.ledger().search("Retry queue retry")
    assert ids(found) == ["c", "a", "b"]
    assert list(found["score"]) == pytest.approx(
        [0.7 * c / a + 0.3 * 0.5, 0.7 + 0.3 * 0.25, 0.7 * b / a + 0.3 * 0.5**0.5]
    )


@pytest.mark.parametrize("ts", ["2020-01-01T00:00:00+00:00", "2020-01-01", None])
def test_a_timestamp_in_another_form_ranks_as_new(ts):
    memory = load(bare("old", "x", ts="2026-03-04T08:15:00Z"), bare("odd", "x", ts=ts), bare("new", "x"))
    found = memory.ledger().search("x")
    assert (ids(found), list(found["score"])) == (["odd", "new", "old"], pytest.approx([1, 1, 0.85]))


def test_search_returns_ten_by_default_and_knows_only_ascii():
    ledger = load(*(entry(f"m{n}", "迁移 plan") for n in range(60))).ledger()
    assert ids(ledger.search("plan")) == [f"m{n}" for n in range(10)]
    assert len(ledger.search("plan", max_results=1000)) == 60
    assert ids(ledger.search("迁移")) == ids(ledger.search("plan", exclude_room="room-1")) == []


def test_cross_room_context_is_grouped_by_kind():
    memory = load(
        entry("a", "No floats.", kind="warning", ref=None),
        entry("b", "POST /pay", kind="interface", detail="one\n" + "x" * 497),
        entry("c", "Ours.", room_id="room-2"),
        entry("d", "Strange.", kind="musing"),
    )
    context = memory.context("shop.ostwin", room="room-2")
    assert context.text == (
        "## Cross-Room Context (auto-generated)\n\n### Interfaces (API contracts & schemas)\n\n"
        f"- **[EPIC-1]** (room-1): POST /pay\n  ```\n  one\n{'x' * 496}...\n  ```\n"
        "\n### Warnings (things to watch out for)\n\n- **[?]** (room-1): No floats.\n"
    )
    assert ids(context.records.query("loaded")) == ["b", "a"]
    assert (context.used, context.limit, context.unit) == (3, 15, "entries")


def test_cross_room_context_takes_the_last_15_or_the_best_matches():
    memory = load(entry("first", "Webhooks are signed."), *(entry(f"m{n}", "x") for n in range(20)))

    def loaded(**options):
        return ids(memory.context("shop.ostwin", room="room-2", **options).records.query("loaded"))

    assert loaded() == [f"m{n}" for n in range(5, 20)]
    assert loaded(limit=1) == ["m19"]
    assert loaded(keywords="webhook handler") == ["first"]
    assert memory.context("shop.ostwin", room="room-1").text == "No cross-room context available yet."


def test_a_public_context_masks_a_secret_before_the_detail_is_cut():
    public = load(entry("a", "Deploy.", detail="x" * 480 + f" {TOKEN}")).public()
    assert public.context("shop.ostwin").text.endswith("x [REDACTED]\n  ```\n")
