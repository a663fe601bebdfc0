import fcntl
import io
import json
import os
import pkgutil
import sys
import threading

import pytest
from support import entry, event, note, tree, write

import memkit
from memkit import ChangedError, MemkitError, RefusedError
from memkit.storage.folders import state_folder

NOTES, LEDGER = "shop/.claude/memory", "shop/.agents/memory/ledger.jsonl"
INDEX = f"{NOTES}/MEMORY.md"
SUMMARIES = "shop/.prd_plugin/state/sessions/shared/promoted-session-summaries.jsonl"
FILES = {
    INDEX: "- Keep this line\n- [Uv](uv.md)\n",
    f"{NOTES}/uv.md": note("Use uv."),
    LEDGER: entry("a", "Old"),
    SUMMARIES: '{"id": "s", "summary": "Old"}\n',
    "projects/shop/memory/decision_log.md": "# Decision Log\n",
    **event("20260304-old", "Old"),
}
APPENDED = {"shop.ostwin": "a", "org.oacp": "20260304-090000-old", "shop.prd": "s"}
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def top(tmp_path):
    return write(tmp_path / "top", FILES)


def load(top):
    return memkit.load(top, top / "shop")


def texts(top, **filters):
    records = load(top).query(**filters)
    return sorted(records.summary + records.body)


def moving(top):
    """A plan that creates, changes and deletes files."""
    memory = load(top)
    return memory.plan().archive([memory.query(store="shop.claude").uid.iloc[0], "shop.claude/uv"])


def test_a_changed_file_stops_the_whole_plan(top):
    plan = moving(top).add("shop.ostwin", "New")
    before = tree(write(top, {INDEX: "- Theirs\n"}))

    with pytest.raises(ChangedError, match=r"MEMORY\.md changed"):
        plan.apply()
    assert tree(top) == before


def test_a_change_in_the_middle_of_an_apply_is_noticed(top, monkeypatch):
    plan, replace = moving(top), os.replace
    expected = tree(top) | {INDEX: b"- Theirs\n"}

    def racing(source, target):
        if "archive" in str(target):
            write(top, {INDEX: "- Theirs\n"})
        replace(source, target)

    monkeypatch.setattr(os, "replace", racing)
    with pytest.raises(ChangedError):
        plan.apply()
    assert tree(top) == expected


def test_a_failed_write_takes_the_others_back(top):
    plan = moving(top).add("org.oacp", "New")
    (top / "org-memory/events").rename(top / "moved")
    before = tree(write(top, {"org-memory/events": "a file in the way"}))

    with pytest.raises(MemkitError, match="Nothing was changed"):
        plan.apply()
    assert tree(top) == before


def test_a_file_keeps_its_mode_and_a_plan_applies_once(top):
    (top / INDEX).chmod(0o600)
    plan = load(top).plan().add("shop.claude", "New")
    plan.apply()

    assert (top / INDEX).stat().st_mode & 0o777 == 0o600
    with pytest.raises(RefusedError, match="already applied"):
        plan.apply()


def test_a_store_may_be_behind_a_symlink_but_not_a_folder_inside_it(top, tmp_path):
    (tmp_path / "link").symlink_to(top)
    load(tmp_path / "link").plan().add("shop.claude", "New").apply()
    (top / NOTES / "archive").symlink_to(write(tmp_path / "elsewhere", {"x": ""}))

    with pytest.raises(RefusedError, match="symlink"):
        moving(top).apply()
    assert "New" in texts(top)


def test_an_append_waits_for_the_owners_lock(top):
    writer = threading.Thread(target=load(top).plan().add("shop.ostwin", "Ours").apply)
    with open(top / LEDGER, "a") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        writer.start()
        writer.join(0.3)
        ledger.write(entry("b", "Theirs"))
    writer.join()

    index = json.loads((top / LEDGER).with_name("index.json").read_text())
    assert [line["summary"] for line in index["entries"]] == ["Old", "Theirs", "Ours"]


def test_undo_restores_every_byte_once(top):
    before = tree(top)
    moving(top).apply()
    assert tree(top) != before
    assert (state_folder() / "journal/last.json").exists()

    memkit.undo()

    assert (tree(top), (top / NOTES / "archive").exists()) == (before, False)
    with pytest.raises(RefusedError, match="no apply to undo"):
        memkit.undo()


def test_undo_refuses_if_a_file_has_changed(top):
    moving(top).apply()
    before = tree(write(top, {INDEX: "- Theirs\n"}))

    with pytest.raises(ChangedError):
        memkit.undo()
    assert tree(top) == before


@pytest.mark.parametrize("store", APPENDED)
@pytest.mark.parametrize("verb", ["add", "supersede", "retire"])
def test_undoing_an_append_adds_a_retraction(top, store, verb):
    plan = load(top).plan()
    if verb == "add":
        plan.add(store, "New", kind="session-summary" if store == "shop.prd" else None)
    else:
        getattr(plan, verb)(f"{store}/{APPENDED[store]}", "New")
    plan.apply()
    written = {path: data for path, data in tree(top).items() if not path.endswith("index.json")}

    memkit.undo()

    assert all(tree(top)[path].startswith(data) for path, data in written.items())
    assert [text for text in texts(top, store=store) if not text.endswith(": undone")] == ["Old"]


def test_an_append_is_undone_after_others_have_appended(top):
    load(top).plan().add("shop.ostwin", "New").apply()
    write(top, {LEDGER: (top / LEDGER).read_text() + entry("b", "Theirs")})
    memkit.undo()

    assert texts(top, store="shop.ostwin", kind="decision") == ["Old", "Theirs"]


