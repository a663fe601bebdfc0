"""What has one sure answer is put right, and the score does not care where untruth lies."""

import json

import pytest
from cleanups import NOW, STORE, bullets, texts
from support import commit, git, write

import memkit

INDEX = ".claude/memory/MEMORY.md"


def package(**fields):
    return {"package.json": json.dumps(fields, indent=1), "a.js": "", "b.js": ""}


def mended():
    memkit.load("shop").suggest(NOW).apply()
    assert len(memkit.load("shop").suggest(NOW)) == 0
    return texts()["MEMORY.md"]


@pytest.mark.parametrize(
    ("before", "after", "said", "right"),
    [
        (
            package(scripts={"unit": "vitest"}),
            package(scripts={"spec": "vitest"}),
            "npm run unit",
            "npm run spec",
        ),
        (
            package(scripts={"unit": "vitest"}),
            package(scripts={"spec": "jest"}),
            "npm run unit",
            "npm run unit",
        ),
        ({"Makefile": "lint:\n\truff .\n"}, {"Makefile": "tidy:\n\truff .\n"}, "make lint", "make tidy"),
    ],
)
def test_a_script_is_renamed_only_if_its_body_is_the_same(before, after, said, right):
    commit("shop", {"a.js": "", "b.js": "", **before, INDEX: f"- Run `{said}` first.\n"}, when="2026-01-01")
    commit("shop", after, when="2026-02-01")
    assert mended() == f"- Run `{right}` first.\n"


@pytest.mark.parametrize(
    ("declared", "said", "right"),
    [
        ("19.1.0", "18", "19"),
        ("^19.1.0", "18", "19"),
        ("19.1.0", "18.2", "19.1"),
        ("^19.1.0", "18.2", "18.2"),
    ],
)
def test_a_version_is_updated_only_as_far_as_the_repository_settles_it(declared, said, right):
    commit("shop", {**package(dependencies={"react": declared}), INDEX: f"- The app uses React {said}.\n"})
    assert len(memkit.load("shop").check(NOW, select=["wrong-version"])) == 1
    assert mended() == f"- The app uses React {right}.\n"


@pytest.mark.parametrize(
    "rest", [", so `use` is missing", " (React 19 breaks our types)", ". Do not upgrade"]
)
def test_a_version_that_a_passage_reasons_from_is_left_to_a_person(rest):
    commit("shop", {**package(dependencies={"react": "19.1.0"}), INDEX: f"- We use React 17{rest}.\n"})
    assert len(memkit.load("shop").suggest(NOW)) == 0


def test_a_step_that_the_settings_dismiss_is_not_suggested():
    write(STORE, {"MEMORY.md": "- A fact\n", "lost.md": "Nobody leads here"})
    (step,) = memkit.load("shop").suggest(NOW).steps.id
    write(".", {"memkit.toml": f'[curate]\ndismiss = ["{step}"]\n'})
    assert len(memkit.load("shop").suggest(NOW)) == 0


def test_moving_or_adding_text_does_not_raise_a_score():
    stale = "".join(f"- Rely on `src/hook{n}.py` for this\n" for n in range(5))
    code = {f"src/hook{n}.py": f"x = {n}" for n in range(5)}
    commit("shop", {**code, "src/app.py": "", INDEX: f"## Hooks\n\n{stale}"}, when="2026-01-01")
    git("shop", "rm", "-q", *code)
    commit("shop", when="2026-02-01")

    def health():
        return memkit.load("shop").analysis.health(NOW).iloc[0]

    before = health()
    moved = {INDEX: f"- [Hooks](hooks.md)\n{bullets('desk', 150)}", ".claude/memory/hooks.md": stale}
    commit("shop", moved, when="2026-03-01")
    assert before.score == health().score == 2000 // (20 + 5 * 3)
    assert before.judged == 0
