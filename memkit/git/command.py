"""Run git so that it cannot prompt, hang or outlive the call."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

from memkit.errors import MemkitError, UsageError
from memkit.secrets.finder import without_credentials

NETWORK_SECONDS = 30.0
_LOCAL_SECONDS = 600.0
_CLEAN_UP_SECONDS = 5.0
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "LANGUAGE": "C",
    "LC_ALL": "C",
    "GIT_EDITOR": "true",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
}
# Inside a git hook these name the hook's repository, whatever folder a command runs in.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SETTINGS = (
    "core.fsmonitor=false",
    "gc.autoDetach=false",
    "protocol.ext.allow=never",
    "core.quotePath=false",
    "log.follow=false",
    "i18n.logOutputEncoding=UTF-8",
    f"diff.orderFile={os.devnull}",
    "diff.interHunkContext=0",
    "diff.suppressBlankEmpty=false",
)


class GitError(MemkitError):
    """A git command failed. The message is git's own, without credentials."""


class NotFetchedError(GitError):
    """A partial clone lacks what the answer needs."""


def operand(value: str, what: str) -> str:
    """Return a user's URL or ref, refused if git could take it for an option."""
    if not value or value.startswith("-") or not value.isprintable():
        raise UsageError(f"{without_credentials(value)!r} is not a valid {what}.")
    return value


def run(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    timeout: float = _LOCAL_SECONDS,
    env: Mapping[str, str] | None = None,
    ok: tuple[int, ...] = (0,),
) -> bytes:
    verb = arguments[2] if arguments[0] == "-c" else arguments[0]
    settings = [part for setting in _SETTINGS for part in ("-c", setting)]
    unset: dict[str, str | None] = dict.fromkeys(name for name in _INHERITED if name in os.environ)
    command = ["git", "-C", str(folder), *settings, *arguments]
    if unset and os.name == "posix":
        command = ["env", *(f"-u{name}" for name in unset if name not in (env or {})), *command]
    with _started(command, {**_ENVIRONMENT, **(env or {})}) as process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except BaseException as error:
            kill_group(process)
            if isinstance(error, subprocess.TimeoutExpired):
                raise GitError(f"git {verb} gave no answer in {timeout:.0f} s") from None
            raise
    if process.returncode not in ok:
        lines = [line for line in (errors or output).decode(errors="replace").splitlines() if line.strip()]
        message = " ".join(line.strip() for line in lines[:6] if not line.startswith("hint:"))
        raise GitError(without_credentials(message or f"git {verb} failed"))
    return bytes(output)


@contextmanager
def _started(command: list[str], env: dict[str, str]) -> Iterator["subprocess.Popen[bytes]"]:
    if not shutil.which("git"):
        raise GitError("git is not installed. Install it and put it on PATH.")
    from git import Git  # It cannot be imported without git.

    # A session of its own has no terminal for ssh to prompt on, and can be killed as a whole.
    # With SIGXFSZ still ignored, a file-size limit is an error that git cleans up after.
    options: dict[str, Any] = {"start_new_session": True, "restore_signals": False}
    # The handle ends the process when it is collected, so it must outlast the call.
    handle: Any = Git().execute(command, as_process=True, istream=PIPE, env=env, **options)
    with handle.proc as process:
        yield process


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    """End a process that was started in a session of its own, and all that it started.

    It is asked first, since git that is killed outright leaves its lock files behind.
    """
    if os.name != "posix":
        process.kill()
        return
    try:
        with suppress(OSError, ValueError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            # Its children share its pipes, so this waits for them too.
            process.communicate(timeout=_CLEAN_UP_SECONDS)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


def names(output: bytes) -> list[str]:
    """Return the file names in the output of a command run with `-z`."""
    return list(filter(None, os.fsdecode(output).split("\0")))


def nul_joined(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
