import hashlib
import json
import random
import shlex

import pytest
from support import TOKEN, commit, entry, event, note, run, write

import memkit
from memkit.secrets.finder import find_secrets

NOW = "2026-03-10"
LEDGER = ".agents/memory/ledger.jsonl"
LONG = (
    "The nightly export job reads every invoice from the primary database and uploads one compressed archive"
)
PROVENANCE = {
    "source_refs": [".prd_plugin"],
    "created_from_session": "SES-1",
    "created_by_agent": "A",
    "created_at": NOW,
}


def claude(**files):
    return {f".claude/memory/{name}.md": text for name, text in files.items()}


def octo(rules):
    return {"memory/MEMORY.md": f"## 必须遵守\n- Be kind.\n{rules}"}


def fact(name="a", body="", **fields):
    return {
        f".overdeck/memory/{name}.md": note(
            body, **{"type": "project", "description": f"About {name}"} | fields
        )
    }


def prd(*records, file="memory"):
    return {f".prd_plugin/state/{file}.json": json.dumps({"records": records}, indent=1)}


def debrief(text="Done.\n", path="shop/2026/03/20260301-claude-s1.md", **fields):
    head = {
        "schema_version": 1,
        "project": "shop",
        "agent": "claude",
        "runtime": "claude",
        "session": "s1",
        "immutable": "true",
    }
    head |= {
        "started_utc": "2026-03-01T09:00:00Z",
        "ended_utc": "2099-03-01T10:00:00Z",
        "content_sha256": hashlib.sha256(b"Done.\n").hexdigest(),
    }
    return {f"org-memory/debriefs/{path}": note("", **head | fields).removesuffix("\n\n") + text}


def check(tmp_path, files, **options):
    return memkit.load(write(tmp_path / "shop", files)).check(NOW, **options)


