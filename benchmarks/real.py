"""Run memkit beside its baselines on real repositories, with their code and history.

    python benchmarks/real.py TOOLS FOLDER... [--only builds|checks|growth] [--runs N]

TOOLS is the folder with baseline.py. Each FOLDER is a git repository. They are cloned, and never changed.
"""

import argparse
import json
import os
import shutil
import time
from pathlib import Path

import probes
from measuring import MEMKIT, PYTHON, best, output, report, scratch_folder, seconds

import memkit

COPIES = 10


def clone(folder, name):
    """Clone a repository as a project of its own. Its objects are shared, so one that lacks some can be cloned too."""
    output("git", "init", "--quiet", name)
    objects = output("git", "-C", folder, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    Path(name, ".git/objects/info/alternates").write_text(objects)
    output("git", "-C", name, "update-ref", "HEAD", output("git", "-C", folder, "rev-parse", "HEAD").strip())
    output("git", "-C", name, "read-tree", "HEAD")
    shutil.copytree(folder, name, symlinks=True, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)
    output("git", "-C", name, "status")  # Fills the index with the files' times.
    return Path(name).resolve()


def commit_edits(repository):
    edited = output("git", "-C", repository, "diff", "--name-only", "--diff-filter=M", "-z").split("\0")[:-1]
    output("git", "-C", repository, "add", "--force", "--", *edited)
    # With its parent's date, or only the copies would have a recent change, which makes a build read the past.
    day = output("git", "-C", repository, "log", "-1", "--format=%cI").strip()
    dated = os.environ | {"GIT_AUTHOR_DATE": day, "GIT_COMMITTER_DATE": day}
    author = "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"
    tree = output("git", "-C", repository, "write-tree", "--missing-ok").strip()
    making = "commit-tree", tree, "-p", "HEAD", "-m", "Edit"
    commit = output("git", "-C", repository, *author, *making, env=dated).strip()
    output("git", "-C", repository, "update-ref", "HEAD", commit)


def write_stock_site(tools):
    """Make a stock Material project with a page for each record that memkit published."""
    Path("bodies").mkdir()
    for number, line in enumerate(Path("public/records.jsonl").read_text().splitlines()):
        # Python-Markdown fails on some real text that looks like HTML.
        body = json.loads(line)["body"].replace("<", "&lt;")
        Path(f"bodies/{number}.md").write_text(f"Record {number}\n\n{body}")
    output(PYTHON, tools / "baseline.py", "pages", "bodies", "stock", "--no-nav")


def builds(tools, repositories, runs):
    command = MEMKIT, "build", *repositories, "-o", "public"
    memory = memkit.load(*repositories)
    largest_store = memory.stores.set_index("store").root[memory.public().records.store.mode()[0]]

    def first_build():
        shutil.rmtree(os.environ["MEMKIT_CACHE_DIR"], ignore_errors=True)
        return scheduled_build()

    def scheduled_build(**variables):
        shutil.rmtree("public", ignore_errors=True)
        return rebuild(**variables)

    def rebuild(**variables):
        Path(largest_store, f"bench-{time.time_ns()}.md").write_text("One more note.\n")
        return seconds(*command, env=os.environ | variables)

    def material():
        return seconds(PYTHON, "-m", "mkdocs", "build", "-q", cwd="stock")

    def zensical():
        Path("stock/docs/records/1.md").write_text(f"# Changed\n\n{time.time()}\n")
        return seconds(PYTHON, "-m", "zensical", "build", cwd="stock")

    def in_ci():
        return scheduled_build(CI="true", MEMKIT_CACHE_DIR=str(Path("ci-cache").resolve()))

    in_ci()
    write_stock_site(tools)
    first, stock, scheduled, scheduled_in_ci = best(runs, first_build, material, scheduled_build, in_ci)
    report("First build, to Material", first, stock, 1.5)
    report("Scheduled build, to Material", scheduled, stock, 0.4)
    report("  in CI, whose cache has only public text", scheduled_in_ci, stock, 0.4)
    zensical()
    report("Rebuild after one note, to Zensical's", *best(runs + 1, rebuild, zensical), 0.5)
    records = Path("public/records.jsonl").read_bytes().count(b"\n")
    size = sum(path.stat().st_size for path in Path("public").rglob("*") if path.is_file())
    report(f"Size for each of {records:,} records", size / records / 1000, 14, 1, "KB")
    report("First search in a browser", probes.first_search("public") / 1e6, 1, 1, "MB")


def checks(tools, repositories, runs):
    for repository in repositories:
        check = MEMKIT, "check", repository, "--fail-on", "never"
        output(*check)
        measures = lambda check=check: seconds(*check), lambda: seconds(PYTHON, "-c", "import pandas")
        report(f"Second check of {repository.name}", *best(runs + 1, *measures), 4)


def growth(tools, repositories, runs):
    """Build ten copies of each repository. Every note of a copy differs, so that no copy gains from the cache."""
    many = list(repositories)
    for repository in repositories:
        memory = memkit.load(repository)
        roots = memory.stores.set_index("store").root
        files = {Path(roots[row.store], row.path) for row in memory.records.itertuples()}
        notes = [path.relative_to(repository) for path in files if path.is_relative_to(repository)]
        for number in range(1, COPIES):
            many.append(copy := clone(repository, f"{repository.name}-{number}"))
            for note in (copy / note for note in notes if note.suffix == ".md"):
                note.write_bytes(note.read_bytes().replace(b" the ", b" the copy%d " % number))
            commit_edits(copy)
    measured = []
    for group in (repositories, many):
        shutil.rmtree(os.environ["MEMKIT_CACHE_DIR"], ignore_errors=True)
        command = [MEMKIT, "build", *group, "-o", f"site-{len(group)}"]
        first = probes.time_and_peak(command)
        measured.append([first, min(probes.time_and_peak(command) for _ in range(runs))])
    for work, few, all_of_them in zip(("First build", "Rebuild"), *measured, strict=True):
        report(f"{work}: {len(many)} repositories to {len(repositories)}", all_of_them[0], few[0], COPIES)
        report("  its peak memory", all_of_them[1] / 1e9, few[1] / 1e9, COPIES, "GB")


def main():
    parts = {part.__name__: part for part in (builds, checks, growth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tools", type=lambda text: Path(text).resolve())
    parser.add_argument("folders", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--runs", type=int, default=2, help="the best of so many counts")
    arguments = parser.parse_args()
    with scratch_folder():
        repositories = [clone(folder, folder.name) for folder in arguments.folders]
        for name in arguments.only or parts:
            parts[name](arguments.tools, repositories, arguments.runs)


if __name__ == "__main__":
    main()
