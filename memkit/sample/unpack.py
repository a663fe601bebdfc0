"""Write the demo into the cache as real stores in real git repositories."""

import shutil
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from memkit.formats import FORMATS
from memkit.git.command import GitError, run
from memkit.sample.story import Step, replay, stories
from memkit.sources.settings import Settings, SiteSettings, Source
from memkit.sources.snapshot import Request
from memkit.storage.files import read_if_present
from memkit.storage.folders import cache_folder
from memkit.storage.locks import Lock, holding
from memkit.text.dates import parse_date
from memkit.text.words import digest


def demo_request() -> Request:
    texts = stories()
    top = cache_folder().resolve() / f"demo-{digest(''.join(texts.values()))}"
    top.mkdir(parents=True, exist_ok=True)
    with holding([Lock(Path(f"{top}.lock"))], 3600):
        for name, story in texts.items():
            folder = top / name
            scope = FORMATS["octo"].finder.user_store(folder)
            steps = list(replay(story.replace("@HOME_SCOPE@", scope.name if scope else "")))
            if not _is_intact(folder, steps):
                _write(folder, steps)
    settings = Settings(instructions="publish", site=SiteSettings(name="Fernway memory (fictional demo)"))
    reason = "it is the bundled demo; `memory.scratch()` gives a copy that can be edited"
    return Request(top, (Source(top),), read_only=reason, settings=settings, demo=True)


def _final(steps: list[Step]) -> dict[str, bytes]:
    return {
        path: text.encode()
        for path, text in {step.path: step.text for step in steps}.items()
        if text is not None
    }


def _is_intact(folder: Path, steps: list[Step]) -> bool:
    if any(read_if_present(folder / path) != data for path, data in _final(steps).items()):
        return False
    try:
        return folder.name == "home" or bool(run(folder, "--git-dir=.git", "rev-list", "--objects", "HEAD"))
    except GitError:
        return False


def _write(folder: Path, steps: list[Step]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for path, data in _final(steps).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    if folder.name != "home":
        with suppress(GitError):  # Without git the demo still loads, with no history.
            run(folder, "init", "--quiet", "--template=", "--initial-branch=main")
            run(folder, "fast-import", "--quiet", stdin=_commits(steps))
            run(folder, "reset", "--quiet")


def _commits(steps: list[Step]) -> bytes:
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    stream = []
    for (time, agent), group in groupby(steps, lambda step: (step.time, step.agent)):
        who = f"{agent} <{agent}@fernway.example> {int(parse_date(time).timestamp())} +0000"
        stream.append(f"commit refs/heads/main\ncommitter {who}\n{data('Update memory')}")
        stream += [
            f"D {s.path}\n" if s.text is None else f"M 100644 inline {s.path}\n{data(s.text)}" for s in group
        ]
    return "".join(stream).encode()
