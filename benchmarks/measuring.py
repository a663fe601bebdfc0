"""What the benchmarks share: running a command, timing it, and printing a ratio with its target."""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

import probes

PYTHON = sys.executable
MEMKIT = str(Path(PYTHON).with_name("memkit"))


@contextmanager
def scratch_folder():
    """Work in a temporary folder, with a cache of its own, and print the head of the table."""
    with tempfile.TemporaryDirectory(prefix="memkit-bench-") as scratch, chdir(scratch):
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(MEMKIT_CACHE_DIR=f"{scratch}/cache", MEMKIT_STATE_DIR=f"{scratch}/state")
        # After a large commit git repacks in the background, which would run beside the first measurements.
        os.environ.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="gc.autoDetach", GIT_CONFIG_VALUE_0="false")
        print(f"{'Work':<46} {'memkit':>12} {'baseline':>12} {'ratio':>9} {'target':>7}")
        yield


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{done.args} failed:\n{done.stderr}")
    return done.stdout


def seconds(*command, **options):
    return probes.timed(lambda: output(*command, **options))


def best(times, *measures):
    """The least of several runs of each. They take turns, so a slow spell hits all alike."""
    return [
        min(column)
        for column in zip(*([measure() for measure in measures] for _ in range(times)), strict=True)
    ]


def report(work, ours, baseline, target, unit="s"):
    verdict = "met" if ours / baseline <= target else "MISSED"
    print(
        f"{work:<46} {ours:9.3f} {unit:<2} {baseline:9.3f} {unit:<2} {ours / baseline:8.3f}x {target:6g}x  {verdict}",
        flush=True,
    )
