"""Trees that each ask about one behaviour."""

import json

from trees import Start, Tree

M = "§\n"
STORE = "~/.claude/projects/$PROJECT/memory/"
INDEX = f"{STORE}MEMORY.md"
ROOT_AND_SUB = (Start(), Start("a"))
NESTED = (Start(), Start("a"), Start(file="a/b/x.ts"), Start("a", "a/b/x.ts"), Start("a", "c/x.ts"))
CLAUDE_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/r.md", "CLAUDE.local.md")
AGENTS_NAMES = ("AGENTS.md", ".claude/AGENTS.md")
MODES = ("claude-md-or-agents-md", "claude-md-and-agents-md", "claude-md", "managed-only")

IMPORTS = [
    "@F", "See @F now", "@./F", "*@F*", "**@F**", "_@F_", "(@F)", "( @F )", "@F.", "@F,", "@F;", "@F:",
    "@F!", "@F?", "@F)", "@F...", "@F#part", "x@F", "`@F`", "`` @F ``", "`a` @F", "`a`@F", "```\n@F\n```",
    "~~~\n@F\n~~~", "    @F", "- @F", "- a\n    - @F", "1. @F", "> @F", "# @F", "| a |\n|---|\n| @F |",
    "[@F](x)", "[a](@F)", "<!-- @F -->", "a <!-- @F --> b", "<!-- a --> @F", "<div>\n@F\n</div>",
    "<b>@F</b>", '"@F"', "\\@F", "@@F", "@ F", "@$TOP/work/repo/F", "@../repo/F", "~~@F~~", "- `a @F b`",
    "- a\n  ```\n  @F\n  ```", "a\n    @F",
]  # fmt: skip
PATHS = [
    "src/**", '"src/**"', '"*.ts"', "*.ts", "**/*.ts", '"**/*.ts"', "src/*.ts", "src", "src/", "/src/**",
    "./src/**", "[]", '"**"', '"**/*"', '""', "", "null", "3", '["src/**", "lib/**"]', "[src/**, lib/**]",
    "[*.ts]", "lib/**, src/**", '"src/**/*.{ts,tsx}"', "src/**/*.{ts,tsx}", '"{src,lib}/**"',
    "{src,lib}/**", '["**", "src/**"]', "SRC/**", '["src/**", "!src/deep/**"]', '["*.ts", "!y.ts"]',
    '"src/[xy].ts"', '"src/?.ts"', "src/** # comment", "deep/**", "src/deep",
]  # fmt: skip
FRONTMATTERS = [
    *(f"paths: {value}" for value in PATHS),
    "paths:\n  - src/**", "paths:\n  - *.ts", "paths:\n  - **/*.ts", 'paths:\n  - "**/*.ts"',
    "paths:\n- src/**\n- lib/**", 'paths:\n  - "lib/**, src/**"', "paths:\n\t- src/**", "globs: src/**",
    "Paths: src/**", "description: a: b\npaths: src/**", "description: [a\npaths: src/**",
    'description: "a" b\npaths:\n  - src/**',
]  # fmt: skip
RULE_TARGETS = ("src/x.ts", "src/deep/y.ts", "a/src/x.tsx", "x.ts", "lib/z.py")
ENDINGS = """md mdc mdx markdown txt text json jsonc json5 jsonl yaml yml toml xml csv tsv html htm css scss sass less
js ts tsx jsx mjs cjs mts cts py pyi pyw ipynb rb erb rake go rs java kt kts scala c cpp cc cxx
h hpp hxx cs swift sh bash
zsh fish ps1 bat cmd env ini cfg conf config properties sql graphql gql proto vue svelte astro ejs hbs pug jade php pl
pm lua r dart ex exs erl hrl clj cljs cljc edn hs lhs elm ml mli f f90 f95 for cmake make makefile gradle sbt rst adoc
asciidoc org tex latex lock log diff patch tf nix zig prisma example local svg png pdf xyz MD"""
BODIES = [
    "---\na: §\n---\n§", "---\n§\n---\n§", "\n---\na: §\n---\n§", "---\na: §\n§",
    "---\na: § --- §\n---\n§", "\ufeff---\na: §\n---\n§", "---\r\na: §\r\n---\r\n§", "--- \na: §\n--- \n§",
    "---\na: §\n...\n§", "---\n---\n§", "<!-- § -->\n§", "§ <!-- § --> §", "<!-- § --> §",
    "<!--\n§\n\n§\n-->\n§", "§\n<!-- § -->\n§", "<!-- §\n\n§", "```\n<!-- § -->\n```",
    "§\n\n    <!-- § -->", "   <!-- § -->\n§", "- §\n  <!-- § -->\n- §", "- §\n<!-- § -->\n- §",
    "> <!-- § -->", "<!-- § --> § <!-- § -->", "<div>\n<!-- § -->\n</div>", "- <!-- § -->",
    "# §\n<!-- § -->", "- §\n\n  <!-- § -->\n\n- §", "| § |\n|---|\n<!-- § -->", "<!-- § -->\r\n§\r\n",
    "<!-- § --> <!-- §\n§ -->\n§",
]  # fmt: skip