def loud(findings):
    return sorted(findings.query("severity != 'note'").check)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (claude(MEMORY="- [A](a.md)\n- [Gone](gone.md)\n", a="A", b="B"), ["broken-link", "orphan"]),
        (
            claude(
                MEMORY="- [More](MEMORY-old.md)\n",
                a="[[b]]",
                b="B",
                **{"MEMORY-old": "| x |\n|-|\n| `a.md` |"},
            ),
            [],
        ),
        (claude(MEMORY="- [Docs](../../docs/x.md), [web](https://example.com/a.md), `[x](y.md)`\n"), []),
        (claude(MEMORY="- Cites `~/.config/tool/x.toml` and `src/app.py`\n"), []),
        (claude(MEMORY=f"- token: {TOKEN}\n- token: $GITHUB_TOKEN\n"), ["secret"]),
        ({LEDGER: entry("a", f"Use\n{TOKEN}")}, ["secret"]),
        ({"org-memory/decisions.md": "<<<<<<< HEAD\n- A\n=======\n- B\n>>>>>>> x\n"}, ["conflict-marker"]),
        (
            {".prd_plugin/state/memory.json": "<<<<<<< HEAD\n[]\n=======\n{}\n>>>>>>> x\n"},
            ["conflict-marker"],
        ),
        ({"memory-bank/git.md": "Title\n=======\n```\n<<<<<<< HEAD\n=======\n>>>>>>> x\n```\n"}, []),
        ({".prd_plugin/state/memory.json": "{"}, ["unreadable"]),
        (claude(MEMORY=f"- {LONG} to storage.\n- {LONG} to cold storage.\n"), ["duplicate"]),
        (claude(MEMORY="- Use Python 3.11 for builds.\n- Use Python 3.12 for builds.\n"), ["contradiction"]),
        (claude(MEMORY=f"- {LONG} each day.\n- {LONG} each single day, never.\n"), ["contradiction"]),
        (claude(MEMORY="- 数据库迁移必须先备份\n- 数据库迁移不必先备份\n"), ["contradiction"]),
        (claude(MEMORY="- Fixed the flaky login in PR #12.\n- Fixed the flaky login in PR #14.\n"), []),
        (claude(MEMORY="".join(f"- Shipped version 1.{n} to all users.\n" for n in range(6))), []),
        (
            claude(
                MEMORY="- Use tabs, not spaces, in Go.\n- Never commit to main.\n- Do not commit to main.\n"
            ),
            [],
        ),
        ({"projects/p/memory/open_threads.md": "**Old** (opened 2025-01-01, qa)\n\n- Undated\n"}, ["stale"]),
        (claude(MEMORY="- 详见b.md里\n- GET /home/dashboard is slow\n", b="B"), []),
        (claude(MEMORY="- Prefer pnpm over npm in this repo\n- Prefer npm over pnpm in this repo\n"), []),
        (claude(MEMORY="- Set the cursor offset to -1\n- Set the cursor offset to 1\n"), ["contradiction"]),
        ({"memory-bank/a.md": note(superseded_by="none", supersedes="n/a")}, []),
        # OACP
        ({"org-memory/events/20260101-090000-x.md": "garbage"}, ["invalid-record"]),
        (event("20260101-a", "Text", date="2026-01-02"), ["invalid-record"]),
        (event("20260101-a", "Text", supersedes="event/none"), ["dangling-supersedes"]),
        (event("20260101-a", "Text", related='["event/20250101-090000-none", "PR #1"]'), ["broken-link"]),
        ({"org-memory/recent.md": "- " + "word " * 13_000}, ["over-budget"]),
        (debrief(), []),
        (debrief("Changed.\n"), ["debrief-hash"]),
        (debrief(agent="codex"), ["invalid-record"]),
        (debrief(path="loose.md"), ["debriefs-layout"]),
        # OSTwin
        ({LEDGER: entry("a", "A", supersedes="b") + entry("b", "B", supersedes="a")}, ["supersede-cycle"]),
        (
            {LEDGER: entry("a", "A") + entry("b", "B", supersedes="a") + entry("c", "C", supersedes="a")},
            ["supersede-fork"],
        ),
        ({LEDGER: entry("a", "A") + entry("a", "B")}, ["duplicate-id"]),
        ({LEDGER: entry("a", "A", detail=None)}, ["invalid-record"]),
        ({LEDGER: entry("a", "A", kind="idea")}, ["invalid-record"]),
        ({LEDGER: entry("a", "A", ts="2026-03-04")}, ["invalid-record"]),
        ({LEDGER: entry("a", "é" * 3000)}, ["oversize-entry"]),
        ({LEDGER: entry("a", "A").strip()}, ["final-newline"]),
        # Overdeck
        (fact(), []),
        ({path: text.replace("\n", "\r\n") for path, text in fact().items()}, ["invalid-record"]),
        ({path: "\ufeff" + text for path, text in fact().items()}, ["invalid-record"]),
        *[
            (fact(**bad), ["invalid-record"])
            for bad in ({"type": "user"}, {"tags": "x"}, {"tags": "[3.11]"}, {"name": "Bad_Id"})
        ],
        *[
            (fact(description=bad), ["invalid-record"])
            for bad in ("Rule: use uv", "😀" * 101, "In PR #4 only")
        ],
        (fact(body="In /home/bo/x"), ["home-path"]),
        (fact(status="superseded"), ["status-without-link"]),
        (fact(superseded_by="b") | fact("b", supersedes="[a]"), ["link-without-status"]),
        (fact() | fact("b", supersedes="[a]"), ["one-way-link"]),
        (fact(review="[sync-conflict]"), ["sync-conflict"]),
        (fact() | {".overdeck/memory/a.md.1.tmp": ""}, ["temp-file"]),
        (
            {
                k: v
                for n in range(70)
                for k, v in fact(f"f{n}", description=hashlib.sha512(bytes(n)).hexdigest() + "x" * 60).items()
            },
            ["over-budget"],
        ),
        # octo
        (octo("## 触发提醒\n- No keywords here.\n- (触发: a) Fine.\n"), ["rule-never-fires"]),
        (octo("## Database triggers\n- One.\n- Two.\n"), ["accidental-rule-heading"]),
        (octo("  and wrapped.\n1. Numbered.\n"), ["rule-loses-text"] * 2),
        (octo("\n" * 200 + "- Too late.\n"), ["over-budget"]),
        # PRD plugin
        (prd({"id": "MEM-001", "claim": "A", **PROVENANCE}), []),
        (prd({"id": "MEM-001", "claim": "A"}), ["missing-provenance"]),
        (
            prd({"id": "MEM-001", "claim": "A", **PROVENANCE, "source_refs": ["src/a.py:12"]}),
            ["missing-source"],
        ),
        (
            prd({"id": "MEM-001", "claim": "A", **PROVENANCE, "source_refs": [".prd_plugin/local/x.json"]}),
            ["local-reference"],
        ),
        (
            prd({"id": "MEM-001", "claim": "A", **PROVENANCE, "source_refs": ["MEM-009", "OBS-001"]}),
            ["broken-link"],
        ),
        (
            prd({"message": "MEM-001 is unproven"}, {"message": "Old", "status": "resolved"}, file="health"),
            ["plugin-finding"],
        ),
    ],
)
def test_errors_and_warnings(tmp_path, files, expected):
    findings = check(tmp_path, files)
    assert loud(findings) == expected
    assert findings.fix.str.len().gt(0).all()
    assert TOKEN not in findings.to_csv()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {LEDGER: entry("a", "A", kind="code", tags=["One"])},
            {"missing-detail", "tag-advice", "stale-index"},
        ),
        ({LEDGER: "".join(entry(str(n), "A") for n in range(51))}, {"query-cap"}),
        (
            fact(review="[unindexed]") | fact("b", description="Superseded by c"),
            {"pending-review", "description-says-superseded"},
        ),
        (
            {"projects/p/memory/project_facts.md": "- QA: <agent name>\n\n" + "word " * 2000},
            {"placeholder", "missing-file", "over-budget"},
        ),
        (event("20260101-a", "Text"), {"uncurated-events", "debriefs-dir"}),
        (
            {".prd_plugin/state/memory.json": '{"a": 1}', ".prd_plugin/state/x.md": ""},
            {"unrecognised-container", "markdown-state"},
        ),
        (
            prd({"message": "Vague"}, file="health")
            | {".prd_plugin/state/tracking-branches/DBR-001.json": '{"owner": "a"}'},
            {"finding-cites-nothing", "unpromoted-branch"},
        ),
    ],
)
def test_notes(tmp_path, files, expected):
    assert expected <= set(check(tmp_path, files).query("severity == 'note'").check)


