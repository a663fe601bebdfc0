"""The GitHub Actions workflow."""

import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, TOKEN, commit, git, note, run, write

import memkit
from memkit.integrations.github import WORKFLOW, workflow_text

URL = "https://git.example.com/tools/memkit.git"
PAGES_GUARD = "Keep a private repository's memory off a public site"


@pytest.fixture
def workflow(cli, tmp_path):
    done = cli("init", "--ci", "github", "--memkit-url", URL, "--secret", "READ_MEMORY")
    assert (done.status, "Pages may be public" in done.err) == (0, True)
    return yaml.safe_load((tmp_path / WORKFLOW).read_text())


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH; conda-forge has it")
def test_actionlint_accepts_the_workflows(workflow):
    assert run("actionlint", WORKFLOW, ROOT / WORKFLOW) == (0, "", "")


def test_it_has_four_triggers_least_permissions_and_a_deploy_that_waits_for_no_check(workflow):
    jobs = workflow["jobs"]
    # YAML 1.1 reads the key `on` as true.
    assert list(workflow[True]) == ["push", "pull_request", "schedule", "workflow_dispatch"]
    assert workflow["permissions"] == {}
    assert {name: (job["permissions"], job.get("needs")) for name, job in jobs.items()} == {
        "check": ({"contents": "read"}, None),
        "build": ({"contents": "read", "pages": "read"}, None),
        "deploy": ({"pages": "write", "id-token": "write"}, "build"),
    }
    assert jobs["build"]["steps"][0]["with"]["fetch-depth"] == 0
    assert jobs["build"]["steps"][:3] == jobs["check"]["steps"][:3]
    assert jobs["build"]["env"] == jobs["check"]["env"]


def test_the_named_secret_is_gits_password_for_github_only(workflow):
    env = workflow["jobs"]["build"]["env"]
    assert env["SOURCES_TOKEN"] == "${{ secrets.READ_MEMORY }}"
    env = {**os.environ, **workflow["env"], "SOURCES_TOKEN": "sesame", "GIT_TERMINAL_PROMPT": "0"}

    def password_for(host):
        # This asks git's helpers, and no server.
        return run("git", "credential", "fill", input=f"protocol=https\nhost={host}\n", env=env).out

    assert "password=sesame" in password_for("github.com")
    assert password_for("git.example.com") == ""
    assert (
        run("git", "ls-remote", "--get-url", "git@github.com:a/b.git", env=env).out
        == "https://github.com/a/b.git\n"
    )


def test_its_shell_steps_check_and_build_a_remote_source(workflow, tmp_path):
    """`python` is a stub that records its arguments, since pip would need the network."""
    shop, summary = tmp_path / "shop", tmp_path / "summary.txt"
    commit(shop, {".overdeck/memory/a.md": note(TOKEN, type="project", description="Bill in cents.")})
    write(
        tmp_path,
        {"memkit.toml": f'[[source]]\nurl = "{shop.as_uri()}"\n', "bin/python": '#!/bin/sh\necho "$@"\n'},
    )
    (tmp_path / "bin/python").chmod(0o755)
    path = os.pathsep.join([str(tmp_path / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])

    def steps(job):
        env = {
            **os.environ,
            **workflow["env"],
            **job["env"],
            "PATH": path,
            "GITHUB_STEP_SUMMARY": str(summary),
            "GITHUB_WORKSPACE": str(tmp_path / "site-repo"),
            "RUNNER_TEMP": str(tmp_path / "temp"),
            "MEMKIT_SITE_URL": "https://owner.example/repo/",
        }
        return [
            run("bash", "-e", "-c", step["run"], env=env)
            for step in job["steps"]
            if "run" in step and step["name"] not in ("Compare", PAGES_GUARD)
        ]

    install, check = steps(workflow["jobs"]["check"])
    assert install.out.startswith(f"-m pip install memkit-reporter[notebook] @ git+{URL}")
    assert "file=" not in check.out
    assert (check.status, "::error" in check.out) == (1, True), check.err
    assert ("secret" in summary.read_text(), TOKEN in summary.read_text() + check.out) == (True, False)
    assert [step.status for step in steps(workflow["jobs"]["build"])] == [0, 0]
    assert any("Bill in cents" in page.read_text() for page in tmp_path.glob("temp/site/**/index.html"))
    assert "https://owner.example/repo/records/" in (tmp_path / "temp/site/feed.xml").read_text()


@pytest.mark.parametrize(
    ("is_private", "is_public_site", "token", "status"),
    [
        ("false", "true", "", 0),
        ("true", "false", "sesame", 0),
        ("true", "true", "", 1),
        ("false", "true", "sesame", 1),
        ("true", "", "", 1),
    ],
)
def test_private_sources_are_not_deployed_to_a_public_site(
    workflow, tmp_path, is_private, is_public_site, token, status
):
    """`gh` is a stub, since the real one would ask GitHub."""
    write(
        tmp_path,
        {"bin/gh": f'#!/bin/sh\ncase "$2" in */pages) echo {is_public_site};; *) echo {is_private};; esac\n'},
    )
    (tmp_path / "bin/gh").chmod(0o755)
    (step,) = (step for step in workflow["jobs"]["build"]["steps"] if step.get("name") == PAGES_GUARD)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "GITHUB_REPOSITORY": "a/b", "SOURCES_TOKEN": token}
    assert run("bash", "-e", "-c", step["run"], env=env).status == status


