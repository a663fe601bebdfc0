"""What testing the evidence of 5,000 claims adds to a warm `memkit check`, against the same check without verdicts.

python benchmarks/rechecking.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import memkit

CLAIMS = 5000
IN_A_FILE = 10
LIMIT_SECONDS = 1.0
FILLER = "".join(f"def helper_{n}(value):\n    return value + {n}\n" for n in range(200))


def commit(top):
    for words in ("add -A", "-c user.name=Tester -c user.email=tester@example.com commit -qm Update"):
        subprocess.run(["git", "-C", top, *words.split()], check=True)


def make_repository(top):
    subprocess.run(["git", "init", "-q", top], check=True)
    for folder in (".claude/memory", "src"):
        (top / folder).mkdir(parents=True)
    for file in range(CLAIMS // IN_A_FILE):
        numbers = range(file * IN_A_FILE, (file + 1) * IN_A_FILE)
        (top / f"src/part{file}.py").write_text(FILLER + "".join(f"LIMIT_{n} = {n}\n" for n in numbers))
        (top / f".claude/memory/part{file}.md").write_text("".join(f"- Limit {n} is {n}.\n" for n in numbers))
    commit(top)


def evidence_for(number):
    """One claim in fifty searches all of the code."""
    if number % 50 == 0:
        return {"glob": "src/**", "absent": f"OLD_LIMIT_{number}"}
    return {"file": f"src/part{number // IN_A_FILE}.py", "quote": f"LIMIT_{number} = {number}"}


def check_seconds(top):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "memkit", "check", top], capture_output=True, check=False)
    return time.perf_counter() - start


def warm_seconds(top):
    return min(check_seconds(top) for _ in range(4))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            HOME=scratch, MEMKIT_CACHE_DIR=f"{scratch}/cache", MEMKIT_STATE_DIR=f"{scratch}/state"
        )
        top = Path(scratch, "shop")
        make_repository(top)
        without = warm_seconds(top)
        memory = memkit.load(top)
        entries = [
            {"claim": row.claim, "verdict": "holds", "evidence": [evidence_for(int(row.text.split()[1]))]}
            for row in memory.claims().itertuples()
        ]
        assert memory.audit().record({"claims": entries}).claims == CLAIMS
        commit(top)
        warm = warm_seconds(top)
        (top / "src/part1.py").write_text(FILLER)
        commit(top)
        changed = check_seconds(top)
    print(f"without verdicts {without:.2f} s")
    for label, seconds in (("warm", warm), ("after a commit that breaks ten", changed)):
        print(f"{label} {seconds:.2f} s ({seconds / without:.2f}x, {seconds - without:+.2f} s)")
    return warm - without > LIMIT_SECONDS


if __name__ == "__main__":
    sys.exit(main())
