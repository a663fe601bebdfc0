"""A marker goes into private text by every route, and every command runs in every format.

No marker may come out. A second marker, in public text, must.
"""

import gc
import gzip
import json
import pickle
import random
import re
import types
import weakref
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import TOKEN, commit, entry, event, note, tree, write

import memkit
from memkit.api.outlet import SiteOutlet
from memkit.cli.parser import COMMANDS, command_parser

MARKER = re.compile(r"hush\d+x", re.IGNORECASE)
OPEN = "openword"
MARKS = [
    "---\nprivate: true\n---\n",
    "---\ntype: user\n---\n",
    "---\ntype: user\n",
    "---\nprivate: ture\n---\n",
    "# Title\n\n---\nprivate: true\n---\n",
    "private: true\n---\n",
]
POINTERS = [
    "- [{0}]({1}.md)",
    "- [[{1}]] {0}",
    "- `{1}.md`: {0}",
    "- {0}, says {1}.md",
    '- <a href="{1}.md">{0}</a>',
]
SUBJECT = "Retry the billing export with `retry_export` twice before paging"


class World:
    """The job's own repository, a second source, and a home folder."""

    def __init__(self, seed, top, home):
        self.random = random.Random(seed)
        self.markers = 0
        self.top, self.home = top, home
        self._plant_own(top / "own")
        self._plant_other(top / "other")
        self._plant_home(top / "own")
        sources = [".", "../other", str(home / ".claude"), str(home / ".hermes")]
        listed = "".join(f"[[source]]\npath = {json.dumps(path)}\n" for path in sources)
        write(top / "own", {"memkit.toml": f'instructions = "publish"\n{listed}'})

    def marker(self):
        self.markers += 1
        return f"hush{self.markers}x"

    def text(self):
        """Private prose with all that a check, a topic or a cleanup would quote."""
        m = self.marker
        return (
            f"## {m()}\n\n{SUBJECT}, {m()}. Never run `make {m()}`.\n\n"
            f"[{m()}]({m()}.md), [[{m()}]], `src/{m()}.py` and /Users/{m()}/x\n"
        )

    def index(self, names):
        lines = [self.random.choice(POINTERS).format(self.marker(), name) for name in names]
        self.random.shuffle(lines)
        return f"- [Open](open.md) {OPEN}\n\n## {self.marker()}\n\n" + "\n".join(lines) + "\n"

    def _plant_own(self, own):
        """Its readers can read what it tracks, so all that is private here lies outside git."""
        m, memory = self.marker, ".claude/memory"
        by_file, by_folder, by_exclude, by_user, subagent, rule, imported, marked = (m() for _ in range(8))
        commit(own, {
            ".gitignore": f".env\nCLAUDE.local.md\n*{by_file[-3:]}.md\nagent-memory/\nhush*/\n.claude/rules/h*\n",
            "CLAUDE.md": f"# Rules\n\n{SUBJECT}, {OPEN}.\n\n@.env\n",
            "GEMINI.md": f"{OPEN} @./.env\n",
            f"{memory}/MEMORY.md": f"- [Open](open.md) {OPEN}\n",
            f"{memory}/open.md": f"{SUBJECT}, {OPEN} [[{OPEN}-gone]]\n\ntoken: {TOKEN}\n",
            ".prd_plugin/state/memory.json": json.dumps([{"id": "MEM-001", "claim": OPEN}]),
            "src/a.py": "",
            ".claude/skills/open/SKILL.md": note(OPEN, description=OPEN),
        })  # fmt: skip
        write(own, {
            ".env": f"NAME={m()}\n",
            ".git/info/exclude": f"{by_exclude}.md\n",
            "CLAUDE.local.md": f"{self.text()}\n@{imported}.md\n",
            f"{imported}.md": self.text(),
            f".claude/rules/{rule}.md": self.text(),
            f".claude/skills/{m()}/SKILL.md": note(self.text(), description=m()),
            ".claude/settings.local.json": json.dumps({"enabledPlugins": {f"{m()}@market": True}}),
            f".claude/agent-memory/{subagent}/MEMORY.md": self.text(),
            f".claude/agent-memory-local/{m()}/MEMORY.md": self.text(),
            f"{memory}/{marked}.md": self.random.choice(MARKS) + self.text(),
            f"{memory}/{m()}.local.md": self.text(),
            f"{memory}/user_{m()}.md": self.text(),
            **{f"{memory}/{name}.md": self.text() for name in (by_file, f"{by_folder}/a", by_exclude, by_user)},
            f"{memory}/new.md": f"{SUBJECT}, {OPEN} again. [Gone]({OPEN}.md)\n",
            ".prd_plugin/state/requests.json": json.dumps([{"id": "REQ-001", "title": m(), "private": True}]),
        })  # fmt: skip
        write(self.home, {
            ".config/git/ignore": f"{by_user}.md\nsettings.local.json\n",
            f".claude/skills/{m()}/SKILL.md": note(self.text(), description=m()),
            ".claude/skills/open/SKILL.md": note(self.text(), description=m()),
            f".claude/agents/{m()}.md": note(self.text(), name=m(), description=m()),
            f".agents/skills/{m()}.md": self.text(),
        })  # fmt: skip

    def _plant_other(self, other):
        m, memory = self.marker, ".claude/memory"
        marked = [m() for _ in MARKS]
        matched, gone = m(), m()
        files = {
            "memkit.toml": 'instructions = "read"\nprivate = ["people/*"]',
            "CLAUDE.md": self.text(),
            f".cursor/rules/{m()}.md": self.text(),
            f"{memory}/MEMORY.md": self.index([*marked, f"people/{matched}", gone]),
            f"{memory}/open.md": f"{SUBJECT}, {OPEN}.\n\n### {m()}\n\n- [{m()}]({marked[0]}.md)\n",
            f"{memory}/people/{matched}.md": self.text(),
            f"{memory}/{gone}.md": MARKS[0] + self.text(),
            **{f"{memory}/{name}.md": mark + self.text() for name, mark in zip(marked, MARKS, strict=True)},
            ".agents/memory/ledger.jsonl": entry("a", OPEN) + entry(m(), m(), private="ture"),
            f"org-memory/debriefs/shop/2026/01/20260101-{m()}-1.md": note(self.text(), project="shop"),
            **event("20260101-open", OPEN),
            **event(f"20260102-{m()}", self.text(), private="true"),
            "bot/SOUL.md": self.text(),
            "bot/MEMORY.md": self.text(),
        }
        commit(other, files)
        (other / memory / f"{gone}.md").unlink()
        commit(other, message=m())

    def _plant_home(self, own):
        auto = re.sub(r"[^A-Za-z0-9]", "-", str(own))
        write(self.home, {
            ".claude/CLAUDE.md": self.text(),
            f".claude/rules/{self.marker()}.md": self.text(),
            f".claude/projects/{auto}/memory/MEMORY.md": self.text() * 40,
            f".claude/projects/-work-{self.marker()}/memory/MEMORY.md": self.text(),
            ".gemini/GEMINI.md": self.text(),
            ".hermes/memories/MEMORY.md": self.text(),
        })  # fmt: skip