def test_over_budget_names_what_is_lost(tmp_path):
    index = "- [npm](npm.md)\n" + "\n" * 199 + "- [pnpm](pnpm.md)\n"
    (finding,) = check(tmp_path, claude(MEMORY=index, npm="A", pnpm="B")).itertuples()
    assert (finding.check, finding.line) == ("over-budget", 201)
    assert finding.message.endswith("1 record: pnpm.md (line 201)")


def test_a_negation_is_a_contradiction_and_no_duplicate(tmp_path):
    findings = check(
        tmp_path,
        claude(MEMORY="- Retry flaky CI once.\n- retry  flaky CI once\n- Never retry flaky CI once.\n"),
    )
    assert findings[["check", "line"]].values.tolist() == [["duplicate", 2], ["contradiction", 3]]


def test_duplicates_are_found_across_tools(tmp_path):
    findings = check(tmp_path, claude(MEMORY=f"- {LONG}\n") | fact(description=LONG + " today"))
    assert findings.check.tolist() == ["duplicate"]


def test_a_thousand_copies_are_one_finding(tmp_path):
    ledger = "".join(entry(str(n), LONG) for n in range(1000))
    assert check(tmp_path, {LEDGER: ledger}, select=["duplicate"]).message.str.endswith(
        "996 more"
    ).tolist() == [True]


def test_planted_near_duplicates_are_found_among_many(tmp_path):
    rng = random.Random(1)
    words = ["".join(rng.choices("bcdfgaeiou", k=7)) for _ in range(3000)]
    texts = [rng.sample(words, 30) for _ in range(1000)]
    texts += [[*text[1:], "changed"] for text in texts[:100]]
    ledger = "".join(entry(str(n), " ".join(text)) for n, text in enumerate(texts))
    assert check(tmp_path, {LEDGER: ledger}, select="duplicate").line.tolist() == list(range(1001, 1101))


def test_promotion_is_due_until_a_curated_file_covers_it(tmp_path):
    bodies = [
        "Webhook timestamps lacked UTC offsets.",
        "Exports wrote local timestamps, not UTC.",
        "The API sent naive timestamps; now UTC.",
    ]
    events = {
        k: v
        for n, body in enumerate(bodies, 1)
        for k, v in event(f"2026030{n}-utc-timestamps-{n}", body).items()
    }
    assert len(check(tmp_path, events, select=["promotion-due"])) == 1
    assert check(
        tmp_path, {"org-memory/rules.md": "- Timestamps are UTC everywhere.\n"}, select=["promotion-due"]
    ).empty


