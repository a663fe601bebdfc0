"""Passages against what the repository declares: versions, commands, paths, headings and lines."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import commit, git, note, write

import memkit
from memkit.checks.code.command_lines import commands_in
from memkit.checks.code.version_ranges import admits

PACKAGE = {
    "name": "shop",
    "scripts": {"verify:all": "x", "build": "y"},
    "engines": {"node": ">=22"},
    "dependencies": {"next": "^15.1.0", "tailwindcss": "^4.0.0"},
    "devDependencies": {"typescript": "6.0.3", "@changesets/cli": "^2.0.0", "@playwright/test": "1.50.0"},
}
FILES = {
    "package.json": json.dumps(PACKAGE, indent=1),
    "package-lock.json": json.dumps({"packages": {"node_modules/next": {"version": "15.4.2"}}}),
    "apps/web/package.json": json.dumps({"name": "@shop/web", "scripts": {"test": "z"}}),
    "broken/pyproject.toml": "[project",
    "pyproject.toml": '[project]\nrequires-python = ">=3.11"\ndependencies = ["Django>=5.1,<6", "redis==5.0.1"]\n',
    "go.mod": "module a\n\ngo 1.24.1\n\nrequire (\n\tgithub.com/spf13/cobra v1.9.1\n)\n",
    "Cargo.toml": '[dependencies]\ntokio = { version = "1.40" }\n',
    "rust-toolchain.toml": '[toolchain]\nchannel = "1.85.0"\n',
    "Makefile": "verify-all lint: build\n\ttrue\ndocker-%:\n\ttrue\n",
    "justfile": "alias d := deploy\ndeploy target='x':\n  true\n",
    "lib/shop/tools/a.py": "a = 1\n",
    "tests/tools/test_a.py": "",
    "lib/rates.py": "rate = 1\n",
    "data/seed.json": "{}",
    "docs/guide.md": '# Guide\n\n## Deploy `steps` & more\n\n<a id="own"></a>\n',
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory, _session_home):
    folder = tmp_path_factory.mktemp("declared") / "shop"
    commit(folder, FILES)
    git(folder, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},wiki")
    (folder / "wiki").mkdir()
    git(folder, "commit", "-qm", "Add a submodule")
    return folder


def findings(shop, text):
    write(shop, {"CLAUDE.md": f"# Shop\n\n{text}\n"})
    return memkit.load(shop).check(select=["wrong-version", "missing-name", "missing-source"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("We use TypeScript 5.9.", "it says `TypeScript 5.9`, but `package.json:15` has `6.0.3`"),
        ("- **TypeScript**: 5.9", "`6.0.3`"),
        ("| Tool | Version |\n|---|---|\n| Next.js | 15.2 |", "`package-lock.json` has `15.4.2`"),
        ("Stack: Tailwind CSS v3, and more.", "`^4.0.0`"),
        ("It runs on Node 20 here.", "`>=22`"),
        ("We use Django 4.2 and Python 3.12.", "`>=5.1,<6`"),
        ("Written in Go 1.22.", "`go.mod:3` has `1.24.1`"),
        ("It uses `cobra` v1.8.", "`v1.9.1`"),
        ("It uses tokio 0.2.", "`^1.40`"),
        ("Rust 1.80, stable.", "`1.85.0`"),
        ("Run `npm run verify`.", "`package.json` has no script `verify`; the nearest is `verify:all`"),
        ("Run `pnpm verify` first.", "no script `verify`"),
        (
            "```sh\ncd x && CI=1 make lint verify\n```",
            "`Makefile` has no target `verify`; the nearest is `verify-all`",
        ),
        ("Run `pnpm --filter shop test`.", "`package.json` has no script `test`"),
        ("Run `npm start`.", "no script `start`"),
        ("We use Playwright 1.40.", "`1.50.0`"),
        ("See `rates.py:1-301`.", "has only 1 line"),
        ("Run `just deplyo prod`.", "the nearest is `deploy`"),
        (
            "Run `pnpm --filter @shop/storefront test`.",
            "the nearest is `@shop/web`, in `apps/web/package.json`",
        ),
        ("Run `npm run build -w @shop/web`.", "`apps/web/package.json` has no script `build`"),
        ("Run `yarn workspace @shop/wb test`.", "no package is called `@shop/wb`"),
        ("- Tools (`src/tools/`)", "there is `lib/shop/tools/`"),
        ("Read `src/rates.py`.", "there is `lib/rates.py`"),
        ("Read `lib/prices.py`.", "not in the repository"),
        ("See `docs/guide.md#deploy-steps`.", "no such heading; the nearest is `#deploy-steps--more`"),
        ("See [it](docs/guide.md#other).", "no such heading"),
        ("See `rates.py:301`.", "`lib/rates.py` has only 1 line"),
    ],
)
def test_a_fault_is_a_warning_with_both_sides(shop, text, words):
    (finding,) = findings(shop, text).itertuples()
    assert (finding.severity, words in finding.message) == ("warning", True), finding.message


def test_what_is_true_or_makes_no_claim_is_left_alone(shop):
    passages = [
        "We use TypeScript 6, Next.js 15.4, Next 15.1, Node 24, Python 3.13, Go 1.24 and tokio 1.44.",
        "We use TypeScript 5.9 or later.",
        "TypeScript 5.9+ works.",
        "We left TypeScript 5.9.",
        "We moved from TypeScript 5.9.",
        "TypeScript 5.9 introduced this.",
        "Take the next 3, and go 2.",
        "Run `npm run test`, `pnpm -r build`, `pnpm install`, `pnpm tsc`, `pnpm changeset` and `yarn add x`.",
        "Run `pnpm --filter web test`, `pnpm --filter './apps/*' x`, `npm run <name>` and `bun run a.ts`.",
        "Run `make -j4 lint`, `make docker-up`, `make lint X=1`, `just d` and `just --list`.",
        "Please `make sure` of it, and make verify a habit.",
        "Cache: Redis 7.2.",
        "Run `cd ../infra && make apply`, `make -C ../infra up` and `pnpm --reporter silent build`.",
        "Run `yarn run-p`, `pnpm whoami` and `npm run storybook --if-present`.",
        "For example, `npm run other`.",
        "It writes its lock to `data/daemon.pid`.",
        "Save the summary to `data/summary.md`.",
        "Follow `wiki/Style.md`, and [this](wiki/tools/More.md).",
        "Keep read/write/tools apart.",
        "See `docs/guide.md#deploy-steps--more`, `docs/guide.md#own`, `rates.py:1` and `https://a.example/rates.py:99`.",
    ]
    assert findings(shop, "\n\n".join(passages)).message.tolist() == []


def test_a_doubtful_finding_is_only_a_hint_for_the_judge():
    commit("shop", {"a.py": "import lib\nlib.use_timers()\ndef load_rates(): ...\n"})
    story = "On 2026-01-02 `load_rates` stalled.\n\nCall `use_timers`."
    commit("shop", {"a.py": "", ".claude/memory/a.md": note(story)})
    memory = memkit.load("shop")
    assert memory.check(select=["missing-name"]).empty
    assert memory.audit().packets[0].text.count("which is gone") == 2


def test_auto_memory_is_compared_with_its_projects_code(home, tmp_path):
    commit("shop", {"package.json": FILES["package.json"]})
    name = "".join(c if c.isalnum() else "-" for c in str(tmp_path / "shop"))
    write(home, {f".claude/projects/{name}/memory/MEMORY.md": "- We use TypeScript 5.9.\n"})
    assert len(memkit.load(home / ".claude").check(select=["wrong-version"])) == 1


@pytest.mark.parametrize(
    "banner", ["> Generated by rulesync. Do not edit.", "<!--\nMade by a tool\nfrom a.md\n-->"]
)
def test_a_generators_banner_is_no_difference_between_copies(banner):
    text = "".join(f"- Rule number {n} holds.\n" for n in range(30))
    commit("shop", {"AGENTS.md": text, "GEMINI.md": f"{banner}\n\n{text}"})
    assert memkit.load("shop").check(select=["diverged-copies"]).empty


@given(st.tuples(*[st.integers(0, 3)] * 3), st.tuples(*[st.integers(0, 3)] * 3), st.integers(1, 3))
def test_a_range_admits_a_short_version_if_it_admits_a_full_one(bound, version, length):
    written = ".".join(map(str, bound))
    meant = {">=": version >= bound, "<": version < bound, "==": version == bound}
    meant["~"] = version >= bound and version[:2] == bound[:2]
    for sign, is_within in meant.items():
        assert admits(sign + written, version) == is_within
        assert admits(sign + written, version[:length]) or not is_within


@given(st.lists(st.sampled_from("make npm pnpm yarn run workspace --filter -w -C a b:c && = ' --".split())))
def test_a_command_is_always_part_of_its_text(words):
    text = f"`{' '.join(words)}`"
    assert all(command.written in text for command in commands_in(text))