@pytest.fixture
def world(tmp_path, home, monkeypatch):
    made = World(1, tmp_path, home)
    monkeypatch.chdir(tmp_path / "own")
    return made


# `init` and `hook` show no memory, `serve` builds what `build` does, and test_outlets.py asks the MCP server.
COVERED_ELSEWHERE = {"init", "hook", "serve", "mcp", "notebook"}
NOTE = "own.claude/open"
RUNS = {
    "ls": ["--all", *(f"--table {name}" for name in ("stores", "links", "problems", "history", "withheld", "claims"))],
    "audit": [""],
    "usage": ["--table findings"],
    "show": [NOTE, "other.claude/open", "no/such"],
    "search": ["retry --limit 99 --all", "hush"],
    "context": [
        "", "--all", "--all --about retry", "--store own.claude", "--store other.claude", "--store nosuch",
        *(f"--for {tool} --in {folder}" for tool in ("claude", "gemini", "cursor") for folder in ("own", "other")),
    ],
    "check": ["--all"],
    "review": ["--limit 0"],
    "compare": ["HEAD"],
    "export": [""],
    "build": ["-o ../site"],
    "curate": ["--all", "--diff", "--since 2020-01-01"],
    "sync": ["status"],
    "prd": ["find", "status"],
    "add": [f"other.claude {OPEN} --dry-run", "nosuch text --dry-run"],
    "edit": [f"{NOTE} --title {OPEN} --dry-run", "other.claude/open --title Other --dry-run"],
    "supersede": [f"other.claude/open {OPEN} --dry-run"],
    "promote": [f"{NOTE} --to other.claude --dry-run"],
    "retire": ["other.claude/open --dry-run"],
    "archive": [f"{NOTE} --dry-run"],
    "restore": [f"{NOTE} --dry-run"],
}  # fmt: skip


def formats_of(command):
    choices = [action.choices for action in command_parser(command)._actions if action.dest == "format"]
    return [["--format", name] for name in choices[0] if name != "parquet"] if choices else [[]]


def unpacked(data):
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode(errors="replace")


def test_no_packet_has_private_text(world, monkeypatch):
    monkeypatch.setenv("CI", "true")
    for memory in (memkit.load().for_log(), memkit.load(".")):
        text = "".join(packet.text for packet in memory.audit().packets)
        assert (OPEN in text, MARKER.findall(text), TOKEN in text) == (True, [], False)


