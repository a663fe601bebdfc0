"""Time `memory.usage()` on made-up transcripts, beside a plain `json.loads` loop over them.

python benchmarks/transcripts.py [MEGABYTES]

The lines have the kinds and sizes of Claude Code's. One file has half of all bytes, and one line has a tenth.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = 200
NOTES = 100
CODE = 'def charge(amount):\n    """Bill "amount" in cents."""\n    return gateway.post(amount)\n'


def turn(project, session, number, chance):
    """Return the lines of one tool call and its result."""
    shared = {
        "cwd": str(project),
        "sessionId": session,
        "timestamp": "2026-12-01T09:00:00.000Z",
        "version": "2.1.0",
    }
    shared |= {"uuid": f"{chance.getrandbits(128):x}", "parentUuid": f"{chance.getrandbits(128):x}"}
    tool, arguments = chance.choices(
        [
            ("Read", {"file_path": f"{project}/src/part{chance.randrange(500)}.py"}),
            ("Edit", {"file_path": f"{project}/src/app.py", "old_string": CODE * 3, "new_string": CODE * 4}),
            ("Bash", {"command": "git status --short && pytest -q tests | tail -20"}),
            ("Read", {"file_path": f"{project}/.claude/memory/note-{chance.randrange(NOTES)}.md"}),
            ("Bash", {"command": "grep -n charge README.md docs/guide.md | head"}),
        ],
        [35, 25, 35, 3, 2],
    )[0]
    usage = {"input_tokens": 4, "cache_read_input_tokens": 50_000, "output_tokens": 200}
    call = {"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": arguments}
    output = CODE * int(chance.lognormvariate(2.8, 1.3))
    result = {"tool_use_id": call["id"], "type": "tool_result", "content": output}
    lines = [
        {"type": "assistant", "message": {"id": f"msg_{number}", "content": [block], "usage": usage}}
        for block in ({"type": "text", "text": "Now the next step. " * 10}, call)
    ]
    lines.append({"type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}})
    return "".join(f"{json.dumps(shared | line)}\n" for line in lines)


def write(top, size):
    project = top / "shop"
    (project / ".claude/memory").mkdir(parents=True)
    (project / "CLAUDE.md").write_text("Never run `git push --force`.\n")
    for number in range(NOTES):
        (project / f".claude/memory/note-{number}.md").write_text(f"Fact {number}.\n")
    folder = top / ".claude/projects/shop"
    folder.mkdir(parents=True)
    chance = random.Random(0)
    for number in range(FILES):
        turns = "".join(turn(project, f"s{number}", n, chance) for n in range(100))
        with (folder / f"s{number}.jsonl").open("w") as file:
            while file.tell() < (size * 0.4 / FILES if number else size * 0.5):
                file.write(turns)
            if not number:
                file.writelines(['{"type": "user", "picture": "', *["A" * (size // 1000)] * 100, '"}\n'])
    return sum(path.stat().st_size for path in folder.iterdir())


def parse_plainly(top):
    for path in (top / ".claude/projects/shop").iterdir():
        with path.open("rb") as file:
            for line in file:
                json.loads(line)


def timed(what, top):
    """Print the seconds of one piece of work, and this process's peak in megabytes."""
    import memkit.analysis.usage

    memory = memkit.load(top / "shop")
    assert len(memory.records) > NOTES
    start = time.perf_counter()
    if what == "plain":
        parse_plainly(top)
    else:
        assert memory.usage().opened.sum()
    print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)


def main(megabytes="1000"):
    with tempfile.TemporaryDirectory() as scratch:
        size = write(Path(scratch), int(megabytes) * 10**6)
        env = {"HOME": scratch, "PATH": os.environ["PATH"]}
        runs = (
            subprocess.check_output([sys.executable, __file__, "--timed", what, scratch], env=env)
            for what in ("plain", "first", "second")
        )
        (plain, _), (first, peak), (second, _) = (map(float, printed.split()) for printed in runs)
    print(f"{size / 10**6:,.0f} MB; json.loads takes {plain:.2f} s")
    print(f"first run: {first:.2f} s, {first / plain:.2f} of that (target 1), in {peak:.0f} MB (target 300)")
    print(f"second run: {second:.3f} s, {second / first:.3f} of the first (target 0.05)")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--timed"]:
        timed(sys.argv[2], Path(sys.argv[3]))
    else:
        main(*sys.argv[1:])
