import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import CORPUS, Result
from unobserved import watching

import memkit
from memkit.cli import main
from memkit.formats.instructions.health import CHECKER
from memkit.formats.instructions.workspace import Workspace

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_TOOL_VARIABLES = ("AGENT_", "OACP_", "OVERDECK_", "CLAUDE_", "WARROOMS_", "PRD_", "XDG_", "GIT_", "GITHUB_")
_HOME_VARIABLES = ("OPENCLAW_", "HERMES_", "CODEX_", "COPILOT_", "GEMINI_", "SLASH_COMMAND_", "HF_HOME")


def _isolate(patch, home):
    home.mkdir()
    for name in list(os.environ):
        if (
            name.startswith((*_TOOL_VARIABLES, *_HOME_VARIABLES, "MEMKIT_"))
            and name != "MEMKIT_REQUIRE_BROWSER"
        ):
            patch.delenv(name)
    patch.delenv("CI", raising=False)
    patch.setenv("HOME", str(home))
    patch.setenv("USER", "tester")
    patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
    )


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory):
    """Fixtures that outlive a test never see the real home folder either."""
    with pytest.MonkeyPatch.context() as patch:
        top = tmp_path_factory.mktemp("session")
        _isolate(patch, top / "home")
        patch.chdir(top)
        yield


@pytest.fixture(scope="session", autouse=True)
def _kept_work_notes_what_it_looks_at():
    with pytest.MonkeyPatch.context() as patch:
        for owner in (Workspace, type(CHECKER)):
            patch.setattr(owner, "recall", watching(owner.recall))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, tmp_path, monkeypatch):
    """An empty home folder. The working folder is `tmp_path`."""
    folder = tmp_path_factory.mktemp("user") / "dana"
    _isolate(monkeypatch, folder)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture(scope="session")
def demo(_session_home):
    return memkit.demo()


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip(f"the corpus of real stores is not at {CORPUS}")
    return CORPUS


@pytest.fixture
def corpus_copy(corpus, tmp_path):
    copy = Path(shutil.copytree(corpus, tmp_path / "corpus", copy_function=shutil.copyfile))
    for folder in (copy, *copy.rglob("*/")):
        folder.chmod(0o755)
    return copy


@pytest.fixture
def cli(capfd):
    """Run the command in this process."""

    def run(*words):
        capfd.readouterr()
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def browser(_session_home):
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        (pytest.fail if os.environ.get("MEMKIT_REQUIRE_BROWSER") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a missing file or a request to another host."""
    from playwright.sync_api import expect

    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(15_000)
        expect.set_options(timeout=15_000)
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda r: r.url.startswith(("http://127.0.0.1", "file:", "data:")) or faults.append(r.url),
        )
        page.on("response", lambda response: response.status < 400 or faults.append(response.url))
        yield page
    assert faults == []
