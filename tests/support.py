"""Small builders of real files and real repositories."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
CORPUS = ROOT.parent / "shared/corpus"
MEMKIT = [sys.executable, "-m", "memkit"]
AGENT_MEMORY = [sys.executable, "-m", "agent_memory"]
# In two parts, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "a1B2c3D4e5F6" * 3


class Result(NamedTuple):
    status: int
    out: str
    err: str


def write(folder, files):
    """Files from a mapping of path to text or bytes. Returns the folder."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


def tree(folder):
    """Every file's bytes, but git's own."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120, **options)
    return Result(done.returncode, done.stdout, done.stderr)


def git(folder, *arguments, when=None):
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{when}T12:00:00Z") if when else {}
    done = run("git", "-C", folder, *arguments, env={**os.environ, **dates})
    assert done.status == 0, done.err
    return done.out.strip()


def commit(folder, files=None, when=None, message="Update"):
    """Write the files and commit everything, in a repository that is created if need be."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    write(folder, files or {})
    if not Path(folder, ".git").exists():
        git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message, when=when)
    return git(folder, "rev-parse", "HEAD")


def note(body="Body.", **fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n\n{body}\n"


def event(name, body, type="event", **fields):
    """An OACP event's path in its home, and its text. `name` is `YYYYMMDD-slug`."""
    day = f"{name[:4]}-{name[4:6]}-{name[6:8]}"
    head = {
        "created_at_utc": f"{day}T09:00:00Z",
        "date": day,
        "agent": "claude",
        "project": "shop",
        "type": type,
    }
    return {f"org-memory/events/{name[:8]}-090000{name[8:]}.md": note(body, **head | fields)}


def entry(id, summary, **fields):
    """One line of an OSTwin ledger."""
    usual = {"ts": "2026-03-04T09:15:00Z", "kind": "decision", "room_id": "room-1", "author_role": "engineer"}
    return (
        json.dumps(
            {"id": id, **usual, "ref": "EPIC-1", "tags": ["api", "money"], "summary": summary, **fields}
        )
        + "\n"
    )
