"""Evidence is verified when it is recorded, and tested again by every check."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shop import BCRYPT, INDEX, RETRIES, VERDICTS, make, messages, record, row, verdict
from support import TOKEN, commit, git, note, tree, write

import memkit
from memkit.claims.quotes import occurrences

CHARGE = "A charge is tried"


@pytest.fixture(autouse=True)
def _shop():
    make({".gitignore": ".env\n", "src/keys.py": f'key = "{TOKEN}"\n'})


@pytest.mark.parametrize(
    ("evidence", "change"),
    [
        *(
            (RETRIES, {"src/pay.py": f"{line}\n"})
            for line in ("RETRIES = 30", "RETRIES = 3.5", "RETRIES = 3 * 2")
        ),
        (RETRIES, {"src/pay.py": "# RETRIES = 3\n"}),
        ({"glob": "src/**/*.py", "quote": "def users("}, {"src/api/users.py": ""}),
        ({"glob": "**", "absent": "argon2"}, {"src/new.py": "import argon2\n"}),
        ({"glob": "src/api/*.{py,ts}", "count": 2}, {"src/api/more.ts": ""}),
        ({"missing": "src/old.py"}, {"src/old.py": ""}),
        ({"exists": "./src/api/"}, None),
    ],
)
def test_each_kind_holds_until_a_commit_breaks_it(evidence, change):
    assert record(verdict(CHARGE, "holds", evidence, reason="It is so.")).refused == []
    commit("shop", {"other.py": ""})
    assert (row(CHARGE).state, row(CHARGE).reason, messages("recheck")) == ("holds", "It is so.", [])
    if change is None:
        git("shop", "rm", "-rq", "src/api")
    cause = commit("shop", change, when="2026-02-06")
    commit("shop", {"other.py": "later = 1\n"})
    assert row(CHARGE).state == "recheck"
    (message,) = messages("recheck")
    assert f"which commit {cause[:7]} changed on 2026-02-06" in message


def test_what_fails_is_refused_with_its_reason_and_the_rest_is_kept():
    write("shop", {"untracked.py": "RETRIES = 3\n", ".env": "RETRIES = 3\n"})
    Path("shop/link.py").symlink_to("untracked.py")
    git("shop", "add", "link.py")
    bad = {
        "the quote is not in": {"file": "src/pay.py", "quote": "RETRIES = 4"},
        "tracks no file `untracked.py`": RETRIES | {"file": "untracked.py"},
        "tracks no file `link.py`": RETRIES | {"file": "link.py"},
        "inside it": RETRIES | {"file": "../shop/src/pay.py"},
        "the text is in `src/pay.py`": {"glob": "src/**", "absent": "bcrypt"},
        "matches no tracked code": {"glob": "lib/**", "absent": "bcrypt"},
        "matches 2 files": {"glob": "src/api/*", "count": 3},
        "absence shows nothing": {"missing": ".env"},
        "own file": {"file": "CLAUDE.md", "quote": "tried 3 times"},
        "like a secret": {"file": "src/keys.py", "quote": TOKEN},
        "goes in `glob`": {"missing": "src/*.py"},
        "is memory too": {"file": INDEX, "quote": "Handlers live"},
        "evidence is one of": {"file": "src/pay.py"},
        "3 to 600 characters": {"file": "src/pay.py", "quote": " "},
    }
    entries = [verdict(CHARGE, "holds", evidence) for evidence in bad.values()]
    entries += [verdict(CHARGE, "holds"), {"claim": "0000", "verdict": "uncheckable"}, {"claim": 3}]
    before = tree("shop")
    recorded = record(*entries, verdict("Passwords", "false", BCRYPT))
    for reason in (*bad, "needs evidence", "no claim here has the id", "entry 17 of claims"):
        assert sum(reason in line for line in recorded.refused) == 1, reason
    assert TOKEN not in str(recorded)
    assert (recorded.claims, row(CHARGE).state, row("Passwords").state) == (1, "unjudged", "false")
    assert tree("shop") == before | {VERDICTS: Path("shop", VERDICTS).read_bytes()}


def test_a_verdict_is_signed_and_survives_moved_text_and_reformatted_code():
    head = git("shop", "rev-parse", "HEAD")
    record(verdict(CHARGE, "holds", RETRIES))
    moved = {"CLAUDE.md": "# Shop\n", INDEX: "## Money\n\nA charge is\ntried 3 times.\n"}
    commit("shop", moved | {"src/pay.py": "\n\nRETRIES=3"})
    found = row("A charge is")
    assert (found.state, found.path, found.judge, found.commit) == ("holds", "MEMORY.md", "Tester", head[:12])
    assert (found.evidence, found.judged.year >= 2026) == ("src/pay.py:3", True)


def test_a_false_claim_is_a_finding_until_the_code_or_the_text_changes():
    record(verdict("Passwords", "false", BCRYPT, reason="The code has `import bcrypt`."))
    (message,) = messages("false-claim")
    assert message.startswith(
        '"Passwords use argon2." is false. The code has `…`. Checked against `src/pay.py:1`'
    )
    write("shop", {"src/pay.py": "import argon2\n"})
    (message,) = messages("false-claim", "recheck")
    assert "which an uncommitted edit changed" in message
    write("shop", {"CLAUDE.md": "Passwords use argon2 now.\n"})
    assert messages("false-claim", "recheck") == []


def test_one_moved_folder_is_one_finding_and_a_pull_request_is_told(cli, monkeypatch):
    record(
        verdict(CHARGE, "holds", RETRIES),
        verdict("Handlers live", "holds", {"exists": "src/api"}),
        verdict("Call `load", "holds", {"file": "src/pay.py", "quote": "def load_rates"}),
    )
    commit("shop")
    git("shop", "checkout", "-qb", "work")
    git("shop", "mv", "src", "lib")
    commit("shop")
    (message,) = messages("recheck")
    assert message.startswith("3 claims were checked against")
    # The site leaves out the instruction file, and still tells of the notes.
    assert memkit.load("shop").public().check(select=["recheck"]).message[0].startswith("2 claims were")
    assert len(memkit.load("shop").compare("main").claims) == 3
    assert memkit.load("shop").compare("HEAD").claims.empty
    monkeypatch.chdir("shop")
    assert "It may have broken 3 claims" in cli("compare", "main", "--format", "markdown").out


def test_a_judge_overrules_only_the_findings_that_it_saw():
    commit("shop", {INDEX: "- Run `make seed`, then `make load`.\n", "Makefile": "load:\n"})
    assert len(messages("missing-name")) == 1
    record(verdict("make seed", "holds", RETRIES))
    assert messages("missing-name") == []
    commit("shop", {"Makefile": "other:\n"})
    (message,) = messages("missing-name")
    assert "`make load`" in message


def test_branches_merge_by_lines_and_opposite_verdicts_come_up_again():
    commit("shop", {".gitattributes": f"{VERDICTS} merge=union\n"})
    for branch, word, other in (("one", "holds", "Passwords"), ("two", "false", "Be kind")):
        git("shop", "checkout", "-qb", branch, "main")
        record(verdict(CHARGE, word, RETRIES), verdict(other, "uncheckable"))
        commit("shop")
    git("shop", "merge", "-q", "--no-edit", "one")
    assert [row(text).state for text in (CHARGE, "Passwords", "Be kind")] == ["recheck", *["uncheckable"] * 2]
    record(verdict(CHARGE, "holds", RETRIES))
    assert (row(CHARGE).state, len(Path("shop", VERDICTS).read_text().splitlines())) == ("holds", 3)


def test_a_damaged_line_is_reported_and_kept():
    write("shop", {VERDICTS: '\ufeff{"version": 2, "claim": "a", "verdict": "holds"}\r\n{torn'})
    record(verdict(CHARGE, "holds", RETRIES))
    assert len(messages("unreadable")) == 2
    assert row(CHARGE).state == "holds"


def test_a_symlink_in_place_of_the_verdict_file_is_refused():
    write(".", {"mine.txt": "Mine.\n"})
    Path("shop", VERDICTS).symlink_to("../mine.txt")
    with pytest.raises(memkit.RefusedError, match="symlink"):
        record(verdict(CHARGE, "holds", RETRIES))


def test_a_verdict_on_private_text_stays_on_this_machine():
    write("shop", {".claude/memory/mine.md": note("Dana wants 3 tries.", private="true")})
    entry = verdict("Dana", "false", RETRIES, reason="Dana is wrong.")
    assert "or be private" in record(entry).refused[0]
    conflict = {"claims": [entry["claim"], row(CHARGE).claim], "reason": "Dana differs."}
    named = verdict(CHARGE, "holds", RETRIES, reason="See mine.md.")
    record(entry, named, conflicts=[conflict], private=True)
    (line,) = Path("shop", VERDICTS).read_text().splitlines()
    assert "reason" not in json.loads(line)
    assert (row("Dana").state, len(messages("false-claim", "contradiction"))) == ("false", 2)
    assert "Dana" not in memkit.load("shop").public().claims().to_csv()
    write("shop", {".claude/memory/mine.md": "Dana wants 3 tries.\n"})
    assert row("Dana").state == "unjudged"


def test_one_text_in_two_repositories_is_judged_in_each():
    make({"src/pay.py": "RETRIES = 5\n", "AGENTS.md": "Ship on Monday.\n"}, "desk")
    both = memkit.load("shop", "desk")
    entries = [verdict(CHARGE, "false", RETRIES | {"quote": "RETRIES = 5"}, folder="desk")]
    conflict = {"claims": [row(CHARGE).claim, row("Be kind").claim]}
    both.audit().record(
        {"claims": [*entries, verdict("Ship", "uncheckable", folder="desk")], "conflicts": [conflict]}
    )
    claims = both.claims()
    assert dict(claims[claims.claim == row(CHARGE).claim][["project", "state"]].values) == {
        "desk": "false",
        "shop": "unjudged",
    }
    assert both.check(select=["contradiction"]).store.tolist() == ["desk.instructions"]


def test_a_remote_brings_its_verdicts_and_says_when_it_cannot_test_them(tmp_path):
    record(verdict("Handlers", "holds", RETRIES))
    commit("shop", {"src/pay.py": "RETRIES = 4\n"})
    for name in ("allowFilter", "allowAnySHA1InWant"):
        git("shop", "config", f"uploadpack.{name}", "true")
    source = f'[[source]]\nurl = "{(tmp_path / "shop").as_uri()}"\n'
    for setting, words in (("", "1 verdict was not tested"), ("code = true", "which commit")):
        write(".", {"memkit.toml": source + setting})
        (message,) = memkit.load().check(select=["recheck"]).message
        assert words in message


def test_judged_categories_replace_guessed_ones():
    record(*(verdict(text, "uncheckable", category="log") for text in ("Call `load", "Rates are in")))
    assert memkit.load("shop").record("shop.claude/rates").category == "log"


def test_the_site_shows_verdicts_and_quotes_no_code(tmp_path):
    record(
        verdict(
            "Call `load",
            "holds",
            {"file": "src/pay.py", "quote": "def load_rates():"},
            reason="<b>It is there.",
        ),
        verdict("Rates are in", "false", BCRYPT, reason="See import bcrypt there."),
    )
    memkit.build(memkit.load("shop"), "public")
    text = "".join(path.read_text() for path in (tmp_path / "public").rglob("*.html"))
    assert "<b>Holds.</b> &lt;b&gt;It is there." in text
    assert "is false. See … there." in text
    assert ("def load_rates" in text, "import bcrypt" in text) == (False, False)


@given(st.lists(st.sampled_from(["a", "rate_1", "(", ")", "=", "é", ",", '"']), min_size=1), st.randoms())
def test_white_space_never_decides_whether_a_quote_is_found(tokens, random):
    def spaced():
        return "".join(token + random.choice([" ", "\n  ", "\t", "\r\n"]) for token in tokens)

    assert any(occurrences(f"x; {spaced()}; y", spaced()))
    assert not any(occurrences(f"x; {spaced()}; y", spaced() + "z"))


def test_one_text_that_is_said_of_two_things_is_two_claims():
    port = "The port of this service is always 3000.\n"
    twice = "## Prod\n\n- Timeout: 30\n\n## Dev\n\n- Timeout: 30\n"
    commit(
        "shop",
        {"apps/a/CLAUDE.md": port, "apps/b/CLAUDE.md": port, "apps/b/AGENTS.md": port, "AGENTS.md": twice},
    )
    claims = memkit.load("shop").claims()
    assert claims[claims.text == "Timeout: 30"].claim.nunique() == 2
    id = claims[claims.path == "apps/b/CLAUDE.md"].claim.iloc[0]
    record({"claim": id, "verdict": "false", "evidence": [RETRIES]})
    assert set(memkit.load("shop").check(select=["false-claim"]).path) == {
        "apps/b/CLAUDE.md",
        "apps/b/AGENTS.md",
    }


def test_a_count_blames_the_commit_that_first_changed_it():
    record(verdict(CHARGE, "holds", {"glob": "src/api", "count": 2}))
    cause = commit("shop", {"src/api/a.py": "a"})
    commit("shop", {"src/api/b.py": "b"})
    git("shop", "mv", "src/api/a.py", "src/api/c.py")
    commit("shop")
    assert cause[:7] in messages("recheck")[0]


def test_brackets_in_a_glob_may_name_a_folder():
    commit("shop", {"app/[id]/page.tsx": "export default Page"})
    assert record(verdict(CHARGE, "holds", {"glob": "app/[id]/*.tsx", "quote": "default Page"})).claims == 1


def test_no_secret_of_the_code_and_no_private_phrase_reaches_the_teams_file():
    value = "hunter2" + "Xk29vLq8Zr"
    commit("shop", {"src/db.py": f'DB_PASSWORD = "{value}"\nPOOL = 4\n'})
    write("shop", {"CLAUDE.local.md": "The giraffe cluster restarts nightly.\n"})
    recorded = record(
        verdict("Be kind", "holds", {"file": "src/db.py", "quote": value}),
        verdict(
            CHARGE, "holds", {"file": "src/db.py", "quote": "POOL = 4"}, reason=f"It is {value}, and POOL=4."
        ),
        verdict("Passwords", "false", BCRYPT, reason="No: the giraffe cluster restarts nightly."),
    )
    assert (recorded.claims, row(CHARGE).reason) == (2, "It is [REDACTED], and ….")
    assert "giraffe" not in Path("shop", VERDICTS).read_text()


def test_calling_a_passage_a_log_hides_no_later_fault():
    commit("shop", {"CLAUDE.md": "Run `make load`.\n", "Makefile": "load:\n"})
    record(verdict("make load", "uncheckable", category="log"))
    commit("shop", {"Makefile": "other:\n"})
    assert len(messages("missing-name")) == 1


def test_no_part_of_an_answer_is_dropped_in_silence():
    first, second = (json.dumps({"claims": [verdict(text, "uncheckable")]}) for text in (CHARGE, "Be kind"))
    odd = verdict(
        "Passwords", "false", BCRYPT | {"absent": None, "line": "1"}, reason="\ud800", category="odd"
    )
    third = json.dumps({"claims": [odd], "conflict": []})
    recorded = memkit.load("shop").audit().record(f'Like {{"claims": []}}, here: {first} {second}\n{third}')
    assert (recorded.claims, len(recorded.refused)) == (3, 2)
    assert record(verdict(CHARGE, "holds", RETRIES), verdict(CHARGE, "false", RETRIES)).claims == 0
