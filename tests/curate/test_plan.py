import json

import pytest
from support import TOKEN, commit, entry, event, note, tree, write

import memkit
from memkit import ChangedError, MemkitError, RefusedError

NOTES, LEDGER = "shop/.claude/memory", "shop/.agents/memory/ledger.jsonl"
PROVENANCE = {"source_refs": ["a.py"], "created_from_session": "SES-001", "created_by_agent": "AGENT-001"}
STORES = ["org.oacp", "shop.oacp", "shop.ostwin", "shop.overdeck", "shop.claude", "shop.prd"]


@pytest.fixture
def top(tmp_path):
    files = {
        f"{NOTES}/MEMORY.md": "- [Uv](uv.md) — Use uv\n- [Me](me.md)\n",
        f"{NOTES}/uv.md": note("Pip is slow.", name="Uv", description="Use uv", type="feedback"),
        f"{NOTES}/me.md": note("Likes tea.", type="user"),
        LEDGER: entry("a", "Bill in cents"),
        "shop/.overdeck/memory/README.md": "x",
        "shop/.prd_plugin/state/memory.json": "[]",
        "oacp/projects/shop/memory/project_facts.md": "- Runs on Postgres.\n",
    }
    write(tmp_path / "top/oacp", event("20260304-pip", "Use pip.", "decision"))
    return write(tmp_path / "top", files)


def plan(top):
    return memkit.load(top).plan(agent="mira")


def live(top, store):
    records = memkit.load(top).query(store=store)
    return list(records.summary.where(records.summary != "", records.body))


@pytest.mark.parametrize(
    "select",
    [lambda f: f, lambda f: f.iloc[0], lambda f: f.uid, lambda f: list(f.uid) * 2, lambda f: f.uid.item()],
)
def test_records_are_chosen_by_frame_row_column_or_uid(top, select):
    memory = memkit.load(top)
    steps = memory.plan().archive(select(memory.query(kind="feedback"))).steps

    assert steps[["action", "uid", "files"]].to_numpy().tolist() == [
        ["archive", "shop.claude/uv", "MEMORY.md, archive/uv.md, uv.md"]
    ]


def test_a_plan_shows_itself_and_writes_nothing(top):
    before, planned = tree(top), plan(top).edit("shop.claude/uv", "<b>Fast</b>")

    assert "--- a/shop.claude/uv.md\n+++ b/shop.claude/uv.md\n" in planned.diff()
    assert "-Pip is slow.\n+<b>Fast</b>\n" in planned.diff()
    assert "1 step on 1 file, not applied" in repr(planned)
    assert "+&lt;b&gt;Fast" in planned._repr_html_()
    assert tree(top) == before


def test_one_refused_record_drops_the_whole_selection(top):
    planned = plan(top)
    with pytest.raises(RefusedError):
        planned.archive(["shop.claude/uv", "shop.ostwin/a"])

    assert (len(planned), planned.diff()) == (0, "")


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda p: p.add("shop.claude", " "), ValueError),
        (lambda p: p.add("shop.claude", 3), TypeError),
        (lambda p: p.add("nowhere", "x"), KeyError),
        (lambda p: p.edit("shop.claude/uv"), ValueError),
        (lambda p: p.retire("shop.claude/gone"), KeyError),
        (lambda p: p.only("nope"), KeyError),
    ],
)
def test_bad_arguments_raise_built_in_errors(top, call, error):
    with pytest.raises(error):
        call(plan(top))


def test_only_real_files_are_written(top, demo):
    commit(top / "shop")
    for memory, store in (
        (demo, "rides.claude"),
        (memkit.load(top).public(), "shop.claude"),
        (memkit.load(top / "shop", at="HEAD"), "shop.claude"),
    ):
        with pytest.raises(RefusedError, match="cannot be written"):
            memory.plan().add(store, "Text.")


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("fields", [{"body": f"Use {TOKEN}"}, {"title": TOKEN}, {"tags": [TOKEN]}])
def test_every_store_refuses_a_secret_without_repeating_it(top, store, fields):
    with pytest.raises(RefusedError, match="credential") as refusal:
        plan(top).add(store, **{"body": "x", **fields}, meta=PROVENANCE if store == "shop.prd" else None)

    assert TOKEN not in str(refusal.value)


def test_a_secret_can_be_edited_out_and_the_diff_hides_it(top):
    write(top / NOTES, {"uv.md": note(f"Use {TOKEN}", name="Uv")})
    planned = plan(top).edit("shop.claude/uv", "Use $GITHUB_TOKEN")
    planned.apply()

    assert TOKEN not in planned.diff() + (top / NOTES / "uv.md").read_text()


