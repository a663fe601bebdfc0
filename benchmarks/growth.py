"""Time awkward memory at one size and at a tenth of it. A ratio near 10 is in proportion; 100 is quadratic.

python benchmarks/growth.py [WORD]

WORD selects the shapes whose name has it.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import memkit

NOW = "2026-06-01"
# Twice what proportion allows, to leave room for noise.
LIMIT = 20
# Too short a time to tell anything from.
FLOOR = 0.02
STORE = ".claude/memory"


def repeated(unit):
    """The same run of text in an index and in a note."""
    return lambda n: {
        f"{STORE}/MEMORY.md": f"- [A](a.md)\n- Start {unit * n} end\n",
        f"{STORE}/a.md": f"Start {unit * n} end, see a.md\n",
    }


def notes(count, body, indexed=True):
    index = "".join(f"- [Note {n}](note-{n}.md)\n" for n in range(count if indexed else 1))
    files = {
        f"{STORE}/note-{n}.md": f"---\nname: Note {n}\ndescription: On {n}\ntype: project\n---\n{body(n)}\n"
        for n in range(count)
    }
    return files | {f"{STORE}/MEMORY.md": index}


def threads(count, heading, entry):
    entries = "".join(f"- {entry(n)}\n" for n in range(count))
    return {"projects/shop/memory/open_threads.md": f"## {heading}\n\n{entries}"}


def finished(count):
    """An index that is far over its budget, with one long section of finished parts."""
    parts = "".join(f"### Step {n}\n\n- Moved table {n}\n- Checked table {n}\n\n" for n in range(count))
    return {f"{STORE}/MEMORY.md": f"## Migration (done)\n\n{parts}## Rules\n\n- Never force a push\n"}


def stages(folder):
    memory = memkit.load(folder)
    yield "load", lambda: memkit.load(folder).records
    yield "check", lambda: memory.check(NOW)
    yield "search", lambda: memory.search("start")
    yield "build", lambda: memkit.build(memory, folder.with_name("site"), now=NOW)


def suggesting(folder):
    yield "suggest", lambda: memkit.load(folder).suggest(NOW)


def grouping(folder):
    yield "topics", memkit.load(folder).topics


def prose(seed):
    """With its description, a note of twenty passages, whose words are as unevenly common as a language's."""
    draw = random.Random(seed).random
    return "\n\n".join(" ".join(f"w{int(50_000 ** draw())}" for _ in range(20)) for _ in range(19))


REPEATS = (
    "sk-",
    "eyJ-",
    "a_",
    "a.",
    "a/",
    " ",
    "[",
    "[[a",
    "](",
    "<!--",
    "*a",
    "|",
    "\\_",
    "://",
    "key=",
    "curl ",
)
# Name, size, the files at a given size, and the work.
SHAPES = [
    ("blank lines", 40_000, repeated("\n"), stages),
    ("unpunctuated 中", 100_000, repeated("中"), stages),
    *((f"`{unit}` repeated", 30_000, repeated(unit), stages) for unit in REPEATS),
    ("passages", 100_000, lambda n: notes(n // 20, prose), grouping),
    ("orphans", 1000, lambda n: notes(n, "Port {} is taken.".format, indexed=False), suggesting),
    (
        "exact duplicates",
        1000,
        lambda n: threads(n, "Open", lambda k: f"Service {k // 2} needs a new owner."),
        suggesting,
    ),
    (
        "closed threads",
        1000,
        lambda n: threads(n, "Recently Closed", "Service {} was moved.".format),
        suggesting,
    ),
    ("finished subsections", 700, finished, suggesting),
    ("broken wikilinks", 1000, lambda n: notes(n, lambda k: f"See [[old/note-{(k + 1) % n}]]."), suggesting),
]


def measure(files, work):
    """Processor time of each stage, which other programs disturb less than the clock's."""
    seconds = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "memory-home")
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        for stage, run in work(folder):
            start = time.process_time()
            run()
            seconds[stage] = time.process_time() - start
    return seconds


def main(word=""):
    measure(repeated("a ")(10), stages)  # Keeps imports out of the timing.
    empty_build = measure(repeated("a ")(10), stages)["build"]
    print(f"{'shape':<22} {'N':>8} {'stage':<8} {'N/10':>8} {'N':>8} {'ratio':>6}")
    for name, size, files, work in SHAPES:
        if word in name:
            small, large = measure(files(size // 10), work), measure(files(size), work)
            for stage, seconds in large.items():
                # A build's fixed cost would hide quadratic work. A third stays, or noise would set the ratio.
                ratio = seconds / max(small[stage] - empty_build * (stage == "build"), small[stage] / 3)
                verdict = "met" if ratio <= LIMIT or seconds <= FLOOR else "MISSED"
                figures = f"{small[stage]:7.3f}s {seconds:7.3f}s {ratio:6.1f}"
                print(f"{name:<22} {size:>8,} {stage:<8} {figures}  {verdict}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
