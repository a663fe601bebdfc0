"""Run one program where it can reach nothing but a mock of its API, and print what it sent.

`observe` starts this file again inside new namespaces; only that second process starts a program.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
UNSHARE = [
    "unshare",
    "--map-root-user",
    "--net",
    "--mount",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
SYSTEM_SETTINGS = ("/etc/claude-code", "/etc/codex")
PROMPT, SUBAGENT_PROMPT = "conformance-main-prompt", "conformance-subagent-prompt"


def require_namespace():
    try:
        subprocess.run([*UNSHARE, "true"], env={"PATH": PATH}, check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit("The programs run only without a network, and `unshare --net` failed. Linux is needed.")


def observe(job):
    """The texts that the program would put before its model, in order."""
    done = subprocess.run(
        [*UNSHARE, sys.executable, "-I", __file__],
        input=json.dumps(job),
        env={"PATH": PATH},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return json.loads(done.stdout)


def _seal():
    if [name for _, name in socket.if_nameindex()] != ["lo"] or os.getpid() != 1:
        sys.exit("Refusing to run: this is not a fresh namespace with nothing but loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for folder in filter(os.path.isdir, SYSTEM_SETTINGS):
        subprocess.run(["mount", "-t", "tmpfs", "empty", folder], check=True)


def _run(job, words, **variables):
    done = subprocess.run(
        [job["program"], *words],
        cwd=job["folder"],
        env={"PATH": PATH, "LANG": "C.UTF-8", **job["env"], **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=90,
    )
    if done.returncode:
        sys.exit(f"{Path(job['program']).name} failed: {done.stderr[-2000:]}{done.stdout[-2000:]}")
    return done.stdout


class _Refusing(BaseHTTPRequestHandler):
    def handle(self):
        # A program may hang up before it has the answer.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


def _serve(handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _events(model, call):
    block = {"type": "tool_use", "id": "toolu_1", "name": call[0], "input": {}} if call else None
    delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])} if call else None
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
    return {
        "message_start": {"message": message | {"usage": usage}},
        "content_block_start": {"index": 0, "content_block": block or {"type": "text", "text": ""}},
        "content_block_delta": {"index": 0, "delta": delta or {"type": "text_delta", "text": "Done."}},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        "message_stop": {},
    }


def _claude(job):
    calls, requests = [], []
    if job.get("subagent"):
        task = {"subagent_type": job["subagent"], "description": "Look", "prompt": SUBAGENT_PROMPT}
        calls.append((PROMPT, "Agent", task | {"run_in_background": False}))
    speaker = SUBAGENT_PROMPT if calls else PROMPT
    if job.get("file"):
        calls.append((speaker, "Read", {"file_path": job["file"]}))

    class Mock(_Refusing):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.partition("?")[0] != "/v1/messages":
                return self.send_error(404)
            opening = json.dumps(request["messages"][0]) if request.get("tools") else ""
            if speaker in opening:
                requests.append(request)
            call = calls.pop(0)[1:] if calls and calls[0][0] in opening else None
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for name, event in _events(request["model"], call).items():
                self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name} | event)}\n\n".encode())
            return None

    _run(
        job,
        ["-p", PROMPT, "--allowedTools", "Read,Agent"],
        ANTHROPIC_BASE_URL=_serve(Mock),
        ANTHROPIC_API_KEY="made-up-key",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )
    if calls or not requests:
        sys.exit("Claude Code did not play the conversation to its end.")
    return list(_strings([requests[-1].get("system"), requests[-1]["messages"]]))


def _codex(job):
    # Codex needs no answer, but without a refusal it waits five seconds for one.
    words = ["-c", f'openai_base_url="{_serve(_Refusing)}/v1"', "debug", "prompt-input"]
    return list(_strings(json.loads(_run(job, words, OPENAI_API_KEY="made-up-key"))))


if __name__ == "__main__":
    _seal()
    job = json.load(sys.stdin)
    json.dump({"claude": _claude, "codex": _codex}[job["tool"]](job), sys.stdout)