def test_every_command_is_run():
    assert RUNS.keys() | COVERED_ELSEWHERE == COMMANDS.keys()


def test_in_ci_no_command_prints_private_text_in_any_format(world, cli, monkeypatch):
    monkeypatch.setenv("CI", "true")
    printed = {}
    for command, variants in RUNS.items():
        for variant in variants:
            for format in formats_of(command):
                done = cli(command, *variant.split(), *format)
                printed[f"{command} {variant} {' '.join(format)}"] = done.out + done.err
    printed |= {"apply": "".join(cli("curate", "--apply", "--diff")[1:])}
    printed |= {"undo": "".join(cli("curate", "--undo", "--diff", "--apply")[1:])}
    printed |= {path: path + unpacked(data) for path, data in tree("../site").items()}

    assert {name: found for name, text in printed.items() if (found := MARKER.findall(text))} == {}
    assert [name for name, text in printed.items() if TOKEN in text or "bug in memkit" in text] == []
    showing = ("ls --all", f"show {NOTE}", "search retry", "context --for claude --in own", "context --all")
    showing += ("check", "review", "compare", "export", "prd find", "records.jsonl", "edit own", "archive")
    assert [
        name for name, text in printed.items() if name.startswith(showing) and OPEN not in text.lower()
    ] == []
    assert "CI is set, so this leaves out" in printed["ls --all --format json"]


def test_the_markers_are_there_to_be_found(world, cli, monkeypatch):
    """Otherwise the other tests could not fail."""
    monkeypatch.setenv("CI", "true")
    for words in (
        "ls --all --format json",
        "check --all --format csv",
        "review --limit 0",
        "context --for claude",
    ):
        assert MARKER.search(cli(*words.split(), "--include-private").out), words
    assert len(set(MARKER.findall(cli("export", "--include-private").out))) > world.markers * 0.8


def test_reports_for_a_pull_request_pass_the_gate_outside_ci_too(world, cli):
    for words in ("check --all", "review --limit 0", "compare HEAD", "curate --all"):
        for format in formats_of(words.split()[0]):
            if format[1] in ("markdown", "github", "sarif"):
                assert MARKER.findall(cli(*words.split(), *format).out) == [], (words, format)


def test_notebooks_that_others_will_read_have_no_private_text(tmp_path, home, cli, monkeypatch):
    World(0, tmp_path, home)
    monkeypatch.chdir(tmp_path / "own")
    monkeypatch.setenv("CI", "true")
    assert cli("notebook", "agents", "--execute", "-o", "run.ipynb").status == 0
    text = re.sub(r'"image/png": "[^"]*"', "", Path("run.ipynb").read_text())
    assert (MARKER.findall(text), "CLAUDE.md" in text) == ([], True)


def texts_reachable_from(root):
    """Every string that following references from an object leads to, short of code."""
    seen, pending = {id(root)}, [root]
    while pending:
        value = pending.pop()
        if isinstance(value, str | bytes | Path):
            yield value.decode(errors="replace") if isinstance(value, bytes) else str(value)
        elif not isinstance(value, type | types.ModuleType):
            is_function = isinstance(value, types.FunctionType)
            inner = list(value.__closure__ or ()) if is_function else gc.get_referents(value)
            inner += [*value] if isinstance(value, dict) else []
            pending += [other for other in inner if id(other) not in seen]
            seen.update(map(id, inner))


def private_text_in(root):
    text = "\n".join(texts_reachable_from(root))
    assert OPEN in text
    return MARKER.findall(text) + [TOKEN] * (TOKEN in text)


def test_what_passes_the_gate_holds_no_reference_to_what_does_not(world):
    memory = memkit.load()
    assert private_text_in(memory)
    public = memory.public()
    made = [
        public.report(),
        public.review(),
        public.context("other.claude"),
        public.context_for("claude", "own"),
    ]
    public.analysis.costs(), public.history(), public.search("retry"), made[1].text()
    assert private_text_in([public, *made]) == []
    assert private_text_in(SiteOutlet(memory._snapshot).publication(datetime.now(UTC))) == []
    assert MARKER.findall(pickle.dumps(public).decode(errors="replace")) == []


def test_a_public_view_answers_alike_once_the_memory_is_gone(world):
    memory = memkit.load()
    public, alive = memory.public(), weakref.ref(memory)
    answers = [public.check("2026-12-25"), public.reach(), public.links, public.history()]
    del memory
    assert alive() is None
    again = [public.check("2026-12-25"), public.reach(), public.links, public.history()]
    assert [
        first.equals(second) and len(first) > 0 for first, second in zip(answers, again, strict=True)
    ] == [True] * 4
