"""Marker words in private places, and made-up secrets in public ones, reach no outlet."""

import gzip
import io
import json
import random
import re
from pathlib import Path

import pandas as pd
import pytest
from made_up_secrets import made_up_secrets
from mcp_client import serving
from support import commit, entry, event, note, tree, write

import memkit
from memkit.language.terms import split_words

DRESSES = [
    "{}", "- Item {}", "> Quoted {}", "```\n{}\n```", "**Bold** lead\n\n{}\n\nTail", "1. First\n2. Then {}",
    "<!-- {} -->", "### Heading\n{}",
]  # fmt: skip
POINTERS = [
    "- [{0}]({1}.md)",
    "- [[{1}]] {0}",
    "- `{1}.md`: {0}",
    "- {0} is in {1}.md",
    '- <a href="{1}.md">{0}</a>',
]


class Planter:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.secrets = made_up_secrets(self.random)
        self.random.shuffle(self.secrets)
        self.forbidden, self.expected = [], []

    def marker(self):
        self.forbidden.append(f"hush{len(self.forbidden)}x")
        return self.forbidden[-1]

    def public(self):
        """A text that must be published, but for the secret in it."""
        _, text, value = self.secrets.pop()
        self.forbidden.append(max(value.split(), key=len))
        self.expected.append(f"open{len(self.expected)}x")
        dress = self.random.choice(DRESSES[:1] + DRESSES[3:5] if "\n" in text else DRESSES)
        return f"Words {self.expected[-1]} here.\n\n{dress.format(text)}\n"

    def index(self, *names):
        lines = [self.random.choice(POINTERS).format(self.marker(), name) for name in names]
        return "\n".join(lines) + f"\n\n{self.public()}\n{self.public()}"


def plant(p):
    me, bo, gone, hidden = (p.marker() for _ in range(4))
    request = {
        "id": "REQ-1",
        "title": "Open",
        "summary": p.public(),
        "thread": {"messages": [{"body": p.marker()}]},
    }
    files = {
        "memkit.toml": 'private = ["people/*"]',
        ".claude/memory/MEMORY.md": p.index(me, f"people/{bo}", gone) + "\n- [Open](open.md)\n",
        ".claude/memory/open.md": note(p.public(), name="Open"),
        f".claude/memory/{me}.md": note(f"{p.marker()} [[{p.marker()}]]", type="user"),
        f".claude/memory/people/{bo}.md": p.marker(),
        f".claude/memory/{gone}.md": note(p.marker(), type="user"),
        ".claude/agent-memory-local/qa/MEMORY.md": f"- {p.marker()} [x]({p.marker()}.md)",
        "octo/MEMORY.md": f"{p.index(hidden)}\n## 必须遵守\n- Be brief\n",
        f"octo/{hidden}.md": note(p.marker(), private="yes"),
        "memory-bank/a.md": p.public(),
        "memory-bank/b.md": note(p.marker(), private="true"),
        ".overdeck/memory/a.md": note(p.public(), type="project", description="Open"),
        ".overdeck/memory/b.md": note(p.marker(), type="user", description=p.marker()),
        ".agents/memory/ledger.jsonl": entry("a", "Open", detail=p.public())
        + entry("b", p.marker(), private=True),
        ".war-rooms/room-1/channel.jsonl": json.dumps({"id": "c", "body": p.marker()}),
        ".prd_plugin/state/requests.json": json.dumps([request]),
        ".prd_plugin/local/sessions/s/notes.jsonl": json.dumps({"summary": p.marker()}),
        "org-memory/rules.md": f"# Rules\n\n## One\n\n{p.public()}\n## Two\n\n{p.public()}",
        "org-memory/debriefs/shop/2026/01/20260101-qa-1.md": note(p.marker(), project="shop"),
        "projects/shop/memory/project_facts.md": f"# Facts\n\n{p.public()}\n{p.public()}",
        **event("20260101-open", p.public()),
        **event("20260102-closed", p.marker(), private="true"),
    }
    return files, f".claude/memory/{gone}.md"


def unpacked(data):
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode(errors="replace")


def over_mcp(folder, source):
    with serving(folder, source, "--read-only") as agent:
        listed = agent.text("memory_list_memories")
        uids = re.findall(r'"id": "([^"]+/[^"]+)"', listed)
        answers = [agent.text("memory_get", uid=uid) for uid in uids]
        answers += [agent.text(tool) for tool in ("memory_query", "memory_check", "prd_find")]
        return listed + "".join(answers) + agent.text("memory_get_context", room_id="r", max_entries=99)


@pytest.mark.parametrize("seed", range(2))
def test_nothing_private_reaches_an_outlet(tmp_path, cli, seed):
    planter = Planter(seed)
    files, deleted = plant(planter)
    commit(shop := tmp_path / "code/shop", files)
    (shop / deleted).unlink()
    commit(shop, message=planter.marker())
    source = f"file://{shop}" if seed == 1 else "code"
    write(tmp_path, {"memkit.toml": '[site]\nnotebooks = ["tour", "health"]' if seed == 0 else ""})

    assert cli("build", source, "--local", "-o", "site").status == 0
    outlets = {path: path + unpacked(data) for path, data in tree("site").items()}
    outlets |= {name: cli("export", source, "--format", name).out for name in ("csv", "jsonl", "json")}
    cli("export", source, "-o", "all.parquet")
    outlets["parquet"] = pd.read_parquet(io.BytesIO(Path("all.parquet").read_bytes())).to_csv()
    outlets |= {name: "".join(cli("check", source, "--format", name)[1:]) for name in ("github", "markdown")}
    outlets["mcp"] = over_mcp(tmp_path, source)
    copy = memkit.load(source).public().scratch("copy")
    outlets["scratch"] = "".join(path + unpacked(data) for path, data in tree("copy").items())

    assert [
        (word, name) for name, text in outlets.items() for word in planter.forbidden if word in text
    ] == []
    # The search index also has each word by itself, in lower case.
    index = "".join(text for name, text in outlets.items() if name.startswith("search/"))
    terms = {word.lower() for secret in planter.forbidden for word in split_words(secret) if len(word) > 15}
    assert [term for term in terms if term in index] == []
    assert [word for word in planter.expected if f'"{word}"' not in index] == []
    for name in ("records.jsonl", "csv", "parquet", "mcp"):
        assert [word for word in planter.expected if word not in outlets[name]] == [], name
    assert len(copy.records) > 10


@pytest.mark.parametrize("seed", range(3, 25))
def test_nothing_private_reaches_the_public_view(tmp_path, seed):
    planter = Planter(seed)
    files, deleted = plant(planter)
    del files[deleted]
    public = memkit.load(write(tmp_path / "shop", files), local=True).public()
    tables = [public.records, public.links, public.problems, public.check()]
    text = "".join([*(t.to_csv() for t in tables), *(public.context(s).text for s in public.stores.store)])

    assert [word for word in planter.forbidden if word in text] == []
    assert [word for word in planter.expected if word not in text] == []
