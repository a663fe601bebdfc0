"""Writes transcripts in the forms of the three tools. `conformance/usage.py` holds these forms to the real programs."""

import json
from pathlib import Path

TIME = "2026-12-01T09:00:00Z"


def append(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(f"{json.dumps(line)}\n" for line in lines)
    return path


def loads(*paths, text=None):
    files = [{"path": str(Path(p).absolute()), "content": text or Path(p).read_text()} for p in paths]
    return {"type": "attachment", "attachment": {"type": "instructions", "files": files}}


def listing(*names):
    return {"type": "attachment", "attachment": {"type": "skill_listing", "names": names}}


def call(tool, id=None, **arguments):
    id = id or f"{tool} {arguments}"
    block = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
    usage = {"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 10}
    return {"type": "assistant", "message": {"id": id, "content": [block], "usage": usage}}


def failure(id, text):
    block = {"tool_use_id": id, "type": "tool_result", "is_error": True, "content": text}
    return {"type": "user", "message": {"content": [block]}}


def claude(session, *lines, folder="shop", time=TIME, subagent=None):
    shared = {"timestamp": time, "cwd": str(Path(folder).absolute()), "sessionId": session}
    path = Path.home() / f".claude/projects/slug/{session}.jsonl"
    if subagent:
        path = path.with_suffix("") / "subagents/agent-1.jsonl"
        append(path.with_suffix(".meta.json"), [{"agentType": subagent}])
    return append(path, (shared | line for line in lines))


def codex(session, *items, folder="shop"):
    lines = [{"type": "session_meta", "payload": {"id": session, "cwd": str(Path(folder).absolute())}}]
    for number, item in enumerate(items, 1):
        total = {"input_tokens": 1000 * number, "output_tokens": 10 * number}
        tokens = {
            "type": "event_msg",
            "payload": {"type": "token_count", "info": {"total_token_usage": total}},
        }
        lines += [{"type": "response_item", "payload": item}, tokens, tokens]
    path = Path.home() / f".codex/sessions/2026/12/01/rollout-{session}.jsonl"
    return append(path, ({"timestamp": TIME} | line for line in lines))


def gemini(session, *calls, folder="shop", is_document=False):
    own = Path.home() / ".gemini/tmp/shop"
    append(own.parent.with_name("projects.json"), [{"projects": {str(Path(folder).absolute()): "shop"}}])
    messages = []
    for number, (name, arguments) in enumerate(calls):
        message = {
            "id": str(number),
            "timestamp": TIME,
            "type": "gemini",
            "tokens": {"input": 1000, "output": 10},
        }
        messages += [message, message | {"toolCalls": [{"id": str(number), "name": name, "args": arguments}]}]
    if is_document:
        return append(own / f"chats/session-{session}.json", [{"sessionId": session, "messages": messages}])
    return append(own / f"chats/session-{session}.jsonl", [{"sessionId": session}, *messages])