def test_a_home_path_is_a_note(tmp_path):
    index = "- Logs are in /Users/bo/logs\n- Not /home/bo/code/..., but /home/runner/work, https://x.example/home/a/\n"
    found = check(tmp_path, claude(MEMORY=index))
    assert found[["check", "severity", "line"]].values.tolist() == [["home-path", "note", 1]]


def test_a_source_is_missing_only_where_that_can_be_verified(tmp_path):
    index = "- See `src/old.py`\n- And `lib/here.py`\n- And `dist/out.js`\n- Or `other/repo.py`\n"
    commit(
        tmp_path / "shop",
        claude(MEMORY=index)
        | {"src/old.py": "", "pkg/lib/here.py": "", ".gitignore": "dist\n", "dist/x": ""},
    )
    (tmp_path / "shop/src/old.py").unlink()
    commit(tmp_path / "shop")
    assert check(tmp_path, {})[["check", "severity", "line"]].values.tolist() == [
        ["missing-source", "warning", 1]
    ]


def test_vanished_names_the_files_and_a_command_that_restores_them(tmp_path):
    store = tmp_path / "shop/memory-bank"
    first = commit(
        store.parent, {f"memory-bank/{name}.md": f"About {name}" for name in ("a", "b", "c d", "moved")}
    )
    (store / "b.md").unlink()
    (store / "c d.md").unlink()
    (store / "moved.md").rename(store / "elsewhere.md")
    assert check(tmp_path, {}).path.tolist() == ["b.md", "c d.md"]
    commit(store.parent)
    assert check(tmp_path, {}).empty
    for fix in check(tmp_path, {}, against=first).fix:
        assert run(*shlex.split(fix.partition(": ")[2])).status == 0
    assert (store / "c d.md").read_text() == "About c d"


def test_what_git_shares_and_hides(tmp_path):
    commit(
        tmp_path / "shop",
        prd() | {".prd_plugin/local/sessions/s/scratch.json": "{}", ".gitignore": ".overdeck/\n"},
    )
    assert loud(check(tmp_path, fact())) == ["local-tracked", "store-ignored"]


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "A1B2C3D4E5F6G7H8",
        "sk-" + "ant-api03-" + "a1B2" * 8,
        "xox" + "b-1234567890-" + "aB3" * 6,
        "postgres://app:" + "s3cr3t-Value@db.example/x",
        "DB_PASSWORD=" + "hunter2hunter2",
        *(
            form.format("9a8b7c6d" * 3)
            for form in ("password：{}，别提交", "API_KEY      = {}", "DB_PASS={}", "bearer {}")
        ),
        *(
            form.format("9a8b7c6d" * 3)
            for form in ("SECRET_KEY_BASE={}", "--password {}", "| password | {} |", 'pwd: "{}(x"')
        ),
        '"api_key": "' + "9f8e7d6c5b4a39281706" + '"',
        "-----BEGIN RSA PRIVATE" + " KEY-----\n" + "MIIEow" * 10 + "\n-----END RSA PRIVATE KEY-----",
        "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJlMTIz",
    ],
)
def test_secrets(text):
    assert len(find_secrets(f"Before {text} after")) == 1


@pytest.mark.parametrize(
    "text",
    [
        "token: expires hourly",
        "pwd=src/v2/api",
        "sk-learn-compatible-estimatorinterfaces",
        "password = hash2(input)",
        "password: ${DB_PASSWORD}",
        "API_KEY=<your key>",
        "token=[REDACTED]",
        "postgres://user:password@localhost/db",
        "secret: config.auth.secret_v2",
        "task-queue-drains-every-single-hour",
        "max_token: 4096000",
        "the header -----BEGIN PRIVATE KEY----- starts it",
    ],
)
def test_prose_about_secrets(text):
    assert find_secrets(text) == []


def test_the_corpus_has_few_loud_findings(corpus):
    assert loud(memkit.load(corpus).check("2026-12-25")) == ["orphan", "stale", "stale"]
