"""A mock of each program's API, at which a player speaks for the model.

A player is called with each request. It returns a tool call, as a name and arguments, or else None and a text.
Each function here returns the variables that send its program to the mock.
"""

import json
from itertools import count

import programs
from trees import GEMINI_SET_UP

INPUT_TOKENS = 5000
OUTPUT_TOKENS = 100


def claude(_, player):
    numbers = count(1)

    def answer(path, request):
        if path != "/v1/messages":
            return None
        call, text = player(request)
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        return programs.claude_events(request["model"], call, text, next(numbers), usage)

    variables = {"ANTHROPIC_API_KEY": programs.KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return variables | {"ANTHROPIC_BASE_URL": programs.serve(answer)}


def codex(top, player):
    numbers = count(1)

    def answer(path, request):
        if path != "/v1/responses":
            return None
        call, text = player(request)
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        if call:
            item = {"type": "function_call", "name": call[0], "arguments": json.dumps(call[1])}
            item["call_id"] = f"call_{next(numbers)}"
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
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
    return {"OPENAI_API_KEY": programs.KEY}


def gemini(top, player):
    def answer(path, request):
        if not path.endswith(":streamGenerateContent"):
            return None
        call, text = player(request)
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        usage["totalTokenCount"] = INPUT_TOKENS + OUTPUT_TOKENS
        return [f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}"]

    (top / "home/.gemini").mkdir()
    for name, text in GEMINI_SET_UP.items():
        (top / "home" / name.removeprefix("~/")).write_text(text.replace("$TOP", str(top)))
    variables = {"GEMINI_API_KEY": programs.KEY, "GEMINI_MODEL": "gemini-2.5-flash"}
    return variables | {"GOOGLE_GEMINI_BASE_URL": programs.serve(answer)}


MOCKS = {"claude": claude, "codex": codex, "gemini": gemini}