@pytest.mark.parametrize(
    "call",
    [
        lambda p, **option: p.promote("shop.claude/me", "org.oacp", **option),
        lambda p, **option: p.promote("shop.claude/me", "shop.oacp", **option),
        lambda p, **option: p.promote("shop.claude/me", "shop.ostwin", **option),
        lambda p, **option: p.edit("shop.claude/me", kind="project", **option),
        lambda p, **option: p.supersede("shop.claude/me", "Likes tea a lot.", kind="project", **option),
    ],
)
def test_making_a_private_record_public_takes_an_option(top, call):
    with pytest.raises(RefusedError, match="make_public"):
        call(plan(top))

    call(plan(top), make_public=True).apply()

    assert "Likes tea" in memkit.load(top).public().records.to_csv()


@pytest.mark.parametrize("verb", ["retire", "archive"])
def test_a_file_is_not_moved_out_of_a_private_glob(top, monkeypatch, verb):
    write(top, {"memkit.toml": '[[source]]\npath = "shop"\nprivate = [".claude/memory/uv.md"]\n'})
    monkeypatch.chdir(top)

    with pytest.raises(RefusedError, match="make it public"):
        getattr(memkit.load().plan(), verb)("shop.claude/uv")


@pytest.mark.parametrize("verb", ["supersede", "retire"])
def test_what_replaces_a_private_record_is_private(top, verb):
    write(top, {LEDGER: entry("a", "Hidden", private=True), f"{NOTES}/uv.md": note("Hidden", private="true")})
    write(top / "oacp", event("20260304-pip", "Hidden", private="true"))
    for uid in ("shop.ostwin/a", "shop.claude/uv", "org.oacp/20260304-090000-pip"):
        getattr(plan(top), verb)(uid, "Still hidden").apply()

    assert list(memkit.load(top).public().records.body) == ["Runs on Postgres."]


@pytest.mark.parametrize(
    ("uid", "to", "kind"),
    [
        ("shop.claude/uv", "shop.overdeck", "feedback"),
        ("shop.claude/uv", "shop.ostwin", "convention"),
        ("shop.claude/uv", "shop.oacp", "fact"),
        ("shop.claude/uv", "shop.prd", "repo_fact"),
        ("shop.ostwin/a", "org.oacp", "decision"),
        ("shop.ostwin/a", "shop.oacp", "decision"),
        ("shop.ostwin/a", "shop.claude", "project"),
    ],
)
def test_a_record_is_promoted_across_tools_once_with_its_origin(top, uid, to, kind):
    for _ in range(2):
        plan(top).promote(uid, to, meta=PROVENANCE if to == "shop.prd" else None).apply()

    memory = memkit.load(top)
    citing = memory.links.query("target == @uid").source
    records = memory.query(store=to)
    assert list(records[records.uid.isin(citing)].kind) == [kind]


def test_a_longer_text_is_not_taken_for_an_earlier_promotion(top):
    write(top, {"oacp/projects/shop/memory/project_facts.md": "- A rule: never bill in cents.\n"})

    assert len(plan(top).promote("shop.ostwin/a", "shop.oacp")) == 1


def test_promotion_goes_one_tier_up_by_default(top):
    memory = memkit.load(top)
    memory.plan().promote(memory.query(store="shop.oacp")).apply()

    assert memory.reload().query(kind="event")[["store", "project", "body"]].to_numpy().tolist() == [
        ["org.oacp", "shop", "Runs on Postgres."]
    ]


SAVED = r"""{
  "format": "memkit-plan", "version": 1,
  "steps": [{"id": "1", "action": "add", "store": "shop.claude", "uid": null, "reason": "", "paths": ["new.md"]}],
  "diff": [],
  "changes": [
    {"store": "shop.claude", "path": "new.md", "mode": "write", "before_sha256": null, "lines": ["New.\r\n"]},
    {"store": "shop.claude", "path": "old.md", "mode": "write", "base64": null,
     "before_sha256": "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"},
    {"store": "shop.ostwin", "path": "ledger.jsonl", "mode": "append", "before_sha256": null,
     "lines": ["{\"id\": \"b\", \"summary\": \"Saved\"}\n"]}
  ]
}"""


def test_a_saved_plan_of_version_1_still_applies(top, tmp_path):
    write(top / NOTES, {"old.md": "a"})
    memkit.load(top).load_plan(write(tmp_path, {"plan.json": SAVED}) / "plan.json").apply()

    assert (top / NOTES / "new.md").read_bytes() == b"New.\r\n"
    assert not (top / NOTES / "old.md").exists()
    assert live(top, "shop.ostwin") == ["Bill in cents", "Saved"]


