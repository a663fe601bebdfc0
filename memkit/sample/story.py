"""Replay the dated edits in `story/`.

Each file there is one folder's past. A step is `=== TIME AGENT ACTION PATH` and the lines after it.
`write`, `append` and `delete` act on a whole file; `insert` and `replace` name a line first.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

_HEADER = re.compile(r"^=== (\S+Z) (\S+) (write|append|insert|replace|delete) (.+)\n", re.MULTILINE)
# Put together here, so that no scanner takes the source for a leak.
_FAKE_TOKEN = "ghp" + "_" + "Fernway0Demo0Only0" * 2


class Step(NamedTuple):
    time: str
    agent: str
    path: str
    text: str | None


def stories() -> dict[str, str]:
    entries = sorted(files("memkit.sample").joinpath("story").iterdir(), key=lambda entry: entry.name)
    return {entry.name.removesuffix(".txt"): entry.read_text("utf-8") for entry in entries}


def replay(story: str) -> Iterator[Step]:
    """Yield each file's whole text after each step; None once it is deleted."""
    texts: dict[str, str] = {}
    parts = _HEADER.split(story)[1:]
    for time, agent, action, path, content in zip(*[iter(parts)] * 5, strict=True):
        content = _filled(content.rstrip("\n") + "\n")
        if action == "delete":
            del texts[path]
        elif action in ("write", "append"):
            texts[path] = (texts.get(path, "") if action == "append" else "") + content
        else:
            anchor, _, new = content.partition("\n")
            edited = f"\n{anchor}\n{new}" if action == "insert" else f"\n{new}"
            texts[path] = f"\n{texts[path]}".replace(f"\n{anchor}\n", edited, 1)[1:]
        yield Step(time, agent, path, texts.get(path))
        if path.endswith("ledger.jsonl"):
            yield Step(
                time, agent, path.replace("ledger.jsonl", "index.json"), _ledger_index(texts[path], time)
            )


def _filled(text: str) -> str:
    text = re.sub(
        r"@FILLER (\d+)@", lambda found: _lint_output(int(found[1])), text.replace("@TOKEN@", _FAKE_TOKEN)
    )
    return text.replace("@SHA256@", hashlib.sha256(text.partition("\n---\n")[2].encode()).hexdigest())


def _lint_output(lines: int) -> str:
    modules = ("trips", "fares", "stations", "holds")
    rows = (
        f"rides/{modules[n % 4]}.py:{12 + lines % 9 * n}:101: E501 Line too long" for n in range(lines - 2)
    )
    return "\n".join(["```text", *rows, "```"])


def _ledger_index(ledger: str, time: str) -> str:
    entries = [json.loads(line) for line in ledger.splitlines() if line]
    replaced = {entry.get("supersedes") for entry in entries}
    live = [entry for entry in entries if entry["id"] not in replaced]
    return json.dumps({"updated_at": time, "count": len(live), "entries": live}, indent=2)