def in_child(work):
    """A real process, forked so that pandas is imported only once. Returns its id."""
    if pid := os.fork():
        return pid
    try:
        os._exit(work() or 0)
    finally:
        os._exit(70)


def status_of(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def killed_at(step, work):
    """Whether `work` got as far as its nth file operation, at which its process died."""

    def child():
        left = iter(range(step, -1, -1))

        def hook(name, arguments):
            writes = name == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or name in ("os.rename", "os.link", "os.remove")) and not next(left):
                os._exit(9)

        sys.addaudithook(hook)
        work()

    status = status_of(in_child(child))
    assert status in (0, 9)
    return status == 9


def each_kill(tmp_path, monkeypatch, prepare):
    """A fresh set of stores for each step at which the work can be killed."""
    for step in range(200):
        monkeypatch.setenv("MEMKIT_STATE_DIR", str(tmp_path / f"state-{step}"))
        top = write(tmp_path / f"top-{step}", FILES)
        if not killed_at(step, prepare(top)):
            assert step > 15
            return
        yield top
    pytest.fail("the work never finished")


def test_a_kill_at_any_step_is_settled_by_the_next_run(tmp_path, monkeypatch, cli):
    outcomes = set()
    for top in each_kill(
        tmp_path, monkeypatch, lambda top: moving(top).add("org.oacp", "New").add("shop.ostwin", "New").apply
    ):
        interrupted = not load(top).check(select=["unfinished-apply"]).empty
        assert ("apply was completed" in cli("curate", top).err) == interrupted
        outcomes.add(interrupted)
        if not interrupted:
            assert tree(top) == {path: text.encode() for path, text in FILES.items()}
            continue
        assert texts(top) == ["New", "New", "Old", "Old", "Old"]
        assert texts(top, status="archived") == ["- Keep this line", "Use uv."]
        assert json.loads((top / LEDGER).with_name("index.json").read_text())["count"] == 2
        assert not [path for path in tree(top) if "memkit" in path]
    assert outcomes == {True, False}


def test_a_kill_and_then_an_edit_by_hand_lose_no_text(tmp_path, monkeypatch, cli):
    outcomes = set()
    for top in each_kill(tmp_path, monkeypatch, lambda top: moving(top).apply):
        write(top, {INDEX: (top / INDEX).read_text() + "- By hand\n"})
        cli("curate", top)

        kept, archived = texts(top, store="shop.claude"), texts(top, status="archived")
        assert (kept, archived) in (
            (["By hand", "Keep this line", "Use uv.", "[Uv](uv.md)"], []),
            (["By hand"], ["- Keep this line", "Use uv."]),
        )
        assert not [path for path in tree(top) if "memkit" in path]
        outcomes.add(len(archived))
    assert outcomes == {0, 2}


def test_a_ledger_line_that_a_kill_cut_short_is_finished(top, cli):
    plan = load(top).plan().add("shop.ostwin", "New")

    def child():
        os.fsync = lambda descriptor: (top / LEDGER).read_text() != FILES[LEDGER] and os._exit(9)
        plan.apply()

    assert status_of(in_child(child)) == 9
    whole = (top / LEDGER).read_bytes()
    write(top, {LEDGER: whole[:-40]})
    cli("curate", top)

    assert (top / LEDGER).read_bytes() == whole


@pytest.mark.parametrize("one_user", [True, False])
def test_eight_processes_appending_at_once_lose_nothing(top, tmp_path, one_user):
    from memkit.cli import main

    stores, (gate, opener) = ("shop.ostwin", "org.oacp", "shop.oacp"), os.pipe()

    def start(n):
        def child():
            os.close(opener)
            os.environ["MEMKIT_STATE_DIR"] = str(tmp_path / f"state-{0 if one_user else n}")
            os.read(gate, 1)
            words = ["--kind=decision", "--title=Same", str(top), str(top / "shop")]
            return max(main(["add", store, f"Writer {n}", *words[2:], *words[:2]]) for store in stores)

        return in_child(child)

    children = [start(n) for n in range(8)]
    os.close(opener)
    os.close(gate)

    assert [status_of(pid) for pid in children] == [0] * 8
    for store in stores:
        found = " ".join(texts(top, store=store))
        assert [found.count(f"Writer {n}") for n in range(8)] == [1] * 8
    assert json.loads((top / LEDGER).with_name("index.json").read_text())["count"] == 9


@pytest.mark.parametrize("fails", [False, True])
def test_a_locked_ledger_is_never_opened_a_second_time(top, monkeypatch, fails):
    """Windows shuts every other handle out of a locked file. This imitates that; it does not run Windows."""

    def guarded(real):
        def call(path, *arguments, **options):
            if str(path) == str(top / LEDGER):
                with io.FileIO(path) as probe:
                    fcntl.flock(probe, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return real(path, *arguments, **options)

        return call

    plan, index = load(top).plan().add("shop.ostwin", "New"), (top / LEDGER).with_name("index.json")
    for name in ("builtins.open", "io.open", "os.open", "os.truncate"):
        monkeypatch.setattr(name, guarded(pkgutil.resolve_name(name)))
    if fails:
        index.mkdir()
        with pytest.raises(MemkitError, match="Nothing was changed"):
            plan.apply()
        assert (top / LEDGER).read_text() == FILES[LEDGER]
    else:
        plan.apply()
        assert [line["summary"] for line in json.loads(index.read_text())["entries"]] == ["Old", "New"]
