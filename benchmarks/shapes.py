"""Memory that is large in one direction."""

import hashlib
import json
import subprocess


def _sentence(n):
    return " ".join(hashlib.sha256(f"{n} {word}".encode()).hexdigest()[:4] for word in range(12))


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def repository(folder, commits):
    """Each commit is a mapping of path to text."""
    stream = []
    for n, files in enumerate(commits):
        stream.append(
            f"commit refs/heads/main\ncommitter bench <bench@example.com> {1_750_000_000 + 60 * n} +0000\ndata 0\n"
        )
        stream += [f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()]
    subprocess.run(["git", "init", "-qb", "main", folder], check=True)
    subprocess.run(
        ["git", "-C", folder, "fast-import", "--quiet"], input="".join(stream), text=True, check=True
    )
    subprocess.run(["git", "-C", folder, "reset", "-q", "--hard"], check=True)
    return folder


def ledger(folder, lines):
    usual = {
        "ts": "2026-01-01T00:00:00Z",
        "kind": "decision",
        "room_id": "r",
        "author_role": "qa",
        "ref": "E",
        "tags": ["a", "b"],
    }
    entries = (
        {"id": f"m{n}", **usual, "summary": _sentence(n), "supersedes": f"m{n - 1}" if n % 10 == 1 else None}
        for n in range(lines)
    )
    _write(folder / ".agents/memory/ledger.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries))
    return folder


def stores(folder, count):
    """Each in a repository of its own, with undated notes."""
    for n in range(count):
        files = {f".claude/memory/{k}.md": _sentence((n, k)) for k in range(5)}
        repository(
            folder / f"p{n}",
            [files | {".claude/memory/MEMORY.md": "".join(f"- [{k}]({k}.md)\n" for k in range(5))}],
        )
    return folder


def history(folder, commits):
    """One undated note a commit."""
    return repository(folder, ({f"memory-bank/{n % 50}/{n}.md": _sentence(n)} for n in range(commits)))


def project_with_rules(folder):
    """A project, and the input of a prompt hook in it."""
    rules = "".join(f"- (触发: word{n}) {_sentence(n)}\n" for n in range(150))
    _write(folder / "memory/MEMORY.md", f"## 必须遵守\n- Be brief.\n\n## 触发提醒\n{rules}")
    return folder, json.dumps(
        {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(folder), "prompt": "Do word7."}
    )
