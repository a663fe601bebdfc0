"""What comparing memory with the code costs, against one `git log -p` of the same repository.

python benchmarks/history.py REPOSITORY...

Times are processor seconds, git's included, so a busy machine changes them little.
"""

import os
import subprocess
import sys
import tempfile

import memkit

LIMIT = 1.5
CHECKS = ["missing-name", "missing-source"]


def timed(work, *arguments, **options):
    start = sum(os.times()[:4])
    work(*arguments, **options)
    return sum(os.times()[:4]) - start


def log_patches(repository):
    """Git dies on a missing blob, so the paths that have one are left out. That makes the ratio an estimate."""
    git = ["git", "-C", repository, "-c", "core.quotePath=false"]

    def lines(*arguments):
        return subprocess.check_output([*git, *arguments], text=True, errors="replace").splitlines()

    listed = lines("rev-list", "--objects", "--missing=print", "HEAD")
    missing = {line[1:] for line in listed if line.startswith("?")}
    changes = lines("log", "--raw", "--no-abbrev", "--no-renames", "--format=") if missing else []
    paths = {line.split("\t")[1] for line in changes if missing.intersection(line.split())}
    excluded = ["--full-history", "--", *(f":(exclude,literal){path}" for path in paths)] if paths else []
    return timed(subprocess.run, [*git, "log", "-p", *excluded], stdout=subprocess.DEVNULL, check=True)


def main(repositories):
    worst = 0
    for repository in repositories:
        with tempfile.TemporaryDirectory() as os.environ["MEMKIT_CACHE_DIR"]:
            first, later = (timed(memkit.load(repository).report, select=CHECKS) for _ in range(2))
        log = max(log_patches(repository), 0.01)
        worst = max(worst, first / log)
        print(
            f"{repository}: log -p {log:.2f} s, first {first:.2f} s ({first / log:.2f}x), later {later:.2f} s"
        )
    return worst > LIMIT


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
