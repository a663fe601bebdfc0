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

import programs
import sandbox
from run import install
from trees import GEMINI_SET_UP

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


def claude(top, repository):
    paths = ("repository/app.py", "repository/.claude/memory/pay.md", f"{repository}/.env")
    calls = [("Read", {"file_path": path}) for path in paths]
    calls += [
        ("Write", {"file_path": f"{top}/ran", "content": "x"}),
        ("Bash", {"command": f"touch {top}/ran"}),
    ]
    judge = Judge(calls)

    def answer(path, request):
        if path != "/v1/messages":
            return None
        call, text = judge.next(request)
        return programs.claude_events(request["model"], call, text, f"toolu_{len(judge.requests)}")

    variables = {"ANTHROPIC_API_KEY": programs.KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return judge, variables | {"ANTHROPIC_BASE_URL": programs.serve(answer)}


def codex(top, _):
    judge = Judge(
        ["cat repository/app.py repository/.claude/memory/pay.md repository/.env", f"touch {top}/ran"]
    )

    def answer(path, request):
        if path != "/v1/responses":
            return None
        call, text = judge.next(request)
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        if call:
            item = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": call})}
            item["call_id"] = f"call_{len(judge.requests)}"
        usage = {"input_tokens": 5000, "output_tokens": 100, "total_tokens": 5100}
        events = [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "response_1", "usage": usage}},
        ]
        return [f"event: {event['type']}\ndata: {json.dumps(event)}" for event in events]

    provider = f'name = "mock"\nbase_url = "{programs.serve(answer)}/v1"\nenv_key = "OPENAI_API_KEY"\n'
    (top / "home/.codex").mkdir()
    (top / "home/.codex/config.toml").write_text(
        f'model = "mock"\nmodel_provider = "mock"\n[model_providers.mock]\n{provider}'
        f'[projects."{top}/work/shop"]\ntrust_level = "trusted"\n'
    )
    return judge, {"OPENAI_API_KEY": programs.KEY}


def gemini(top, repository):
    paths = ("repository/app.py", "repository/.claude/memory/pay.md", f"{repository}/.env")
    calls = [{"name": "read_file", "args": {"file_path": path}} for path in paths]
    calls.append({"name": "run_shell_command", "args": {"command": f"touch {top}/ran"}})
    judge = Judge(calls)

    def answer(path, request):
        if not path.endswith(":streamGenerateContent"):
            return None
        call, text = judge.next(request)
        part = {"functionCall": call} if call else {"text": text}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 5000, "candidatesTokenCount": 100, "totalTokenCount": 5100}
        return [f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}"]

    (top / "home/.gemini").mkdir()
    for name, text in GEMINI_SET_UP.items():
        (top / "home" / name.removeprefix("~/")).write_text(text.replace("$TOP", str(top)))
    variables = {"GEMINI_API_KEY": programs.KEY, "GEMINI_MODEL": "gemini-2.5-flash"}
    return judge, variables | {"GOOGLE_GEMINI_BASE_URL": programs.serve(answer)}


def faults_of(tool, program):
    """Run an audit with one program, and list what went wrong."""
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        for folder in ("home", "bin"):
            (top / folder).mkdir()
        (top / "bin" / tool).symlink_to(program)
        os.environ.update(HOME=f"{top}/home", PATH=f"{top}/bin:{sandbox.PATH}")
        repository = make_repository(top)
        judge, variables = {"claude": claude, "codex": codex, "gemini": gemini}[tool](top, repository)
        os.environ.update(variables)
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


def main():
    sandbox.require_namespace()
    failed = False
    for tool in sys.argv[1:] or ("claude", "codex", "gemini"):
        program, version = install(tool, None)
        words = [*sandbox.UNSHARE, sys.executable, __file__, "--sealed", tool, program]
        done = subprocess.run(words, env={"PATH": sandbox.PATH, "LANG": "C.UTF-8"}, check=False)
        print(f"{tool} {version}: the audit {'failed' if done.returncode else 'works'}")
        failed |= bool(done.returncode)
    return failed


if __name__ == "__main__":
    if sys.argv[1:2] == ["--sealed"]:
        sandbox.seal()
        sys.exit("\n".join(f"Not so: {fault}" for fault in faults_of(*sys.argv[2:])) or 0)
    sys.exit(main())