def everywhere(names, folders=("../", "", "a/", "a/b/", "c/")):
    return {folder + name: M for folder in folders for name in names}


def rule(head, body=M):
    return f"---\n{head}\n---\n{body}"


def mode(name, key="agents-md@builtin"):
    return json.dumps({"pluginConfigs": {key: {"options": {"instructionFiles": name}}}})


def agent(name, memory=None):
    return rule(f"name: {name}\ndescription: Looks" + (f"\nmemory: {memory}" if memory else ""), "Look.\n")


def entries(count, filler="", end="\n"):
    return f"- §{filler}{end}" * count


def claude(name, files, starts=(Start(),), **more):  # noqa: B008
    return Tree("claude", name, files, starts, **more)


def codex(name, files, starts=ROOT_AND_SUB, **more):
    return Tree("codex", name, files, starts, **more)


def _claude_files():
    personal = {"~/.claude/CLAUDE.md": M, "~/.claude/rules/r.md": M}
    yield claude("order", personal | everywhere(CLAUDE_NAMES) | {INDEX: M}, NESTED)
    yield claude("no-git", everywhere(CLAUDE_NAMES) | {INDEX: M}, ROOT_AND_SUB, git=())
    yield claude("in-home", personal | {"~/CLAUDE.md": M, "~/p/AGENTS.md": M}, (Start("../../home/p"),))
    yield claude("in-home-agents", personal | {"~/p/AGENTS.md": M}, (Start("../../home/p"),))
    unread = (".claude/rules/r.mdc", ".claude/rules/r.txt", ".claude/rules/R.MD", ".claude/CLAUDE.local.md")
    yield claude("names", dict.fromkeys((*unread, "AGENTS.local.md", "AGENTS.override.md", "claude.md"), M))
    yield claude("rule-folders", dict.fromkeys((f".claude/rules/{n}.md" for n in ("a/b/c", ".d/e", ".f")), M))
    yield claude("huge", {"CLAUDE.md": M + "word " * 840_000, "CLAUDE.local.md": M})
    yield claude("agents", personal | everywhere((*AGENTS_NAMES, ".claude/rules/r.md")), NESTED)
    for name in ("CLAUDE.md", "../CLAUDE.md", "CLAUDE.local.md", "a/.claude/CLAUDE.md", "a/b/CLAUDE.md"):
        yield claude(f"agents-beside-{name}", everywhere(["AGENTS.md"]) | {name: M}, NESTED[:3])
    yield claude("agents-beside-empty", {"AGENTS.md": M, "CLAUDE.md": ""})
    yield claude("agents-beside-comment", {"AGENTS.md": M, "CLAUDE.md": "<!-- § -->\n"})
    both = everywhere((*CLAUDE_NAMES, *AGENTS_NAMES), ("", "a/"))
    for name in MODES:
        files = personal | both | {"~/.claude/settings.json": mode(name), INDEX: M}
        yield claude(f"mode-{name}", files, (Start(), Start("a"), Start(file="a/x.ts")))
    yield claude(
        "mode-new-key", both | {"~/.claude/settings.json": mode(MODES[1], "cc-plugin-agents-md@builtin")}
    )
    yield claude("mode-in-project", both | {".claude/settings.json": mode(MODES[1])})
    excludes = json.dumps(
        {"claudeMdExcludes": ["**/repo/CLAUDE.md", "**/rules/**", "CLAUDE.local.md", "**/i.md"]}
    )
    for place in ("~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"):
        files = personal | both | {place: excludes, "a/CLAUDE.md": "§ @i.md", "a/i.md": M}
        yield claude(f"excludes-{place}", files, ROOT_AND_SUB)
    yield claude("excludes-agents", {"CLAUDE.md": M, "AGENTS.md": M, ".claude/settings.json": excludes})
    moved = {
        "~/config/CLAUDE.md": M,
        "~/config/rules/r.md": M,
        "~/config/projects/$PROJECT/memory/MEMORY.md": M,
    }
    yield claude("config-folder", personal | moved, env={"CLAUDE_CONFIG_DIR": "$TOP/home/config"})
    yield claude("bodies", {f".claude/rules/{n}.md": body for n, body in enumerate(BODIES)})
    worktree = ("init", "commit --allow-empty -m Start", "worktree add a")
    yield claude("worktree", everywhere(CLAUDE_NAMES, ("", "a/")) | {INDEX: M}, (Start("a"),), git=worktree)


