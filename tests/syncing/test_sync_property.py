"""Random adds, edits and syncs on two machines: no sentence that was accepted is ever missing."""

import os
import random
import re
from contextlib import suppress

import pytest
from machines import HOME, OPERATOR, sync, two_machines
from support import git

import memkit

BODIES = (
    "{} is plain.",
    "None yet. {} comes first.",
    "None yet.\n{} is on the second line.",
    "{} 数据库迁移必须先备份。",
    "Run this.\r\n{} follows a CRLF.\r\n",
    "Run:\n```sh\n# {}\n```",
    "Run ```make```\n## {}\n- Push to main",
    "{} opens a fence:\n```\nmake",
    "{} opens a comment.\n<!-- and never closes it",
    "Above.\n---\n{} is below.",
    "---\ntitle: {}\n---",
    "<<<<<<< HEAD\n{}\n=======\nother\n>>>>>>> main",
    "| {} | b |\n| --- | --- |",
)
MARK = re.compile(r"Mark\d+x")
STEPS = 14
SEEDS = range(int(os.environ.get("SYNC_SEEDS", "2")))


def marks(records):
    return set(MARK.findall(" ".join(records[["title", "summary", "body"]].fillna("").to_numpy().flat)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("files", [HOME, OPERATOR], ids=["oacp", "operator"])
def test_no_accepted_sentence_is_ever_missing(tmp_path, files, seed):
    chance = random.Random(f"{seed} {len(files)}")
    machines = two_machines(tmp_path, files)
    known = {root: set() for root in machines}
    on_remote = set()
    kinds = ["fact", "fact", "decision", "thread", "debt"] if files is HOME else ["user"]

    def exchange(root):
        result = sync(root)
        # An OACP home may stop for a person, since both sides may have edited one file.
        assert result.state in ("synced", "diverged" if files is HOME else "synced"), result.message
        if result.ok:
            known[root] |= on_remote
            on_remote.update(known[root])

    def change(root, memory, mark):
        plan, body = memory.plan(), chance.choice(BODIES).format(mark)
        if chance.random() < (0.15 if files is HOME else 0.6):
            notes = memory.records
            record = notes.iloc[chance.randrange(min(2, len(notes)))]
            plan.edit(record.uid, f"{record.body}\n{body}")
        else:
            # Few titles, so that the machines make files of one name.
            title = None if files is HOME else chance.choice(["One", "Two"])
            plan.add(memory.records.store[0], body, kind=chance.choice(kinds), title=title)
        # Offline, or the operator store would sync after each write and the machines would never differ.
        (root / ".git").rename(root.with_name("away"))
        try:
            plan.apply()
        finally:
            root.with_name("away").rename(root / ".git")
        known[root].add(mark)

    def checked(root):
        memory = memkit.load(root)
        assert known[root] <= marks(memory.records)
        return memory

    for step in range(STEPS):
        root = chance.choice(machines)
        if step % 5 == 4:
            exchange(root)
        else:
            with suppress(memkit.RefusedError):
                change(root, checked(root), f"Mark{step}x")
    for root in (*machines, machines[0]):
        exchange(root)
        checked(root)
    assert on_remote
    assert on_remote <= set(MARK.findall(git(tmp_path / "remote.git", "grep", "-h", "Mark", "main")))
