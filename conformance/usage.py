"""Have each real program play a session against a mock of its API, and read the transcript that it writes."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import sandbox
from mocks import INPUT_TOKENS, MOCKS
from run import with_each_program

import memkit

PROMPT = "usage-main-prompt"
SUBAGENT_PROMPT = "usage-subagent-prompt"
SKILL = "---\nname: {0}\ndescription: How to {0}\n---\nSteps.\n"
FILES = {
    "app.py": "",
    "api/pay.py": "",
    **dict.fromkeys(("AGENTS.md", "CLAUDE.md", "GEMINI.md"), "Never run `git stash`.\n"),
    "api/CLAUDE.md": "Amounts are in cents.\n",
    ".claude/agents/qa.md": "---\nname: qa\ndescription: Tests\nmemory: project\n---\nTest it.\n",
    ".claude/agent-memory/qa/MEMORY.md": "- [Fixtures](fixtures.md)\n",
    ".claude/agent-memory/qa/fixtures.md": "Seed them.\n",
    ".serena/memories/read.md": "To be read.\n",
    ".serena/memories/written.md": "To be written.\n",
    ".serena/memories/idle.md": "Never touched.\n",
    **{
        f"{top}/skills/{name}/SKILL.md": SKILL.format(name)
        for top in (".claude", ".agents")
        for name in ("ship", "idle")
    },
}
READ = ".serena/memories/read.md"
WRITTEN = ".serena/memories/written.md"
PATCH = f"apply_patch <<'E'\n*** Begin Patch\n*** Update File: {WRITTEN}\n@@\n-To be written.\n+Done.\n*** End Patch\nE"


def script(tool, repository):
    """Return a program's arguments, and the calls of each speaker."""
    if tool == "claude":
        task = {
            "subagent_type": "qa",
            "description": "Look",
            "prompt": SUBAGENT_PROMPT,
            "run_in_background": False,
        }
        calls = [
            ("Read", {"file_path": f"{repository}/{READ}"}),
            ("Read", {"file_path": f"{repository}/api/pay.py"}),
            ("Write", {"file_path": f"{repository}/{WRITTEN}", "content": "Done."}),
            ("Skill", {"skill": "ship"}),
            ("Bash", {"command": "git stash"}),
            ("Agent", task),
        ]
        own = [("Read", {"file_path": f"{repository}/.claude/agent-memory/qa/fixtures.md"})]
        words = ["-p", PROMPT, "--allowedTools", "Read,Write,Skill,Bash,Agent"]
        return words, {SUBAGENT_PROMPT: own, PROMPT: calls}
    if tool == "codex":
        calls = [
            ("exec_command", {"cmd": command}) for command in (f"sed -n 1,9p {READ}", PATCH, "git stash")
        ]
        return ["exec", "--sandbox", "danger-full-access", f"$ship {PROMPT}"], {PROMPT: calls}
    calls = [
        ("read_file", {"file_path": READ}),
        ("write_file", {"file_path": WRITTEN, "content": "Done."}),
        ("activate_skill", {"name": "ship"}),
        ("run_shell_command", {"command": "git stash"}),
    ]
    return ["--yolo", "-p", PROMPT], {PROMPT: calls}


def play(tool, program, top):
    """Run the session in a new repository. Return that, and how many requests were answered."""
    repository = top / "work/shop"
    for name, text in FILES.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(text)
    (top / "home").mkdir()
    os.environ.update(HOME=f"{top}/home", PATH=sandbox.PATH)
    commit = "-c user.name=Tester -c user.email=tester@example.com commit -qm Start"
    for words in ("init -q", "add -A", commit):
        subprocess.run(["git", "-C", repository, *words.split()], check=True)
    words, calls = script(tool, repository)
    requests = []

    def player(request):
        requests.append(request)
        turns = request.get("messages", [request])
        opening = json.dumps(turns[0]) if request.get("tools") else ""
        own = next((own for speaker, own in calls.items() if speaker in opening), None)
        return (own.pop(0), None) if own else (None, "Done.")

    env = os.environ | MOCKS[tool](top, player)
    subprocess.run(
        [program, *words],
        cwd=repository,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=120,
        check=True,
    )
    return repository, len(requests)


def faults_of(tool, program):
    """Play a session with one program, and list what memkit reads wrongly from its transcript."""
    with tempfile.TemporaryDirectory() as scratch:
        repository, requests = play(tool, program, Path(scratch).resolve())
        memory = memkit.load(repository)
        sessions = memory.sessions()
        usage = memory.usage().drop_duplicates(["store", "path"])
        broken = memory.analysis.broken_rules()
        surprises = memory.analysis.surprises()
    skills = ".claude/skills" if tool == "claude" else ".agents/skills"
    loaded = {
        "claude": {"CLAUDE.md", "api/CLAUDE.md", "MEMORY.md"},
        "codex": {"AGENTS.md"},
        "gemini": {"GEMINI.md"},
    }
    opened = {"read.md", f"{skills}/ship/SKILL.md"}
    if tool == "claude":
        opened |= {".claude/agents/qa.md", "fixtures.md"}
    found = {
        "sessions": (list(sessions.tool), [tool]),
        "input tokens": (sessions.input_tokens.sum(), requests * INPUT_TOKENS),
        "loaded": (set(usage.query("loaded > 0").path), loaded[tool]),
        "opened": (set(usage.query("opened > 0").path), opened),
        "written": (set(usage.query("written > 0").path), {"written.md"}),
        "an idle skill is offered": (
            f"{skills}/idle/SKILL.md" in set(usage.query("offered > 0").path),
            tool != "gemini",
        ),
        "forbidden commands": (set(zip(broken.command, broken.runs, strict=True)), {("git stash", 1)}),
        "surprises": (list(surprises.path), []),
        "problems": (list(memory.problems.message), []),
    }
    return [f"{what}: {ours} should be {real}" for what, (ours, real) in found.items() if ours != real]


if __name__ == "__main__":
    sys.exit(with_each_program("usage", __file__, faults_of))