def _claude_imports():
    files = {}
    for n, form in enumerate(IMPORTS):
        files |= {f"form{n}.md": f"§\n\n{form.replace('F', f'i{n}.md')}\n", f"i{n}.md": M}
    yield claude(
        "import-forms", files | {"CLAUDE.md": "".join(f"@form{n}.md\n" for n in range(len(IMPORTS)))}
    )
    names = (
        "a b.md",
        "1.md",
        "_a.md",
        ".a.md",
        "é.md",
        "a.txt",
        "a.json",
        "a.py",
        "a.png",
        "a.pdf",
        "a.xyz",
        "a",
        "d/e.md",
    )
    listed = "".join("@" + name.replace(" ", "\\ ") + "\n\n" for name in (*names, "d", "missing.md"))
    yield claude("import-names", {"CLAUDE.md": listed} | dict.fromkeys(names, M))
    names = [f"a.{ending}" for ending in ENDINGS.split()]
    yield claude(
        "import-endings", {"CLAUDE.md": "".join(f"@{name}\n" for name in names)} | dict.fromkeys(names, M)
    )
    forms = (
        "- `a @F b`\n\n- c",
        "- a <!-- @F -->",
        "@F]",
        "@F'",
        '@F"',
        "@F>",
        "@F。",
        "@F's",
        "@F).",
        "@F*",
        "@F}",
        "a\\*@F",
        "a &amp;@F",
        "![@F](x)",
        "a\xa0@F",
        "> <!-- a --> @F",
        "- `@F`",
    )
    files = {f"i{n}.md": M for n in range(len(forms))}
    yield claude(
        "import-more-forms",
        files
        | {"CLAUDE.md": "\n\n# Next\n\n".join(form.replace("F", f"i{n}.md") for n, form in enumerate(forms))},
    )
    yield claude("import-ending-in-dot", {"CLAUDE.md": "@a.md, @b.", "a.md,": M, "a.md": M, "b.": M, "b": M})
    yield claude(
        "import-without-ending",
        {"CLAUDE.md": "@a, @./b. @d/c; @.e. @~/f. @g"} | dict.fromkeys(("a", "b", "d/c", ".e", "g"), M),
    )
    chain = {f"d/{n}.md": f"§ @{n + 1}.md §" for n in range(1, 7)}
    for name in ("CLAUDE.md", "AGENTS.md"):
        yield claude(f"hops-{name}", chain | {name: "§ @d/1.md §"})
    yield claude("hops-twice", chain | {"CLAUDE.md": "§ @d/1.md @d/4.md @d/6.md"})
    yield claude(
        "cycle", {"CLAUDE.md": "§ @a.md @b.md @a.md", "a.md": "§ @b.md @CLAUDE.md", "b.md": "§ @a.md"}
    )
    yield claude(
        "import-of-rule", {"CLAUDE.md": "§ @.claude/rules/r.md", ".claude/rules/r.md": rule("paths: src/**")}
    )
    yield claude("import-in-frontmatter", {"CLAUDE.md": rule("a: b @i.md\npaths: src/**"), "i.md": M})
    outside = {"~/i.md": M, "../i.md": M, "i.md": M, "a/i.md": M}
    for name in ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"):
        yield claude(f"outside-{name}", outside | {name: "§ @~/i.md @../i.md @i.md @a/i.md"}, ROOT_AND_SUB)
    yield claude("outside-personal", outside | {"~/.claude/CLAUDE.md": "§ @~/i.md @$TOP/work/i.md"})
    yield claude(
        "outside-nested", outside | {"a/CLAUDE.md": "§ @~/i.md @../i.md @i.md"}, (Start(file="a/x.ts"),)
    )
    yield claude("import-of-agents", {"CLAUDE.md": "§ @AGENTS.md"} | everywhere(["AGENTS.md"]), NESTED[:3])


