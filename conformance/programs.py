"""Run each program against a mock of its API. Only `sandbox.py` calls these, where there is no network.

A job names the `program`, the `folder` that it starts in and its `env`. It may add a `file` for the agent to
read, and a `subagent` to start first.
"""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PROMPT = "conformance-main-prompt"
SUBAGENT_PROMPT = "conformance-subagent-prompt"
KEY = "made-up-key"


def run(job, words, **variables):
    done = subprocess.run(
        [job["program"], *words],
        cwd=job["folder"],
        env=job["env"] | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )
    if done.returncode:
        sys.exit(f"{Path(job['program']).name} failed: {done.stderr[-2000:]}{done.stdout[-2000:]}")
    return done.stdout


def serve(answer):
    """Serve a mock on loopback. `answer` turns a path and a request into server-sent events, or None to refuse."""

    class Mock(BaseHTTPRequestHandler):
        def handle(self):
            # A program may hang up before it has the answer.
            with suppress(ConnectionError):
                super().handle()

        def log_message(self, *_):
            pass

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            events = answer(self.path.partition("?")[0], request)
            if events is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(f"{event}\n\n" for event in events).encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def last_of(requests, calls):
    if calls or not requests:
        sys.exit("The program did not play the conversation to its end.")
    return requests[-1]


def claude_events(model, call, text="Done.", number=1, usage=None):
    block = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = usage or {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    events = {
        "message_start": {"message": message | {"usage": usage}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        "message_stop": {},
    }
    return [f"event: {name}\ndata: {json.dumps({'type': name} | event)}" for name, event in events.items()]


def claude(job):
    calls = []
    requests = []
    if job.get("subagent"):
        task = {"subagent_type": job["subagent"], "description": "Look", "prompt": SUBAGENT_PROMPT}
        calls.append((PROMPT, "Agent", task | {"run_in_background": False}))
    speaker = SUBAGENT_PROMPT if calls else PROMPT
    if job.get("file"):
        calls.append((speaker, "Read", {"file_path": job["file"]}))

    def answer(path, request):
        if path != "/v1/messages":
            return None
        opening = json.dumps(request["messages"][0]) if request.get("tools") else ""
        if speaker in opening:
            requests.append(request)
        call = calls.pop(0)[1:] if calls and calls[0][0] in opening else None
        return claude_events(request["model"], call)

    # A repository's hooks are its own programs, so they are never run.
    settings = json.dumps({"disableAllHooks": True})
    run(
        job,
        ["-p", PROMPT, "--allowedTools", "Read,Agent", "--settings", settings, "--strict-mcp-config"],
        ANTHROPIC_BASE_URL=serve(answer),
        ANTHROPIC_API_KEY=KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )
    request = last_of(requests, calls)
    return [request["tools"], request.get("system"), request["messages"]]


def codex(job):
    # Codex needs no answer, but without a refusal it waits five seconds for one.
    words = ["-c", f'openai_base_url="{serve(lambda *_: None)}/v1"', "debug", "prompt-input"]
    return json.loads(run(job, words, OPENAI_API_KEY=KEY))


def gemini(job):
    calls = [{"name": "read_file", "args": {"file_path": job["file"]}}] if job.get("file") else []
    requests = []

    def answer(path, request):
        if not path.endswith(":streamGenerateContent"):
            return None
        requests.append(request)
        part = {"functionCall": calls.pop()} if calls else {"text": "Done."}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [f"data: {json.dumps({'candidates': [candidate]})}"]

    run(
        job,
        ["-m", "gemini-2.5-flash", "-p", PROMPT],
        GOOGLE_GEMINI_BASE_URL=serve(answer),
        GEMINI_API_KEY=KEY,
        GEMINI_CLI_NO_RELAUNCH="true",
    )
    request = last_of(requests, calls)
    return [request.get("tools"), request.get("systemInstruction"), request["contents"]]


def copilot(job):
    calls = [{"name": "view", "arguments": json.dumps({"path": job["file"]})}] if job.get("file") else []
    requests = []

    def answer(path, request):
        if not path.endswith("/chat/completions"):
            return None
        requests.append(request)
        delta = {"role": "assistant", "content": "Done."}
        reason = "stop"
        if calls:
            call = {"index": 0, "id": "call_1", "type": "function", "function": calls.pop()}
            delta = {"role": "assistant", "tool_calls": [call]}
            reason = "tool_calls"
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
        return [f"data: {json.dumps(chunk | {'choices': [choice]})}", "data: [DONE]"]

    run(
        job,
        ["-p", PROMPT, "--no-auto-update"],
        COPILOT_OFFLINE="true",
        COPILOT_PROVIDER_BASE_URL=serve(answer),
        COPILOT_PROVIDER_API_KEY=KEY,
        COPILOT_MODEL="gpt-5",
    )
    request = last_of(requests, calls)
    return [request.get("tools"), request["messages"]]


PROGRAMS = {"claude": claude, "codex": codex, "gemini": gemini, "copilot": copilot}
