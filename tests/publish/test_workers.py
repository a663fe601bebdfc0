import os
import sys
from contextlib import closing
from functools import partial

import pytest
from support import entry, tree, write

import memkit
from memkit.publish import workers
from memkit.publish.build import output
from memkit.publish.workers import Workers


@pytest.fixture
def eager(monkeypatch):
    """Every job waits for a process, as long as there is one."""
    monkeypatch.setattr(workers, "_WORTH_SECONDS", 0)
    monkeypatch.setattr(workers, "_spare_cores", lambda: 2)
    results = Workers.results

    def once_taken(self):
        while self._waiting and all(feeder.is_alive() for feeder in self._feeders):
            self._feeders[0].join(0.01)
        return results(self)

    monkeypatch.setattr(Workers, "results", once_taken)


def done(*jobs):
    with closing(Workers()) as pool:
        for job in jobs:
            pool.submit(job)
        return pool.results()


def test_jobs_run_in_processes_that_end_with_the_pool(eager):
    processes = set(done(*[os.getpid] * 5))
    assert processes
    assert os.getpid() not in processes
    for process in processes:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


def test_quick_jobs_start_no_process():
    assert done(*[os.getpid] * 5) == [os.getpid()] * 5


def test_an_error_in_a_process_is_raised_here(eager):
    with pytest.raises(FileNotFoundError, match="absent"):
        done(partial(os.stat, "absent"))


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [(sys, "executable", "absent"), (sys, "executable", None), (workers, "code_version", lambda: "older")],
)
def test_without_a_usable_process_the_jobs_are_done_here(eager, monkeypatch, owner, name, value):
    monkeypatch.setattr(owner, name, value)
    assert done(*[os.getpid] * 3) == [os.getpid()] * 3


def test_a_module_in_the_working_folder_is_not_run(eager, tmp_path):
    write(tmp_path, {"pickle.py": "open('ran', 'w')"})
    assert done(os.getpid) != [os.getpid()]
    assert not (tmp_path / "ran").exists()


def test_pages_drawn_elsewhere_are_the_same_and_are_reused(tmp_path, monkeypatch, request):
    ledger = "".join(
        entry(f"e{n}", f"Retry the queue {n} <b>times</b>", supersedes=f"e{n - 3}") for n in range(12)
    )
    memory = memkit.load(write(tmp_path / "shop", {".agents/memory/ledger.jsonl": ledger}))
    expected = tree(memkit.build(memory, "alone", now="2026-12-25").path)
    request.getfixturevalue("eager")
    monkeypatch.setattr(output, "_BATCH", 3)
    # A process imports memkit afresh, so only this one is kept from drawing records.
    monkeypatch.setattr("memkit.publish.pages.records._body", None)
    assert tree(memkit.build(memory, "shared", now="2026-12-25").path) == expected
    monkeypatch.setattr(Workers, "submit", None)
    assert tree(memkit.build(memory, "shared", now="2026-12-25").path) == expected