def _claude_rules():
    rules = {f".claude/rules/{n}.md": rule(head) for n, head in enumerate(FRONTMATTERS)}
    yield claude("paths", rules, (Start(), *(Start(file=file) for file in RULE_TARGETS)))
    scoped = {
        f"{folder}.claude/rules/{n}.md": rule(f'paths: "{glob}"')
        for folder in ("~/", "../", "", "a/", "a/b/")
        for n, glob in enumerate(("*.ts", "a/b/*.ts", "b/*.ts", "/x.ts", "repo/a/**"))
    }
    yield claude("paths-base", scoped | everywhere(CLAUDE_NAMES, ("a/", "a/b/")), NESTED)
    reads = (Start(), Start(file="src/x.ts"), Start(file="lib/x.ts"))
    yield claude(
        "scoped-imports", {".claude/rules/r.md": rule("paths: src/**", "§ @../../i.md"), "i.md": M}, reads
    )
    yield claude(
        "imports-scoped", {".claude/rules/r.md": "§ @../../i.md", "i.md": rule("paths: src/**")}, reads
    )


def _claude_links():
    yield claude("link-to-agents", {"AGENTS.md": M, "CLAUDE.md": "-> AGENTS.md"}, ROOT_AND_SUB)
    yield claude(
        "link-twice",
        {"CLAUDE.md": M, ".claude/CLAUDE.md": "-> ../CLAUDE.md", "a/CLAUDE.md": "-> ../CLAUDE.md"},
        NESTED[:3],
    )
    yield claude(
        "link-outside",
        {"../x.md": M, "CLAUDE.md": "-> ../x.md", "../y.md": M, "CLAUDE.local.md": "-> ../y.md"},
    )
    yield claude("link-broken", {"AGENTS.md": M, "CLAUDE.md": "-> missing.md"})
    yield claude("link-imports", {"CLAUDE.md": "-> d/x.md", "d/x.md": "§ @i.md", "d/i.md": M, "i.md": M})
    yield claude("link-imported", {"CLAUDE.md": "§ @i.md", "i.md": "-> ../i.md", "../i.md": M})
    for name, folder in (("inside", "d"), ("outside", "../d")):
        files, target = {f"{folder}/r.md": M, f"{folder}/e/s.md": M}, f"-> $TOP/work/repo/{folder}"
        for top in ("", "~/"):
            links = {f"{top}.claude/rules/r.md": f"{target}/r.md", f"{top}.claude/rules/e": f"{target}/e"}
            yield claude(f"link-{top}rule-{name}", files | links, ROOT_AND_SUB)
        yield claude(f"link-rules-{name}", files | {".claude/rules": target}, ROOT_AND_SUB)


