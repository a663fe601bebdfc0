"""Run memkit beside its baselines, and print each ratio with its target.

    python benchmarks/run.py TOOLS [--only speed|site|real|scale] [--cpu] [--repository PATH_OR_URL]

TOOLS is the folder with make_org.py and baseline.py. Every measurement is a new process.
"""

import argparse
import os
import pty
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import probes
import shapes

PYTHON = sys.executable
MEMKIT = str(Path(PYTHON).with_name("memkit"))
REAL = "https://github.com/rjmurillo/ai-agents"
AUTHOR = "-c", "user.name=bench", "-c", "user.email=bench@example.com"


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{done.args} failed:\n{done.stderr}")
    return done.stdout


def seconds(*command, **options):
    return probes.timed(lambda: output(*command, **options))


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


def best(times, *measures):
    """The least of several runs of each. They take turns, so a slow spell hits all alike."""
    return [
        min(column)
        for column in zip(*([measure() for measure in measures] for _ in range(times)), strict=True)
    ]


def probe(name, *arguments):
    return float(output(PYTHON, probes.__file__, name, *arguments))


def report(work, ours, baseline, target, unit="s"):
    verdict = "met" if ours / baseline <= target else "MISSED"
    print(
        f"{work:<46} {ours:9.3f} {unit:<2} {baseline:9.3f} {unit:<2} {ours / baseline:8.3f}x {target:6g}x  {verdict}",
        flush=True,
    )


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
    def add_event():
        output(MEMKIT, "add", "org.oacp", f"One more event at {time.time()}.", org, "--agent", "bench")
        return org / "oacp"

    builds("", tools, org, org, add_event)
    index = Path("stock/site/search/search_index.json").stat().st_size
    report("First browser search", probe("first_search", "public") / 1e6, index / 1e6, 0.05, "MB")


def real(tools, repository):
    """Long, undated notes with a long history, which generated memory does not have."""
    import memkit

    if os.path.isdir(repository):
        shutil.copytree(repository, "real", symlinks=True)
    else:
        output("git", "clone", "--quiet", repository, "real")
    records = memkit.load("real").public().records
    Path("bodies").mkdir()
    for number, body in enumerate(records.body):
        # Python-Markdown fails on some real text that looks like HTML.
        Path(f"bodies/{number}.md").write_text(f"Record {number}\n\n{body.replace('<', '&lt;')}")
    store = memkit.load("real").stores.set_index("store").root[records.store.mode()[0]]

    def add_note():
        Path(store, f"bench-{time.time_ns()}.md").write_text("One more note.\n")
        return store

    builds("Real: ", tools, "real", "bodies", add_note)


def builds(label, tools, source, pages, change):
    shutil.rmtree("stock", ignore_errors=True)
    output(PYTHON, tools / "baseline.py", "pages", pages, "stock", "--no-nav")
    build = MEMKIT, "build", source, "-o", "public"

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
    report(f"{label}Build after one change", piped, zensical, 0.3)
    report("  on a terminal", shown, zensical, 0.3)
    report("  with the change committed", committed, zensical, 0.3)
    report(f"{label}A saved note shows in serve", probe("saved_note", source), zensical, 0.1)
    ours, stock = best(2, clean_build, lambda: seconds(PYTHON, "-m", "mkdocs", "build", "-q", cwd="stock"))
    report(f"{label}Build", ours, stock, 0.3)
    size = sum(path.stat().st_size for path in Path("public").rglob("*") if path.is_file())
    records = Path("public/records.jsonl").read_bytes().count(b"\n")
    report(f"{label}Size a record, to 10 KB", size / records / 1000, 10, 1, "KB")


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
    parts = {part.__name__: part for part in (speed, site, real, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tools", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    parser.add_argument("--repository", default=REAL, help="the real one: a URL, or a clone to copy")
    arguments = parser.parse_args()
    repository = arguments.repository
    repository = os.path.abspath(repository) if os.path.isdir(repository) else repository
    os.environ["BENCH_CPU"] = "1" * arguments.cpu
    with tempfile.TemporaryDirectory(prefix="memkit-bench-") as scratch:
        os.chdir(scratch)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(MEMKIT_CACHE_DIR=f"{scratch}/cache", MEMKIT_STATE_DIR=f"{scratch}/state")
        # After a large commit git repacks in the background, which would run beside the first measurements.
        os.environ.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="gc.autoDetach", GIT_CONFIG_VALUE_0="false")
        output(PYTHON, arguments.tools / "make_org.py", "org", 10_000, "--git")
        print(f"{'Work':<46} {'memkit':>12} {'baseline':>12} {'ratio':>9} {'target':>7}")
        for name in arguments.only or parts:
            parts[name](arguments.tools, repository if name == "real" else Path("org").resolve())


if __name__ == "__main__":
    main()
