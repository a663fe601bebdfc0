"""The site follows the memory."""

import re
import subprocess
from urllib.request import ProxyHandler, build_opener

import pytest
from support import MEMKIT, commit, event, git, tree, write

import memkit
from memkit.api import syncing as api
from memkit.sources.watching import fingerprint


@pytest.fixture
def other(tmp_path):
    """Another machine's home, whose remote is `remote.git`."""
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    git(tmp_path, "clone", "-q", "remote.git", "other")
    publish(tmp_path / "other", "first", {".oacp-memory-repo": ""})
    return tmp_path / "other"


@pytest.fixture
def builds(monkeypatch):
    """The titles in each site that a sync asks for. Building one takes seconds."""
    asked = []
    monkeypatch.setattr(
        api, "build_site", lambda outlet, *_: asked.append([r.title for r in outlet.view.records])
    )
    return asked


def publish(folder, name, files=None):
    commit(folder, event(f"20260301-{name}", f"The {name} event") | (files or {}))
    git(folder, "push", "-q")


def settings(folder, *sources):
    write(
        folder,
        {"memkit.toml": '[site]\ndir = "public"\n' + "".join(f"[[source]]\n{line}\n" for line in sources)},
    )


def wait_for(lines, text):
    return next(line for line in lines if text in line)


def test_only_a_sync_that_changed_something_rebuilds(cli, other, tmp_path, builds):
    settings(tmp_path, 'path = "mine"')
    assert cli("sync", "clone", "remote.git", "mine").status == 0
    memkit.sync()
    publish(other, "second")
    cli("sync", "status")
    assert builds == [["The first event"]]
    memkit.sync()
    assert builds[1:] == [["The first event", "The second event"]]


def test_init_means_the_home_in_the_settings_and_rebuilds(cli, other, tmp_path, builds):
    settings(tmp_path, 'path = "mine"')
    write(tmp_path / "mine", event("20260302-mine", "My event"))
    assert cli("sync", "init", "--remote", "remote.git", "--on-push", "touch ran").status == 0
    assert (builds, (tmp_path / "ran").exists()) == ([["The first event", "My event"]], True)


def test_new_memory_in_a_url_source_rebuilds_but_new_code_does_not(other, tmp_path, builds):
    settings(tmp_path, f'url = "{(tmp_path / "remote.git").as_uri()}"')
    memkit.sync()
    commit(other, {"main.py": ""})
    git(other, "push", "-q")
    memkit.sync()
    publish(other, "second")
    memkit.sync()
    assert list(map(len, builds)) == [1, 2]


def test_an_unreachable_source_keeps_the_last_site(cli, other, tmp_path):
    gone = (tmp_path / "gone").as_uri()
    settings(tmp_path, 'path = "other"', f'url = "{gone}"')
    done = cli("build", "--allow-missing")
    assert (done.status, gone in done.err) == (0, True)
    site = tree(tmp_path / "public")
    done = cli("build")
    assert (done.status, gone in done.err) == (2, True)
    write(other, event("20260302-second", "Second."))
    done = cli("sync")
    assert (done.status, "pushed" in done.out, "was not rebuilt" in done.err) == (0, True, True)
    assert cli("sync", "--strict").status == 1
    assert tree(tmp_path / "public") == site


def test_a_rebuild_that_failed_is_made_up_for_once(other, tmp_path, builds):
    settings(tmp_path, 'path = "other"', f'url = "{(tmp_path / "gone").as_uri()}"')
    write(other, event("20260302-second", "Second."))
    assert (memkit.sync()[0].pushed, builds) == (True, [])
    settings(tmp_path, 'path = "other"')
    memkit.sync()
    memkit.sync()
    assert len(builds) == 1


def test_every_keeps_syncing_and_rebuilding_until_it_is_stopped(other, tmp_path):
    git(tmp_path, "clone", "-q", "remote.git", "mine")
    settings(tmp_path, 'path = "mine"')
    command = [*MEMKIT, "sync", "--every", "0.2s"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            assert "up to date" in process.stdout.readline()
            publish(other, "second")
            wait_for(process.stdout, "pulled")
        finally:
            process.terminate()
    assert process.returncode == 0
    assert b"The second event" in (tmp_path / "public/index.html").read_bytes()


def test_serve_rebuilds_when_a_store_changes(other):
    with subprocess.Popen(
        [*MEMKIT, "serve", "--port", "0", other], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", wait_for(process.stderr, "Serving at"))[0]
            write(other, event("20260302-second", "The second event"))
            process.stderr.readline()
            with build_opener(ProxyHandler({})).open(url, timeout=30) as page:
                assert b"The second event" in page.read()
        finally:
            process.terminate()


def test_only_memory_files_count_as_a_change(other):
    request = api.request_for((other,))
    start = fingerprint(request)
    write(other, {"main.py": "", "org-memory/.x.md.tmp": ""})
    assert fingerprint(request) == start
    write(other, {"projects/new/memory/project_facts.md": "- A new store.\n"})
    assert fingerprint(request) != start


def test_what_a_build_keeps_beside_its_site_is_never_shared(cli, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    write(
        store := tmp_path / ".overdeck/context/memory", {"MEMORY.md": "# Memory\n", ".gitignore": "public/\n"}
    )
    assert cli("sync", "init", str(store), "--operator", "--remote", "remote.git").status == 0
    write(
        store, {".public.memkit-lock": "", ".public.memkit-new/index.html": "Half", "MEMORY.md": "# Facts\n"}
    )
    memkit.sync(store)
    assert git(store, "show", "--name-only", "--format=").split() == ["MEMORY.md"]
