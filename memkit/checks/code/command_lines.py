"""The commands in a text that run a script or a target."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.language.word_lists.common import STOP_WORDS
from memkit.markdown.document import CODE, Kind, blanked, pieces_among
from memkit.storage.cache import remembered

_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "powershell", "pwsh", "fish")
_START = r"(?:^|&&|\|\||;)[ \t]*(?:[$>] )?(?:[A-Z_]+=\S* )*"
_COMMAND = re.compile(rf"(?m){_START}((?:npm|pnpm|yarn|bun|make|just) [^\n;&|#]+)")
_IN_PROSE = re.compile(r"\b(?:npm|pnpm|yarn|bun) run [\w:.-]*\w")
_TASK_NAME = re.compile(r"[A-Za-z](?:[\w:.-]*\w)?")
_WORKSPACE_FLAGS = {"npm": ("-w", "--workspace"), "pnpm": ("-F", "--filter"), "bun": ("-F", "--filter")}
_ELSEWHERE = re.compile(r"\.\./|[/~$]")
_LEAVES_THE_REPOSITORY = re.compile(rf"(?m)\bcd +[\"']?(?:{_ELSEWHERE.pattern})|\bgit clone ")
_PLAIN_FLAG = re.compile(r"-[rswkBn]|-j\d+|--(?:recursive|silent|parallel|stream|workspaces|workspace-root)")
_FOLDER_FLAGS = ("-C", "--dir", "--prefix", "--cwd", "--directory", "-f", "--file", "--justfile", "-d")
_ENGLISH = STOP_WORDS | {"sure"}
"""Words that show `make` or `just` to be no program."""
_BUILT_IN = frozenset(
    """add approve-builds audit bin cache ci config constraints create dedupe deploy dlx doctor env exec explain fetch
    global help i import info init install licenses link list login logout ls node npm outdated pack patch
    patch-commit plugin prune publish rb rebuild remove rm root self-update set setup store t tsc un uninstall unlink
    up update upgrade upgrade-interactive version view whoami why workspaces x""".split()
)
"""What pnpm and Yarn do without a script of that name. `tsc` is not named after its package, as most programs are."""


class CommandLine(NamedTuple):
    written: str
    """Up to its task."""
    runner: str
    """`run`, `make` or `just`."""
    task: str
    workspace: str = ""
    may_be_program: bool = False
    """Without a script of that name, the package manager would run a dependency's program."""


@remembered
def commands_in(text: str) -> list[CommandLine]:
    lines = _IN_PROSE.findall(blanked(text, *CODE)) if " run " in text else []
    for piece in pieces_among(text, *CODE):
        if piece.kind is Kind.CODE_SPAN or piece.detail in _SHELLS:
            here = _LEAVES_THE_REPOSITORY.split(piece.text)[0]
            lines += (line for line in _COMMAND.findall(here) if "--if-present" not in line)
    return list(dict.fromkeys(command for line in lines for command in _parsed(line)))


def _parsed(line: str) -> Iterator[CommandLine]:
    """Yield what a line runs. `make` may be given several targets."""
    program, *_ = line.split()
    workspace = ""
    says_run = False
    words = re.finditer(r"\S+", line)
    next(words)
    for word in words:
        flag, _, value = word[0].partition("=")
        if flag in _WORKSPACE_FLAGS.get(program, ()) or (program, flag) == ("yarn", "workspace"):
            workspace = (value or _next_word(words)).strip("\"'")
        elif flag in _FOLDER_FLAGS:
            if _ELSEWHERE.match(value or _next_word(words)):
                return
        elif "=" in word[0] or _PLAIN_FLAG.fullmatch(flag):
            continue
        elif flag.startswith("-"):
            return  # The next word may be its value.
        elif flag in ("run", "run-script") and program not in ("make", "just") and not says_run:
            says_run = True
        elif not _TASK_NAME.fullmatch(flag) or flag in _ENGLISH:
            return
        elif program in ("make", "just"):
            yield CommandLine(line[: word.end()], program, flag)
            if program == "just":
                return
        else:
            written = line[: word.end()]
            later = re.search(r" (?:-w|--workspace)[ =](\S+)", line.partition(" -- ")[0])
            if program == "npm" and later and not workspace:
                workspace = later[1].strip("\"'")
                written = line[: later.end()]
            is_script = says_run or (program in ("pnpm", "yarn") and flag not in _BUILT_IN)
            is_script |= program == "npm" and flag in ("test", "start")
            if is_script or workspace:
                may_be_program = program != "npm" and not (says_run and program == "pnpm")
                yield CommandLine(written, "run", flag if is_script else "", workspace, may_be_program)
            return


def _next_word(words: Iterator[re.Match[str]]) -> str:
    word = next(words, None)
    return word[0] if word else ""
