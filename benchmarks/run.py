"""Run memkit beside its baselines on generated memory, and print each ratio with its target.

    python benchmarks/run.py TOOLS [--only speed|site|scale] [--cpu]

TOOLS is the folder with make_org.py and baseline.py. Every measurement is a new process.
"""

import argparse
import os
import pty
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import probes
import shapes
from measuring import MEMKIT, PYTHON, best, output, report, scratch_folder, seconds

AUTHOR = "-c", "user.name=bench", "-c", "user.email=bench@example.com"


def seconds_on_a_terminal(*command):
    """There memkit draws progress bars."""
    screen, terminal = pty.openpty()

    def watch():
        with suppress(OSError), open(screen, "rb") as stream:
            stream.read()

    threading.Thread(target=watch, daemon=True).start()
    with open(terminal, "wb") as stream:
        options = {"stdout": stream, "stderr": stream, "env": os.environ | {"TERM": "xterm"}}
        return probes.timed(lambda: subprocess.run(list(map(str, command)), check=True, **options))


def probe(name, *arguments):
    return float(output(PYTHON, probes.__file__, name, *arguments))


def speed(tools, org):
    jobs = [lambda name=name: probe(name, org) for name in ("load", "check", "search")]
    baseline, load, check, search = best(5, lambda: probe("baseline_load", tools, org), *jobs)
    report("First load", load, baseline, 0.5)
    report("All checks", check, baseline, 2)
    report("One search", search, baseline, 0.01)
    project, prompt = shapes.project_with_rules(Path("project").resolve())
    pandas, usage, hook = best(
        9,
        lambda: seconds(PYTHON, "-c", "import pandas"),
        lambda: seconds(MEMKIT, "--help"),
        lambda: seconds(MEMKIT, "hook", "run", input=prompt, cwd=project),
    )
    report("memkit --help", usage, pandas, 0.3)
    report("The prompt hook", hook, pandas, 0.3)


def site(tools, org):
    output(PYTHON, tools / "baseline.py", "pages", org, "stock", "--no-nav")

    def change():
        output(MEMKIT, "add", "org.oacp", f"One more event at {time.time()}.", org, "--agent", "bench")
        return org / "oacp"

    build = MEMKIT, "build", org, "-o", "public"

    def clean_build():
        for folder in ("public", os.environ["MEMKIT_CACHE_DIR"]):
            shutil.rmtree(folder, ignore_errors=True)
        return seconds(*build)

    def rebuild(measure):
        change()
        return measure(*build)

    def rebuild_after_a_commit():
        folder = change()
        output("git", "-C", folder, "add", "-A", ".")
        output("git", "-C", folder, *AUTHOR, "commit", "-m", "Add")
        return seconds(*build)

    def after_a_page():
        Path("stock/docs/records/1.md").write_text(f"# Changed\n\n{time.time()}\n")
        return seconds(PYTHON, "-m", "zensical", "build", cwd="stock")

    after_a_page()
    clean_build()
    piped, shown, committed, zensical = best(
        5,
        lambda: rebuild(seconds),
        lambda: rebuild(seconds_on_a_terminal),
        rebuild_after_a_commit,
        after_a_page,
    )
    report("Build after one change", piped, zensical, 0.3)
    report("  on a terminal", shown, zensical, 0.3)
    report("  with the change committed", committed, zensical, 0.3)
    report("A saved note shows in serve", probe("saved_note", org), zensical, 0.1)
    ours, stock = best(2, clean_build, lambda: seconds(PYTHON, "-m", "mkdocs", "build", "-q", cwd="stock"))
    report("Build", ours, stock, 0.3)
    size = sum(path.stat().st_size for path in Path("public").rglob("*") if path.is_file())
    records = Path("public/records.jsonl").read_bytes().count(b"\n")
    report("Size a record, to 14 KB", size / records / 1000, 14, 1, "KB")
    index = Path("stock/site/search/search_index.json").stat().st_size
    report("First browser search", probe("first_search", "public") / 1e6, index / 1e6, 0.05, "MB")


def scale(tools, org):
    output(PYTHON, tools / "make_org.py", "large", 100_000, "--git")
    small, large = (
        probes.time_and_peak([PYTHON, probes.__file__, "everything", path, f"{path}-site"])
        for path in (org, "large")
    )
    report("Load, check and build: 100,000 to 10,000", large[0], small[0], 12)
    report("  its peak memory, to 2 GB", large[1] / 1e9, 2, 1, "GB")
    for work, make, size in (
        ("One ledger: 200,000 lines to 20,000", shapes.ledger, 200_000),
        ("Stores: 500 to 50", shapes.stores, 500),
        ("History: 5,000 commits to 500", shapes.history, 5000),
    ):
        folders = [make(Path(f"{make.__name__}-{n}"), n) for n in (size, size // 10)]
        report(
            work,
            *best(2, *(lambda folder=folder: probe("read_everything", folder) for folder in folders)),
            12,
        )


def main():
    parts = {part.__name__: part for part in (speed, site, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tools", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    arguments = parser.parse_args()
    os.environ["BENCH_CPU"] = "1" * arguments.cpu
    with scratch_folder():
        output(PYTHON, arguments.tools / "make_org.py", "org", 10_000, "--git")
        for name in arguments.only or parts:
            parts[name](arguments.tools, Path("org").resolve())


if __name__ == "__main__":
    main()
