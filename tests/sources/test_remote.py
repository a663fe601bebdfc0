"""Sources that are git URLs, and remotes that misbehave. Every remote is a local path or on loopback."""

import base64
import os
import select
import shutil
import socket
import subprocess
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import MEMKIT, commit, entry, event, git, note, write

import memkit
from memkit.formats.oacp.sync import OacpPolicy
from memkit.git import remotes
from memkit.storage.folders import cache_folder
from memkit.syncing.session import Session

PASSWORD = "opensesame"
FACT = ".overdeck/memory/a.md"


def fact(text):
    return note(type="project", description=text)


def summaries(*sources, **options):
    return memkit.load(*sources, **options).records.summary.tolist()


def cached():
    (folder,) = (path for path in (cache_folder() / "sources").iterdir() if path.is_dir())
    return folder


def blobs_in(folder):
    return git(folder, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()


@pytest.fixture
def shop(tmp_path):
    folder = tmp_path / "server/shop"
    commit(folder, {FACT: fact("First."), "main.py": "print(1)\n", "package.json": "{}"}, when="2026-03-01")
    git(folder, "tag", "v1")
    commit(folder, {FACT: fact("Second.")}, when="2026-03-02")
    git(folder, "config", "uploadpack.allowFilter", "true")
    return folder


@pytest.fixture
def fetches(tmp_path, monkeypatch):
    """Counts the requests that reach any remote."""
    trace = write(tmp_path, {"trace": ""}) / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))
    return lambda: trace.read_text().count("built-in: git upload-pack")


def test_a_url_loads_like_a_clone_but_cannot_be_written(shop):
    memory = memkit.load(shop.as_uri())
    assert memory.records.equals(memkit.load(shop).records)
    assert memory.history().equals(memkit.load(shop).history())
    assert memory.stores[["store", "writable"]].to_numpy().tolist() == [["shop.overdeck", False]]
    with pytest.raises(memkit.MemkitError, match="cached copy"):
        memory.plan().edit("shop.overdeck/a", body="No.")


def test_the_cache_follows_new_and_rewritten_commits(shop):
    assert summaries(shop.as_uri()) == ["Second."]
    git(shop, "reset", "-q", "--hard", "v1")
    git(shop, "rm", "-q", FACT)
    commit(shop, {".agents/memory/ledger.jsonl": entry("mem-1", "Rewritten.")})
    assert summaries(shop.as_uri()) == ["Rewritten."]


def test_a_ref_may_be_a_tag_a_branch_or_a_commit(shop, tmp_path):
    git(shop, "branch", "old/one", "v1")
    for ref in ("v1", "old/one", git(shop, "rev-parse", "v1")):
        assert summaries(f"{shop.as_uri()}#{ref}") == ["First."]
    write(tmp_path, {"memkit.toml": f'[[source]]\nurl = "{shop.as_uri()}"\nref = "v1"\nproject = "till"\n'})
    assert memkit.load().records[["uid", "summary"]].to_numpy().tolist() == [["till.overdeck/a", "First."]]
    with pytest.raises(memkit.MemkitError, match="#v9 could not be fetched"):
        memkit.load(f"{shop.as_uri()}#v9")


def test_a_head_that_names_no_branch_or_a_server_without_filters_still_loads(shop):
    git(shop, "symbolic-ref", "HEAD", "refs/heads/master")
    git(shop, "config", "uploadpack.allowFilter", "false")
    assert summaries(shop.as_uri()) == ["Second."]


@pytest.mark.parametrize("store", ["memory-bank/", ""], ids=["in a folder", "beside the code"])
def test_code_is_never_fetched_and_the_past_costs_no_request(tmp_path, fetches, store):
    folder, code = tmp_path / "server/notes", []
    for n in range(1, 5):
        if n > 1:
            git(folder, "rm", "-q", f"code{n - 1}.py", f"{store}moved{n - 1}.md")
        files = {f"code{n}.py": f"x = {n}\n", "package.json": f"[{n}]", f"{store}a.md": f"Version {n}.\n"}
        commit(
            folder, files | {f"{store}moved{n}.md": "The same line.\n" * 9 + f"{n}\n"}, when=f"2026-03-0{n}"
        )
        code += git(folder, "rev-parse", f"HEAD:code{n}.py", "HEAD:package.json").split()
    git(folder, "config", "uploadpack.allowFilter", "true")
    memory = memkit.load(folder.as_uri())
    assert [f"{time:%d}" for time in memory.records.created] == ["01", "01"]
    assert len(memory.history()) == 11
    memory.check()
    # The branches, the commits and trees, and every version of the memory.
    assert fetches() == 3
    assert not set(code) & set(blobs_in(cached()))


def test_a_store_that_is_gone_loads_at_its_date_without_a_request(shop, fetches):
    commit(shop, {".agents/memory/ledger.jsonl": entry("mem-1", "Gone.")}, when="2026-03-03")
    git(shop, "rm", "-rq", ".agents")
    commit(shop, when="2026-03-04")
    assert summaries(shop.as_uri(), at="2026-03-03") == ["Gone.", "Second."]
    assert fetches() == 3


def overwrite(pattern, folder):
    for path in folder.glob(pattern):
        path.chmod(0o644)
        path.write_text("damaged")


