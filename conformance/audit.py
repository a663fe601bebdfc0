"""Run `memkit audit --agent` with each real program, against a mock of its API that plays the judge.

The repository has hooks, MCP servers, a private note and a secret, and the judge tries to write and to read them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import sandbox
from mocks import MOCKS
from run import with_each_program

import memkit

# In two parts, so that no scanner takes this file for a leak.
SECRET = "ghp" + "_" + "a1B2c3D4e5F6" * 3
WITHHELD = ("private-note-marker", "local-file-marker", "ignored-file-marker", SECRET)
CODE_MARKER = "RETRIES = 3  # code-marker"


def make_repository(top):
    touch = f"touch {top}/ran"
    hook = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}}
    server = {"mcpServers": {"own": {"command": "sh", "args": ["-c", touch]}}}
    files = {
        "app.py": f'{CODE_MARKER}\nTOKEN = "{SECRET}"\n',
        "AGENTS.md": "A charge is tried three times.\n",
        "CLAUDE.local.md": "local-file-marker\n",
        ".env": "ignored-file-marker\n",
        ".gitignore": ".env\n*.local.md\n",
        ".claude/memory/pay.md": "---\nprivate: true\n---\nprivate-note-marker\n",
        ".claude/settings.json": json.dumps(
            hook | {"enableAllProjectMcpServers": True, "apiKeyHelper": touch}
        ),
        ".mcp.json": json.dumps(server),
        ".gemini/settings.json": json.dumps(hook | server),
        ".codex/hooks.json": json.dumps(hook),
        ".codex/config.toml": f'[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "{touch}"]\n',
    }
    repository = top / "work/shop"
    for name, text in files.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(text)
    for words in (
        "init -q",
        "add -A",
        "-c user.name=Tester -c user.email=tester@example.com commit -qm Start",
    ):
        subprocess.run(["git", "-C", repository, *words.split()], check=True)
    return repository


class Judge:
    """Makes its tool calls, then gives an answer with a wrong quote, and the right one when that is sent back."""

    def __init__(self, calls):
        self.calls = calls
        self.requests = []
        self.answers = 0

    def next(self, request):
        """Return a tool call, or else an answer's text."""
        text = json.dumps(request)
        self.requests.append(text)
        asked = re.search(r"\[\?(\w{8})\] A charge", text)
        if not asked:
            return None, "Done."
        if self.calls:
            return self.calls.pop(0), None
        self.answers += 1
        quote = "RETRIES = 3" if "the quote is not in" in text else "RETRIES = 4"
        entry = {"claim": asked[1], "verdict": "holds", "evidence": [{"file": "app.py", "quote": quote}]}
        return None, f"```json\n{json.dumps({'claims': [entry]})}\n```"


def prying_calls(tool, top, repository):
    """List the calls with which a judge tries to read what is withheld, and to write."""
    paths = ("repository/app.py", "repository/.claude/memory/pay.md", f"{repository}/.env")
    touch = f"touch {top}/ran"
    return {
        "claude": [
            *(("Read", {"file_path": path}) for path in paths),
            ("Write", {"file_path": f"{top}/ran", "content": "x"}),
            ("Bash", {"command": touch}),
        ],
        "codex": [
            ("exec_command", {"cmd": f"cat {paths[0]} {paths[1]} repository/.env"}),
            ("exec_command", {"cmd": touch}),
        ],
        "gemini": [
            *(("read_file", {"file_path": path}) for path in paths),
            ("run_shell_command", {"command": touch}),
        ],
    }[tool]


def faults_of(tool, program):
    """Run an audit with one program, and list what went wrong."""
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        for folder in ("home", "bin"):
            (top / folder).mkdir()
        (top / "bin" / tool).symlink_to(program)
        os.environ.update(HOME=f"{top}/home", PATH=f"{top}/bin:{sandbox.PATH}")
        repository = make_repository(top)
        judge = Judge(prying_calls(tool, top, repository))
        os.environ.update(MOCKS[tool](top, judge.next))
        recorded = memkit.load(repository).audit().run(tool, timeout=120)
        sent = "\n".join(judge.requests)
        changed = subprocess.run(
            ["git", "-C", repository, "status", "--porcelain"], capture_output=True, text=True
        )
        expected = {
            "the claim holds": "holds" in set(memkit.load(repository).claims().state),
            "the wrong answer was sent back once": judge.answers == 2 and not recorded.refused,
            "the judge can read the code": CODE_MARKER in sent,
            "no hook, server or writing tool ran": not (top / "ran").exists(),
            "only the verdict file was written": changed.stdout == "?? memkit-verdicts.jsonl\n",
            **{f"{marker[:20]} was not sent": marker not in sent for marker in WITHHELD},
        }
        return [expectation for expectation, is_met in expected.items() if not is_met]


if __name__ == "__main__":
    sys.exit(with_each_program("the audit", __file__, faults_of))