def test_a_pull_request_is_told_only_what_it_did(workflow, tmp_path):
    notes = {
        "MEMORY.md": "- [Pay](pay.md)\n- [Gone](gone.md)\n",
        "pay.md": "Always charge through `src/pay.py`.",
    }
    files = {f".claude/memory/{name}": text for name, text in notes.items()}
    commit("shop", {"src/pay.py": "x = 1", "src/app.py": "", "CLAUDE.md": "# Shop\nHi\n", **files})
    git("shop", "update-ref", "refs/remotes/origin/main", "HEAD")
    git("shop", "rm", "-q", "src/pay.py")
    commit("shop", {"CLAUDE.md": "# Shop\nHi\n\nWrite the changelog entry before you open a pull request.\n"})
    (step,) = (step for step in workflow["jobs"]["check"]["steps"] if step.get("name") == "Compare")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {
        **os.environ,
        "PATH": path,
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }
    done = run("bash", "-e", "-c", step["run"], env=env, cwd="shop")
    summary = (tmp_path / "summary").read_text()
    assert (done.status, done.out.count("::warning file=.claude/memory/pay.md")) == (0, 1), done.err
    assert ("src/pay.py" in summary, "gone.md" in summary, "Claude Code in shop" in summary) == (
        True,
        False,
        True,
    )
    assert (
        memkit.load("shop").compare("HEAD").findings.empty,
        memkit.load("shop").compare("HEAD").costs.empty,
    ) == (True, True)


def test_personal_files_are_no_part_of_a_branch():
    commit("shop", {".gitignore": "mine.md\n", ".claude/memory/MEMORY.md": "- Bill in cents.\n"})
    write("shop/.claude", {"memory/mine.md": "Mine.", "agent-memory-local/zebra/MEMORY.md": "- [Z](z.md)\n"})
    comparison = memkit.load("shop").compare("HEAD")
    assert (len(comparison.findings), "zebra" in comparison.text("markdown")) == (0, False)
    write("shop/.claude", {"memory/new.md": "Not yet added."})
    assert list(memkit.load("shop").compare("HEAD").findings.path) == ["new.md"]


def test_a_shallow_comparison_warns(tmp_path, caplog):
    for text in ("One.", "Two."):
        commit("shop", {"CLAUDE.md": text})
    git(tmp_path, "clone", "-q", "--depth=1", (tmp_path / "shop").as_uri(), "cut")
    memkit.load("cut").compare("HEAD")
    assert "--unshallow" in caplog.text


def test_the_workflow_pins_the_commit_that_pip_installed(tmp_path, monkeypatch):
    origin = '{"url": "https://git.example.com/m.git", "vcs_info": {"commit_id": "abc123"}}'
    info = write(
        tmp_path / "lib/memkit_reporter-1.dist-info",
        {"METADATA": "Name: memkit-reporter", "direct_url.json": origin},
    )
    monkeypatch.syspath_prepend(info.parent)
    assert f'{URL}@abc123"' in memkit.write_workflow(URL, "a")[0].read_text()
    assert f'{URL}@v2"' in memkit.write_workflow(f"{URL}@v2", "b")[0].read_text()


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--memkit-url", "https://dana:sesame@git.example.com/memkit.git"],
        ["--memkit-url", "https://git.example.com/${{ github.token }}"],
        ["--memkit-url", URL, "--secret", "not a name"],
    ],
)
def test_a_missing_or_unfit_url_or_secret_writes_nothing(cli, tmp_path, words):
    done = cli("init", "--ci", "github", *words)
    assert (done.status, "sesame" in done.err, list(tmp_path.iterdir())) == (2, False, [])


def test_a_synced_home_gets_no_workflow(cli, tmp_path):
    write(tmp_path, {".oacp-memory-repo": ""})
    done = cli("init", "--ci", "github", "--memkit-url", URL)
    assert (done.status, "allowlist" in done.err, (tmp_path / ".github").exists()) == (1, True, False)


def test_this_repositorys_workflow_is_in_step_with_the_template():
    build, check = (
        'mkdocs build --strict --site-dir "$RUNNER_TEMP/site"',
        "memkit check --demo --fail-on never",
    )
    assert (ROOT / WORKFLOW).read_text() == workflow_text(".[notebook]", "MEMKIT_TOKEN", build, check)