def test_a_saved_plan_applies_once_on_another_machine(top, tmp_path):
    write(top / NOTES, {"uv.md": note("Café", name="Uv").encode("utf-16")})
    planned = plan(top).archive("shop.claude/uv").add("shop.ostwin", "New").add("org.oacp", "New")
    planned.save("plan.json")
    other = write(tmp_path / "other", tree(top))
    loaded = memkit.load(other).load_plan("plan.json")
    assert (loaded.diff(), loaded.steps.to_dict()) == (planned.diff(), planned.steps.to_dict())

    loaded.apply()

    assert live(other, "shop.ostwin") == ["Bill in cents", "New"]
    with pytest.raises(ChangedError):
        memkit.load(other).load_plan("plan.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"path": "../notes.md"}, "not one of"),
        ({"lines": [TOKEN]}, "credential"),
        ({"store": "org.oacp", "path": "recent.md"}, "coordinator"),
        ({"store": "org.oacp", "path": "events/20260304-090000-pip.md"}, "never changed"),
        ({"store": "shop.ostwin", "path": "ledger.jsonl"}, "rewrite"),
        ({"store": "gone.claude"}, "not loaded"),
        ({"lines": 3}, "not a saved plan"),
    ],
)
def test_a_saved_plan_obeys_the_write_rules(top, tmp_path, change, message):
    saved = json.loads(SAVED)
    write(tmp_path, {"plan.json": json.dumps(saved | {"changes": [saved["changes"][0] | change]})})

    with pytest.raises(MemkitError, match=message):
        memkit.load(top).load_plan("plan.json")


@pytest.mark.parametrize(
    "words",
    [
        ("add", "shop.claude", "New"),
        ("edit", "shop.claude/uv", "--body=New"),
        ("supersede", "shop.claude/uv", "New"),
        ("promote", "shop.claude/uv", "--to=shop.overdeck"),
        ("retire", "shop.claude/uv"),
        ("archive", "shop.claude/uv"),
        ("restore", "shop.claude/old"),
    ],
)
def test_each_command_previews_writes_and_is_undone(top, cli, monkeypatch, words):
    before = tree(
        write(top, {f"{NOTES}/archive/old.md": "Old.\n", "memkit.toml": '[[source]]\npath = "."\n'})
    )
    monkeypatch.chdir(top)

    preview = cli(*words, "--dry-run")
    assert (preview.status, preview.out[:4], tree(top)) == (0, "--- ", before)
    assert cli(*words)[:2] == (0, preview.out)
    assert tree(top) != before
    assert cli("curate", "--undo").status == 0
    assert tree(top) == before


def test_a_refusal_exits_1_and_a_mistake_2(top, cli):
    assert cli("archive", "shop.ostwin/a", top).status == 1
    assert cli("archive", "shop.ostwin/none", top).status == 2
    assert cli("curate", "--undo").status == 1


@pytest.mark.parametrize("format", ["oacp", "ostwin", "overdeck", "octo", "claude", "prd"])
def test_a_new_store_is_healthy_writable_and_never_overwritten(tmp_path, home, cli, monkeypatch, format):
    assert cli("init", format, "shop").status == 0
    monkeypatch.chdir(tmp_path / "shop")
    memory = memkit.load()
    assert (list(memory.stores.format), len(memory.records), len(memory.check())) == ([format], 0, 0)

    memory.plan().add(
        memory.stores.store.item(), "Uses uv.", meta=PROVENANCE if format == "prd" else None
    ).apply()
    before = tree(tmp_path), tree(home)

    assert cli("init", format) == (0, "", "Everything is already there.\n")
    assert (tree(tmp_path), tree(home)) == before
    assert len(memory.reload().records) == 1


@pytest.mark.parametrize("words", [("notes",), ("wiki",), ("oacp", "--project=../x")])
def test_init_creates_nothing_for_bad_arguments(tmp_path, cli, words):
    assert (cli("init", *words).status, tree(tmp_path)) == (2, {})


def test_a_scratch_copy_of_a_public_view_has_nothing_private(top, tmp_path):
    before = tree(top)
    copy = memkit.load(top).public().scratch(tmp_path / "copy")
    copy.plan().add("shop.claude", "New").apply()

    assert tree(top) == before
    assert not [path for path, data in tree(tmp_path / "copy").items() if b"tea" in data or b"me.md" in data]