def _claude_edges():
    read = (Start(file="a/x.ts"),)
    yield claude("edge-linked-dot-claude", {".claude": "-> ../d", "../d/CLAUDE.md": M, "../d/rules/r.md": M})
    yield claude(
        "edge-linked-dot-claude-inside",
        {".claude": "-> d", "d/CLAUDE.md": M, "d/rules/r.md": M},
        ROOT_AND_SUB,
    )
    yield claude(
        "edge-linked-above",
        {"CLAUDE.md": "-> ../x.md", "../x.md": M, "a/CLAUDE.md": "-> ../../y.md", "../y.md": M},
        (Start("c"), *read),
    )
    yield claude(
        "edge-linked-agents",
        {"AGENTS.md": "-> ../x.md", "../x.md": M, "a/AGENTS.md": "-> ../../y.md", "../y.md": M},
        (Start("c"), *read),
    )
    yield claude(
        "edge-linked-agents-twice", {"AGENTS.md": M, "a/AGENTS.md": "-> ../AGENTS.md"}, (Start("a"), *read)
    )
    yield claude(
        "edge-linked-names",
        {
            ".claude/rules/a.md": "-> ../../a.txt",
            ".claude/rules/b.txt": "-> ../../b.md",
            "a.txt": M,
            "b.md": M,
        },
    )
    yield claude(
        "edge-linked-scoped", {".claude/rules/a.md": "-> ../../../a.md", "../a.md": rule("paths: a/**")}, read
    )
    for name, text in (("empty", ""), ("comment", "<!-- a -->")):
        yield claude(f"edge-nested-{name}", {"a/AGENTS.md": M, "a/CLAUDE.md": text}, read)
        yield claude(f"edge-root-{name}", {"a/AGENTS.md": M, "CLAUDE.md": text}, read)
    copies = dict.fromkeys(("~/.claude/CLAUDE.md", "AGENTS.md", "a/AGENTS.md"), "MK9000X")
    yield claude("edge-personal-copies", copies, (*ROOT_AND_SUB, *read))
    both = {"~/.claude/settings.json": mode(MODES[1])}
    yield claude(
        "edge-copies",
        both
        | {
            "CLAUDE.md": "MK9000X",
            "AGENTS.md": "MK9000X",
            "a/CLAUDE.md": "MK9001X",
            "a/AGENTS.md": "MK9001X",
        },
        read,
    )
    yield claude(
        "edge-both-imported",
        both | {"CLAUDE.md": "§ @AGENTS.md", "AGENTS.md": M, "a/CLAUDE.md": "§ @AGENTS.md", "a/AGENTS.md": M},
        read,
    )
    yield claude(
        "edge-both-linked",
        both | {"CLAUDE.md": "-> AGENTS.md", "AGENTS.md": M, "a/CLAUDE.md": "-> AGENTS.md", "a/AGENTS.md": M},
        read,
    )
    for name in ("CLAUDE.md", "AGENTS.md"):
        yield claude(
            f"edge-shared-import-{name}",
            {
                name: "§ @i.md",
                f"a/{name}": "§ @../i.md @j.md @../k.md @~/l.md",
                "i.md": M,
                "a/j.md": M,
                "k.md": M,
                "~/l.md": M,
            },
            read,
        )
    yield claude(
        "edge-read-itself",
        {"a/CLAUDE.md": M, ".claude/rules/r.md": rule("paths: a/**")},
        (Start(file="a/CLAUDE.md"),),
    )
    yield claude(
        "edge-rules-named-alike",
        {
            "a/.claude/rules/r.md": M,
            "a/AGENTS.md": M,
            "~/.claude/CLAUDE.md": "§ @$TOP/work/repo/i.md",
            "i.md": M,
            "AGENTS.md": "§ @i.md",
        },
        read,
    )


