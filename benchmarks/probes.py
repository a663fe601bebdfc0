"""Single measurements. `python probes.py NAME ARGUMENTS` prints one number."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path

QUERIES = ["retry", "cache timeout", "database schema review", "when do we deploy after a release?"]


def clock():
    """With BENCH_CPU set, the processor time of this process and its children, which a busy machine upsets less."""
    return sum(os.times()[:4]) if os.environ.get("BENCH_CPU") else time.perf_counter()


def timed(work, clock=clock):
    start = clock()
    work()
    return clock() - start


def baseline_load(tools, org):
    sys.path.insert(0, tools)
    from baseline import load

    return timed(lambda: load(Path(org)))


def warm_memkit():
    """memkit imports on first use, so a first, small load keeps imports out of the timing."""
    import memkit

    memkit.demo().check()
    return memkit


def load(org):
    """The first in its process. Like its baseline, it has pandas already."""
    import_module("pandas")
    return timed(lambda: import_module("memkit").load(org).records)


def check(org):
    return timed(warm_memkit().load(org).check)


def search(org):
    memory = warm_memkit().load(org)
    memory.search("builds the index")
    return max(
        min(timed(partial(memory.search, query), time.perf_counter) for _ in range(3)) for query in QUERIES
    )


def read_everything(folder):
    memkit = warm_memkit()

    def work():
        memory = memkit.load(folder)
        return memory.records, memory.check(), memory.history()

    return timed(work)


def everything(org, site):
    import memkit

    memory = memkit.load(org)
    sizes = len(memory.records), len(memory.check())
    memkit.build(memory, site)
    return sizes[0]


def first_search(site):
    """Bytes sent, uncompressed by the server, from typing two words until ten results show."""
    from playwright.sync_api import sync_playwright

    sent = []

    class Counting(SimpleHTTPRequestHandler):
        def copyfile(self, source, target):
            sent.append(target.write(source.read()))

        def log_message(self, *arguments):
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Counting, directory=site)) as server,
        sync_playwright() as play,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = play.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/search.html", wait_until="networkidle")
        sent.clear()
        page.fill("#mk-search input", QUERIES[1])
        page.wait_for_selector("#mk-search-results li:nth-child(10)")
        server.shutdown()
    return sum(sent)


def saved_note(source):
    """From saving a note until its open page shows the new text. This is always time by the clock."""
    from playwright.sync_api import sync_playwright

    import memkit
    from memkit.publish.model.urls import record_url

    memory = memkit.load(source).public()
    notes = memory.query().query("path.str.endswith('.md') and line == 1 and category != 'pointer'")
    note = notes.iloc[len(notes) // 2]
    path = Path(memkit.load(source).stores.set_index("store").root[note.store], note.path)
    command, times = [sys.executable, "-m", "memkit", "serve", source, "--port=0"], []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as play:
        try:
            url = next(line.split()[2] for line in server.stderr if line.startswith("Serving"))
            page = play.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(url + record_url(note.uid))
            for _ in range(3):
                time.sleep(1)
                start = time.perf_counter()
                path.write_text(f"{path.read_text()}\nSaved at {start}.\n")
                page.get_by_text(f"Saved at {start}").first.wait_for(timeout=120_000)
                times.append(time.perf_counter() - start)
                next(line for line in server.stderr if line.startswith("Published"))
        finally:
            server.terminate()
    return min(times)


def _resident_bytes(pid):
    """Of a process and all below it. Linux only."""
    total = 0
    with suppress(OSError):
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096
        for task in Path(f"/proc/{pid}/task").iterdir():
            total += sum(map(_resident_bytes, (task / "children").read_text().split()))
    return total


def time_and_peak(command):
    start, peak = clock(), 0
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, _resident_bytes(process.pid))
            time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return clock() - start, peak


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
