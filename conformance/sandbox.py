"""Run one program where it can reach nothing but a mock of its API, and print what it sent.

`observe` starts this file again inside new namespaces; only that second process starts a program.
"""

import json
import os
import runpy
import socket
import subprocess
import sys
from pathlib import Path

PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
UNSHARE = [
    "unshare",
    "--map-root-user",
    "--net",
    "--mount",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
SYSTEM_SETTINGS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli")


def require_namespace():
    try:
        subprocess.run([*UNSHARE, "true"], env={"PATH": PATH}, check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit("The programs run only without a network, and `unshare --net` failed. Linux is needed.")


def observe(job):
    """Return all the text of the program's last request to its model, in order."""
    done = subprocess.run(
        [*UNSHARE, sys.executable, "-I", __file__],
        input=json.dumps(job | {"env": {"PATH": PATH, "LANG": "C.UTF-8", **job["env"]}}),
        env={"PATH": PATH},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return "\n".join(_strings(json.loads(done.stdout)))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def seal():
    if [name for _, name in socket.if_nameindex()] != ["lo"] or os.getpid() != 1:
        sys.exit("Refusing to run: this is not a fresh namespace with nothing but loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for folder in filter(os.path.isdir, SYSTEM_SETTINGS):
        subprocess.run(["mount", "-t", "tmpfs", "empty", folder], check=True)


if __name__ == "__main__":
    seal()
    programs = runpy.run_path(str(Path(__file__).with_name("programs.py")))["PROGRAMS"]
    job = json.load(sys.stdin)
    json.dump(programs[job["tool"]](job), sys.stdout)
