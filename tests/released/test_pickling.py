import pickle

from support import commit

import memkit


def test_a_memory_and_its_plan_can_be_pickled_after_its_history_and_its_site(tmp_path):
    commit(tmp_path / "shop", {".claude/agent-memory/helper/MEMORY.md": "- Bill in cents\n"})
    history = (memory := memkit.load("shop")).history()
    memkit.build(memory)
    assert pickle.loads(pickle.dumps(memory)).history().equals(history)
    (plan := memory.plan()).archive(memory.records.uid[0])
    assert pickle.loads(pickle.dumps(plan)).diff() == plan.diff() != ""


def test_the_suggested_plan_can_be_pickled():
    plan = memkit.demo().suggest()
    assert pickle.loads(pickle.dumps(plan)).diff() == plan.diff() != ""
