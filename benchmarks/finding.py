"""What finding instruction files among 100,000 source files adds to a load, against `git status`.

python benchmarks/finding.py
"""

import subprocess
import tempfile
import time
from pathlib import Path

from shapes import repository

import memkit

FILES, TARGET = 100_000, 2


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main():
    files = {f"src/{n % 50}/{n % 5000}/{n}.py": "" for n in range(FILES)}
    files |= {
        "CLAUDE.md": "Rules",
        "memory-bank/a.md": "Note",
        **{f"src/{n}/AGENTS.md": "Rules" for n in range(20)},
    }
    with tempfile.TemporaryDirectory() as scratch:
        top = repository(Path(scratch, "shop"), [files])
        works = (
            lambda: subprocess.run(["git", "-C", top, "status", "--short"], check=True),
            lambda: memkit.load(top, instructions="off"),
            lambda: memkit.load(top),
        )
        status, without, read = map(
            min, zip(*([seconds(work) for work in works] for _ in range(5)), strict=True)
        )
    ratio = (read - without) / status
    print(f"git status {status:.2f} s; load {without:.2f} s, and {read:.2f} s with instruction files")
    print(f"added: {ratio:.1f} times git status; target {TARGET}: {'met' if ratio <= TARGET else 'MISSED'}")


if __name__ == "__main__":
    main()