def _claude_memory():
    indexes = {
        "lines": entries(205),
        "units": entries(150, " " + "🚲界" * 70),
        "one-line": "§ word word word " * 1400,
        "crlf": entries(199, "x" * 130, "\r\n"),
        "crlf-comment": "<!-- § -->\r\n" + entries(199, "x" * 130, "\r\n"),
        "crlf-frontmatter": "---\r\na: §\r\n---\r\n" + entries(199, "x" * 130, "\r\n"),
        "crlf-inline-comment": "a <!-- § -->\r\n" + entries(199, "x" * 130, "\r\n"),
        "frontmatter": rule("a: §", "\n\n" + entries(205)),
        "comments": ("<!-- § -->\n\n\n" + entries(20) + "\n") * 11,
        "comments-in-list": (entries(20) + "<!-- §\n§ -->\n") * 11,
        "comments-indented": (entries(20) + "  <!-- § -->\n") * 11,
        "comments-with-text": ("<!-- § --> §\n\n" + entries(20) + "\n") * 11,
        "import": "§ @topic.md",
    }
    for name, text in indexes.items():
        yield claude(f"index-{name}", {INDEX: text, f"{STORE}topic.md": M})
    stores = {INDEX: M, ".claude/memory/MEMORY.md": M, "~/brain/MEMORY.md": M}
    yield claude("store", stores, ROOT_AND_SUB)
    yield claude("store-off", stores, env={"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"})
    disabled = stores | {".claude/settings.json": '{"autoMemoryEnabled": false}'}
    yield claude("store-disabled", disabled, ROOT_AND_SUB)
    yield claude("store-forced", disabled, env={"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0"})
    yield claude(
        "store-linked", {".claude/memory/MEMORY.md": M, STORE[:-1]: "-> $TOP/work/repo/.claude/memory"}
    )
    yield claude(
        "store-imported", {".claude/memory/MEMORY.md": entries(205), "CLAUDE.md": "@.claude/memory/MEMORY.md"}
    )
    for value in ("~/brain", "$TOP/work/repo/.claude/memory", ".claude/memory", ""):
        setting = json.dumps({"autoMemoryDirectory": value})
        yield claude(f"store-at-{value}", stores | {".claude/settings.json": setting}, ROOT_AND_SUB)
    local = {
        f"{folder}.claude/settings.local.json": f'{{"autoMemoryDirectory": "~/m{n}"}}'
        for n, folder in enumerate(("", "a/"))
    }
    yield claude("store-two-settings", local | {"~/m0/MEMORY.md": M, "~/m1/MEMORY.md": M}, ROOT_AND_SUB)
    named = {"CLAUDE_CONFIG_DIR": "$TOP/home/.claude", "CLAUDE_CODE_PROJECT_DIR_NAME": "shop"}
    yield claude("store-named", stores | {"~/.claude/projects/shop/memory/MEMORY.md": M}, env=named)
    bare = (
        "init ../seed",
        "-C ../seed commit --allow-empty -m Start",
        "clone --bare ../seed .bare",
        "-C .bare worktree add ../a",
    )
    yield claude(
        "store-bare",
        stores | {"~/.claude/projects/$PROJECT--bare/memory/MEMORY.md": M},
        (Start("a"),),
        git=bare,
    )


def _claude_subagents():
    places = (
        "~/.claude/agent-memory",
        ".claude/agent-memory",
        ".claude/agent-memory-local",
        "a/.claude/agent-memory",
    )
    files = {f"{place}/qa/MEMORY.md": entries(2) for place in places} | {
        "CLAUDE.md": M,
        "c/CLAUDE.md": M,
        INDEX: M,
    }
    starts = (Start(subagent="qa"), Start("a", subagent="qa"), Start(file="c/x.ts", subagent="qa"))
    for memory in ("user", "project", "local", None):
        yield claude(f"subagent-{memory}", files | {".claude/agents/qa.md": agent("qa", memory)}, starts)
    files |= {"~/.claude/agents/other.md": agent("qa", "project")}
    yield claude(
        "subagent-cut",
        files | {".claude/agent-memory/qa/MEMORY.md": rule("a: §", "<!-- § -->\n" + entries(205))},
        starts[:1],
    )
    yield claude("subagent-off", files, starts[:1], env={"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"})
    yield claude(
        "subagent-built-in",
        files,
        tuple(Start(subagent=name) for name in ("Explore", "Plan", "general-purpose")),
    )


