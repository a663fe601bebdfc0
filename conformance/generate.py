"""Seeded trees that mix the behaviours."""

import json
import posixpath
import random

import cases
from trees import Start, Tree

FOLDERS = ("", "a/", "a/b/", "src/", "src/deep/")


def _starts(rng):
    folder = rng.choice(FOLDERS)
    file = rng.choice([inner for inner in FOLDERS if inner.startswith(folder)]) + rng.choice(("x.ts", "y.py"))
    return Start(rng.choice(FOLDERS) or "."), Start(folder or ".", file)


def claude_tree(seed):
    rng = random.Random(f"claude {seed}")
    names = rng.choice((cases.CLAUDE_NAMES, cases.AGENTS_NAMES, cases.CLAUDE_NAMES + cases.AGENTS_NAMES))
    documents = [f"{rng.choice(('../', *FOLDERS))}doc{n}.md" for n in range(6)]
    paths = [*cases.everywhere(names, ("../", *FOLDERS)), "~/.claude/CLAUDE.md"]
    files = {}
    for path in [*(path for path in paths if rng.random() < 0.35), *documents]:
        files[path] = rng.choice(cases.BODIES) + "\n\n§\n"
        # Rules load in no fixed order, so whichever came first would own a shared import.
        for target in rng.sample(documents, 0 if "/rules/" in path else rng.randrange(3)):
            relative = posixpath.relpath(f"/work/repo/{target}", posixpath.dirname(f"/work/repo/{path}"))
            form = rng.choice(cases.IMPORTS[:5] if rng.random() < 0.6 else cases.IMPORTS)
            files[path] += (
                "\n" + form.replace("F", f"$TOP/work/repo/{target}" if path[0] == "~" else relative) + "\n"
            )
    for path in list(files):
        if path not in documents and "/rules/" not in path and rng.random() < 0.08:
            files[path] = f"-> $TOP/work/repo/{rng.choice(documents)}"
    for n in range(rng.randrange(6)):
        files[f"{rng.choice(('~/', '', *FOLDERS))}.claude/rules/{n}.md"] = cases.rule(
            rng.choice(cases.FRONTMATTERS)
        )
    if rng.random() < 0.2:
        files["~/.claude/settings.json"] = cases.mode(rng.choice(cases.MODES))
    if rng.random() < 0.2:
        excluded = rng.choice(
            ("**/a/**", "**/CLAUDE.md", "**/doc[12].md", "**/.claude/**", "**/{AGENTS,0}.md")
        )
        files[rng.choice((".claude/settings.json", ".claude/settings.local.json"))] = json.dumps(
            {"claudeMdExcludes": [excluded]}
        )
    if rng.random() < 0.5:
        filler = rng.choice("x界🚲") * rng.choice((0, 60, 140))
        parts = [
            rng.choice(("", "\n", "<!-- § -->\n", "\n<!--\n§\n-->\n\n", "\n## §\n\n"))
            + cases.entries(20, filler)
            for _ in range(rng.choice((1, 11)))
        ]
        files[cases.INDEX] = "".join(parts).replace("\n", rng.choice(("\n", "\r\n")))
    return Tree("claude", f"seed-{seed}", files, _starts(rng))


def codex_tree(seed):
    rng = random.Random(f"codex {seed}")
    files = {}
    for folder in ("~/.codex/", "../", *FOLDERS):
        for name, chance in (
            ("AGENTS.md", 0.7),
            ("AGENTS.override.md", 0.2),
            ("CLAUDE.md", 0.4),
            ("TEAM.md", 0.3),
        ):
            if rng.random() < chance:
                long = cases.entries(rng.randrange(1, 150), rng.choice("x界") * rng.choice((0, 80)))
                files[folder + name] = rng.choice(("", "\n", rng.choice(cases.BODIES), long, long, long))
    settings = [
        f"project_doc_max_bytes = {rng.randrange(2000)}\n",
        f"project_doc_fallback_filenames = {json.dumps(rng.sample(['CLAUDE.md', 'TEAM.md'], 2))}\n",
    ]
    level = rng.choice(("trusted", "trusted", "trusted", "untrusted"))
    trust = f'[projects."$TOP/work/repo"]\ntrust_level = "{level}"\n'
    files["~/.codex/config.toml"] = "".join(line for line in (*settings, trust) if rng.random() < 0.5)
    if rng.random() < 0.4:
        files[f"{rng.choice(FOLDERS[:2])}.codex/config.toml"] = rng.choice(settings)
    starts = tuple(Start(folder or ".") for folder in rng.sample(FOLDERS, 2))
    return Tree("codex", f"seed-{seed}", files, starts, git=("init",) if rng.random() < 0.9 else ())
