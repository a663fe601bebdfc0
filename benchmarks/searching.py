"""How often a search finds the answer, by words and by meaning, in the library and on the site.

    python benchmarks/searching.py QUESTIONS FOLDER

Each line of QUESTIONS is like {"folder": "shop", "question": "...", "answers": [{"path": "notes/a.md", "line": 8}]}.
FOLDER holds the repositories that the lines name.
"""

import json
import shutil
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from playwright.sync_api import sync_playwright

import memkit
from memkit.publish.model.urls import record_url
from memkit.publish.preview.server import serving

FIRST_TEN = """async (text) => {
  const { find } = await import(new URL("assets/memkit/results.js", location));
  return (await find(text, {}, 10)).rows.map((row) => row.querySelector("a").pathname.slice(1));
}"""


def answering(memory, asked):
    """Return the uids of the records that hold an answer. In a file of entries, that is the one at its line."""
    roots = memory.stores.set_index("store").root
    records = memory.records.sort_values("line")
    places = [Path(roots[store], path) for store, path in zip(records.store, records.path, strict=True)]
    uids = set()
    for answer in asked["answers"]:
        in_file = records[[place.match(answer["path"]) for place in places]]
        uids.update(in_file[in_file.line <= answer["line"]].uid[-1:])
    return uids


def rank_of(found, right):
    return next((rank for rank, one in enumerate(found, 1) if one in right), float("inf"))


def ranks_in(folder, questions, meaning, page):
    """Yield each question's rank in the library and on the site."""
    memory = memkit.load(folder)
    with tempfile.TemporaryDirectory() as scratch:
        site = memkit.build(memory, Path(scratch, "site"), meaning=meaning, include_private=True)
        with serving(site.path, 0) as preview:
            page.goto(f"{preview.url}search.html")
            for asked in questions:
                right = answering(memory, asked)
                in_library = memory.search(asked["question"], meaning=meaning).uid
                on_site = page.evaluate(FIRST_TEN, asked["question"])
                yield rank_of(in_library, right), rank_of(on_site, set(map(record_url, right)))


def main(questions, folders):
    lines = sorted(map(json.loads, Path(questions).read_text().splitlines()), key=lambda line: line["folder"])
    print(f"Of {len(lines)} questions: first, in the first five, in the first ten")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for meaning in (False, True):
            ranks = []
            for folder, own in groupby(lines, lambda line: line["folder"]):
                ranks += ranks_in(Path(folders, folder), list(own), meaning, page)
            for place, column in zip(("library", "site"), zip(*ranks, strict=True), strict=True):
                counts = (sum(rank <= most for rank in column) for most in (1, 5, 10))
                print(f"{'Meaning' if meaning else 'Words'}, {place}:", *counts, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