DAMAGE = {
    "no repository": lambda folder: shutil.rmtree(folder / ".git"),
    "no objects": lambda folder: shutil.rmtree(folder / ".git/objects/pack"),
    "head": partial(overwrite, ".git/HEAD"),
    "config": partial(overwrite, ".git/config"),
    "index": partial(overwrite, ".git/index"),
    "packs": partial(overwrite, ".git/objects/pack/*.pack"),
    "edited file": partial(overwrite, FACT),
    "stray file": lambda folder: write(folder, {".overdeck/memory/stray.md": fact("Stray.")}),
    "stale lock": lambda folder: write(folder, {".git/index.lock": ""}),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_cache_is_repaired(shop, damage):
    memkit.load(shop.as_uri())
    damage(cached())
    memory = memkit.load(shop.as_uri())
    assert memory.records.summary.tolist() == ["Second."]
    assert memory.history().change.tolist() == ["added", "edited"]


def test_every_unreachable_source_is_named_and_the_cache_is_kept(shop, tmp_path):
    pinned, gone = f"{shop.as_uri()}#v1", (tmp_path / "gone").as_uri()
    memkit.load(pinned)
    shop.rename(tmp_path / "away")
    with pytest.raises(memkit.MemkitError, match=r"(?s)shop#v1 could not.*gone could not.*--allow-missing"):
        memkit.load(pinned, gone)
    assert (cached() / FACT).exists()
    memory = memkit.load(gone, tmp_path / "away", allow_missing=True)
    assert (len(memory.records), memory.problems.message.str.contains(gone, regex=False).tolist()) == (
        1,
        [True],
    )


def test_a_source_without_memory_is_an_error(tmp_path):
    commit(tmp_path / "code", {"main.py": ""})
    with pytest.raises(memkit.MemkitError, match="has no memory"):
        memkit.load((tmp_path / "code").as_uri())


def test_a_url_or_ref_never_becomes_a_git_option(cli, shop, tmp_path):
    option = f"--upload-pack=touch {tmp_path}/ran"
    outcomes = [
        cli("ls", f"{shop.as_uri()}#{option}"),
        cli("sync", "clone", "--", option, "new"),
        cli("sync", "init", f"--remote={option}", "new"),
    ]
    write(tmp_path, {"memkit.toml": f'[[source]]\nurl = "{option}"\n'})
    for done in [*outcomes, cli("ls")]:
        assert (done.status, "is not a valid git" in done.err) == (2, True), done
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "new").exists()


@pytest.fixture
def private_host(shop):
    """Git's own HTTP server on loopback, behind a password."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (
                self.headers.get("Authorization")
                != "Basic " + base64.b64encode(f"dana:{PASSWORD}".encode()).decode()
            ):
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            variables = {
                "GIT_PROJECT_ROOT": str(shop.parent),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            answer = subprocess.run(
                ["git", "http-backend"], input=body, capture_output=True, env=os.environ | variables
            )
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer.stdout)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_credentials_in_a_url_are_used_but_never_kept_or_shown(private_host):
    memory = memkit.load(f"http://dana:{PASSWORD}@{private_host}/shop")
    assert memory.history().change.tolist() == ["added", "edited"]
    assert memory.stores.remote.tolist() == [f"http://{private_host}/shop"]
    assert not [
        path
        for path in cache_folder().rglob("*")
        if path.is_file() and PASSWORD.encode() in path.read_bytes()
    ]


def test_a_missing_or_wrong_password_is_neither_asked_for_nor_printed(cli, private_host, tmp_path):
    assert "prompts disabled" in cli("ls", f"http://{private_host}/shop").err
    url, home = (
        f"http://dana:not-{PASSWORD}@{private_host}/shop",
        write(tmp_path / "oacp", event("20260301-a", "A.")),
    )
    for words in (
        ["ls", url],
        ["sync", "clone", url, "new"],
        ["sync", "init", "--operator", "--remote", url],
        ["sync", "init", "--remote", url, home],
        ["sync", "status", home],
        ["sync", "--format", "json", home],
    ):
        done = cli(*words)
        assert private_host in done.out + done.err
        assert PASSWORD not in done.out + done.err
    assert PASSWORD not in repr(memkit.sync(home))


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="counts file handles in /proc")
@pytest.mark.parametrize("by", ["sync", "load"])
def test_a_remote_that_never_answers_times_out_and_leaves_nothing_open(tmp_path, monkeypatch, by):
    home = tmp_path / "oacp"
    commit(home, {".oacp-memory-repo": ""})
    monkeypatch.setattr(remotes, "NETWORK_SECONDS", 0.7)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/memory"
        git(home, "remote", "add", "origin", url)
        handles = set(os.listdir("/proc/self/fd"))
        if by == "sync":
            message = Session(OacpPolicy(home), timeout=0.7).run(pull=True, push=True).message
        else:
            (message,) = memkit.load(url, allow_missing=True).problems.message
        assert "gave no answer" in message
        assert set(os.listdir("/proc/self/fd")) <= handles
        # A helper of git's that was still alive would keep its end open.
        for connection in (listener.accept()[0] for _ in select.select([listener], [], [], 0)[0]):
            with connection:
                connection.settimeout(30)
                while connection.recv(4096):
                    pass


def test_a_sync_that_is_terminated_takes_its_git_along(tmp_path):
    commit(tmp_path / "oacp", {".oacp-memory-repo": ""})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        git("oacp", "remote", "add", "origin", f"http://127.0.0.1:{listener.getsockname()[1]}/memory")
        with subprocess.Popen([*MEMKIT, "sync", "oacp"]) as process, listener.accept()[0] as connection:
            process.terminate()
            connection.settimeout(30)
            while connection.recv(4096):
                pass
    assert process.returncode == 143
