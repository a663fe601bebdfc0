"""Compare what four programs really send with `context_for`, on trees of marker files or on real repositories."""

import argparse
import hashlib
import json
import logging
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

import repositories
import sandbox
from cases import cases
from generate import claude_tree, codex_tree
from more_cases import more_cases
from trees import MARKER

import memkit

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memkit/conformance"
PACKAGES = {
    "claude": "@anthropic-ai/claude-code",
    "codex": "@openai/codex",
    "gemini": "@google/gemini-cli",
    "copilot": "@github/copilot",
}
BINARIES = {
    "claude": "-linux-*/claude",
    "codex": "-linux-*/vendor/*/bin/codex",
    "gemini": "/bundle/gemini.js",
    "copilot": "-linux-*/copilot",
}
# Claude Code's notice of a cut index quotes the start of the first line that it left out.
CUT_NOTICE = re.compile(r"WARNING: MEMORY\.md is .*")


def install(tool, version):
    """Return the program and its version. Install scripts would run with a network, so they are skipped."""
    modules, package = CACHE / "node_modules", PACKAGES[tool]
    manifest = modules / package / "package.json"
    if version or not manifest.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        words = ["npm", "install", "--ignore-scripts", "--prefix", CACHE, f"{package}@{version or 'latest'}"]
        subprocess.run(words, check=True)
    return str(min(modules.glob(package + BINARIES[tool]))), json.loads(manifest.read_text())["version"]


def with_each_program(what, script, faults_of):
    """Start a script again for each program, with no network, and there print what `faults_of` finds wrong."""
    if sys.argv[1:2] == ["--sealed"]:
        sandbox.seal()
        return "\n".join(f"Not so: {fault}" for fault in faults_of(*sys.argv[2:])) or 0
    sandbox.require_namespace()
    failed = False
    for tool in sys.argv[1:] or ("claude", "codex", "gemini"):
        program, version = install(tool, None)
        words = [*sandbox.UNSHARE, sys.executable, script, "--sealed", tool, program]
        done = subprocess.run(words, env={"PATH": sandbox.PATH, "LANG": "C.UTF-8"}, check=False)
        print(f"{tool} {version}: {what} {'failed' if done.returncode else 'works'}")
        failed |= bool(done.returncode)
    return failed


def observed(tree, start, program, version):
    key = repr((tree.files, tree.env, tree.git, start, Path(__file__).with_name("programs.py").read_text()))
    cached = CACHE / f"observed/{tree.tool}-{version}/{hashlib.sha256(key.encode()).hexdigest()}.json"
    if not cached.exists():
        # A tree of its own, since the programs leave state in the home folder.
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch).resolve()
            tree.write(top)
            job = {"tool": tree.tool, "program": program, "env": tree.environment(top)}
            text = sandbox.observe(job | arguments(top, start))
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_text(json.dumps(MARKER.findall(CUT_NOTICE.sub("", text))))
    return json.loads(cached.read_text())


def arguments(top, start):
    folder, file = (path and os.path.normpath(top / "work/repo" / path) for path in start[:2])
    return {"folder": folder, "file": file, "subagent": start.subagent}


def predicted(tree, top, start):
    with patch.dict(os.environ, {"PATH": sandbox.PATH, **tree.environment(top)}, clear=True):
        context = memkit.load(top / "work/repo").context_for(tree.tool, **arguments(top, start))
        return MARKER.findall(context.text)


def settled(tree, markers, places):
    """Claude Code takes a folder's rules in the file system's order, so neighbours from one are sorted."""
    if tree.tool != "claude":
        return markers

    def rules_folder(marker):
        before, found, _ = places[marker][0].partition(".claude/rules/")
        return before + found if found else "linked" if before.startswith(("d/r", "d/e/", "../d/")) else ""

    return [
        marker
        for folder, run in groupby(markers, rules_folder)
        for marker in (sorted(run, key=lambda marker: places[marker][0]) if folder else run)
    ]


def describe(markers, places):
    files = []
    for name, run in groupby((places[marker] for marker in markers), lambda place: place[0]):
        lines = [line for _, line in run]
        files.append(f"{name}:{lines[0]}" + (f"-{lines[-1]}" if len(lines) > 1 else ""))
    return " ".join(files) or "nothing"


def report(tree, start, real, ours, places):
    asked = " ".join(f"{key}={value}" for key, value in start._asdict().items() if value)
    print(f"{tree.tool} {tree.name} ({asked})")
    for change, a, b, c, d in SequenceMatcher(None, real, ours, autojunk=False).get_opcodes():
        for who, markers in ((tree.tool, real[a:b]), ("memkit", ours[c:d])):
            if change != "equal" and markers:
                print(f"    only {who}, at {a}: {describe(markers, places)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--trees", type=int, default=40, help="how many seeded trees for each program")
    parser.add_argument("--only", default="", help="only trees whose label, such as `codex cap-7`, has this")
    parser.add_argument("--show", action="store_true", help="print what was sent, instead of comparing")
    parser.add_argument(
        "--repository", type=Path, action="append", help="compare on this clone, not on trees"
    )
    for tool in PACKAGES:
        parser.add_argument(f"--{tool}", metavar="VERSION", help="install this version, or `latest`, first")
    options = parser.parse_args()
    sandbox.require_namespace()
    logging.getLogger("memkit").setLevel(logging.ERROR)
    programs = {tool: install(tool, getattr(options, tool)) for tool in PACKAGES}
    seeds = range(options.seed, options.seed + options.trees)
    if options.repository:
        agree = [repositories.compare(path, programs) for path in options.repository]
        return not all(agree)
    trees = [*cases(), *more_cases(), *map(claude_tree, seeds), *map(codex_tree, seeds)]
    totals = {tool: Counter() for tool in PACKAGES}
    for tree in (tree for tree in trees if options.only in f"{tree.tool} {tree.name}"):
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch).resolve()
            places = tree.write(top)
            totals[tree.tool]["trees"] += 1
            for start in tree.starts:
                real = settled(tree, observed(tree, start, *programs[tree.tool]), places)
                if options.show:
                    print(tree.tool, tree.name, *filter(None, start), "=>", describe(real, places))
                    continue
                ours = settled(tree, predicted(tree, top, start), places)
                totals[tree.tool].update(runs=1, agreed=int(real == ours), markers=len(real))
                if real != ours:
                    report(tree, start, real, ours, places)
    for tool, total in totals.items():
        if total["runs"]:
            print(
                f"{tool} {programs[tool][1]}: {total['agreed']} of {total['runs']} runs agree "
                f"({total['trees']} trees, {total['markers']} markers sent)"
            )
    return any(total["agreed"] < total["runs"] for total in totals.values())


if __name__ == "__main__":
    sys.exit(main())