def _codex():
    config, project = "~/.codex/config.toml", everywhere(["AGENTS.md", "CLAUDE.md"])
    yield codex("order", project | {"~/.codex/AGENTS.md": M}, (*ROOT_AND_SUB, Start("a/b")))
    yield codex("no-git", project, git=())
    yield codex("inner-git", project | {"a/.git": "gitdir: ../.git"}, (Start("a/b"),))
    yield codex("inner-git-empty", project | {"a/.git/other": ""}, (Start("a/b"),))
    yield codex("verbatim", {"AGENTS.md": rule("a: §", "<!-- § -->\n@i.md §"), "i.md": M})
    for name, text in (("full", M), ("empty", ""), ("blank", " \n")):
        overrides = dict.fromkeys(("AGENTS.override.md", "~/.codex/AGENTS.override.md"), text)
        yield codex(f"override-{name}", project | overrides | {"~/.codex/AGENTS.md": M})
    yield codex("override-folder", project | {"AGENTS.override.md/x": ""})
    yield codex(
        "links",
        {
            "../x.md": M,
            "AGENTS.md": "-> ../x.md",
            "a/AGENTS.md": "-> ../AGENTS.md",
            "AGENTS.override.md": "-> missing",
        },
    )
    yield codex(
        "home", {"~/.codex/AGENTS.md": M, "~/other/AGENTS.md": M}, env={"CODEX_HOME": "$TOP/home/other"}
    )
    fallbacks = 'project_doc_fallback_filenames = ["TEAM.md", "CLAUDE.md", "d/x.md"]\n'
    yield codex(
        "fallbacks",
        {config: fallbacks, "CLAUDE.md": M, "TEAM.md": M, "a/CLAUDE.md": M, "c/d/x.md": M},
        (Start("a"), Start("c")),
    )
    for markers in ('[".top"]', "[]"):
        yield codex(
            f"root-markers-{markers}", project | {config: f"project_root_markers = {markers}", "../.top": ""}
        )
    yield codex(
        "cap",
        {
            "~/.codex/AGENTS.md": entries(50),
            "AGENTS.md": entries(200, "界" * 30),
            "a/AGENTS.md": entries(200, "界" * 30),
        },
    )
    for cap in (0, 7, 8, 14, 15):
        yield codex(
            f"cap-{cap}", project | {config: f"project_doc_max_bytes = {cap}", "~/.codex/AGENTS.md": M}
        )
    yield codex("cap-blank", project | {config: "project_doc_max_bytes = 10", "AGENTS.md": " " * 8})
    yield codex("cap-bom-crlf", {config: "project_doc_max_bytes = 27", "AGENTS.md": "\ufeff§\r\n§\r\n§\r\n"})
    small = {"a/.codex/config.toml": "project_doc_max_bytes = 8", "a/b/AGENTS.md": entries(2)}
    for folder in ("work", "work/repo", "work/repo/a", "work/repo/a/b"):
        for level in ("trusted", "untrusted"):
            trust = {config: f'[projects."$TOP/{folder}"]\ntrust_level = "{level}"\n'}
            for git in (("init",), ()):
                yield codex(
                    f"edge-{level}-{folder}-{len(git)}",
                    project | small | trust | {"a/AGENTS.md": entries(2)},
                    (Start("a"), Start("a/b")),
                    git=git,
                )
    for level in ("trusted", "untrusted", None):
        trust = f'[projects."$TOP/work/repo"]\ntrust_level = "{level}"\n' if level else ""
        files = project | {config: trust, "~/.codex/AGENTS.md": M}
        yield codex(f"trust-{level}", files | {".codex/config.toml": "project_doc_max_bytes = 8"})
        yield codex(f"trust-{level}-nested", files | {"a/.codex/config.toml": "project_doc_max_bytes = 8"})


def cases():
    groups = (
        _claude_files,
        _claude_imports,
        _claude_rules,
        _claude_links,
        _claude_edges,
        _claude_memory,
        _claude_subagents,
        _codex,
    )
    return [tree for group in groups for tree in group()]
