"""Every command and flag. It is argparse because `--help` must not wait for heavier imports."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from memkit import __version__
from memkit.formats import FORMATS

Parser = ArgumentParser
_TABLES = ("table", "json", "csv")
_PUBLISHING = ("export", "build", "serve", "mcp")
_SHOWING_NO_MEMORY = ("init", "hook")
COMMANDS: dict[str, tuple[str | Callable[[Namespace], object], str, Callable[[Parser], None]]] = {}
"""Each command's handler, or its place in this package, with its summary and what defines its arguments."""


def _command(name: str, handler: str, summary: str) -> Callable[[Callable[[Parser], None]], None]:
    return lambda define: COMMANDS.update({name: (handler, summary, define)})


def _flag(parser: Parser, name: str, help: str) -> None:
    parser.add_argument(name, action="store_true", help=help)


def _sources(parser: Parser, past: bool = True) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a store, a folder to search, or a git URL with an optional #ref",
    )
    _flag(parser, "--demo", "use the bundled, fictional memory")
    _flag(parser, "--local", "also read the PRD plugin's local/")
    _flag(parser, "--allow-missing", "go on without a source that cannot be reached")
    parser.add_argument(
        "--instructions",
        choices=("read", "publish", "off"),
        help="files such as CLAUDE.md (default: read, unpublished)",
    )
    if past:
        parser.add_argument("--at", metavar="REF_OR_DATE", help="read memory as it was then")
    parser.set_defaults(at=None)


def _format(parser: Parser, *more: str) -> None:
    parser.add_argument("--format", choices=(*_TABLES, *more), default="table", help="how to print it")


def _filters(parser: Parser) -> None:
    for name in ("kind", "category", "tag", "store", "tool", "project", "tier", "author", "status"):
        parser.add_argument(f"--{name}", action="append", help=f"only this {name}; may be repeated")
    parser.add_argument("--since", metavar="DATE", help="last changed on or after this")
    parser.add_argument("--until", metavar="DATE", help="last changed on or before this")
    parser.add_argument(
        "--where", action="append", metavar="FIELD=VALUE", help="a native field, such as room_id=room-004"
    )
    _flag(parser, "--all", "include records that are not live")


def _now(parser: Parser) -> None:
    parser.add_argument("--now", metavar="DATE", help="the time to judge ages by, for a repeatable run")


def _writing(parser: Parser) -> None:
    parser.add_argument(
        "--role", choices=("agent", "coordinator"), help="only a coordinator edits OACP's curated org files"
    )
    parser.add_argument("--agent", metavar="NAME", help="the name that new records get")


def _step(parser: Parser, *positionals: tuple[str, str], fields: bool = False, public: bool = False) -> None:
    for name, help in positionals:
        parser.add_argument(name, metavar=name.upper(), help=help)
    _sources(parser, past=False)
    if fields:
        for name in ("kind", "title", "summary"):
            parser.add_argument(f"--{name}", help=f"the record's {name}")
        parser.add_argument(
            "--tag", action="append", help="a tag, or a triggered rule's keyword; may be repeated"
        )
        parser.add_argument(
            "--meta",
            action="append",
            metavar="FIELD=VALUE",
            help="a native field; a value in [] or {} is JSON",
        )
    if public:
        _flag(parser, "--make-public", "allow a private record to become public")
    _writing(parser)
    _flag(parser, "--dry-run", "print the diff and write nothing")


_UID = ("uid", "the record's uid, as `memkit ls` prints it")
_BODY = ("body", "the text, or - for standard input")


@_command("ls", "reading.ls", "List records, or stores, links, problems, history or what is withheld.")
def _ls(parser: Parser) -> None:
    _sources(parser)
    _filters(parser)
    parser.add_argument(
        "--table",
        choices=("records", "stores", "links", "problems", "history", "withheld"),
        default="records",
        help="what to list",
    )
    _flag(parser, "--follow", "keep running, and print records as they arrive")
    _format(parser)


@_command("show", "reading.show", "Print one record.")
def _show(parser: Parser) -> None:
    parser.add_argument("uid", metavar="UID", help=_UID[1])
    _sources(parser)
    _format(parser)


@_command("search", "reading.search", "Search every store.")
def _search(parser: Parser) -> None:
    parser.add_argument("query", metavar="QUERY", help="words, an identifier or a question")
    _sources(parser)
    _filters(parser)
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="how many results (default: 10)")
    _format(parser)


def context_options() -> dict[str, list[tuple[str, Any]]]:
    """Each option of the formats' views, with the formats that have it."""
    found: dict[str, list[tuple[str, Any]]] = {}
    for format in FORMATS.values():
        for name, option in format.viewer.options.items() if format.viewer else ():
            found.setdefault(name, []).append((format.label, option))
    return found


@_command("context", "context.context", "Show what an agent is told at start.")
def _context(parser: Parser) -> None:
    _sources(parser)
    parser.add_argument("--for", dest="tool", metavar="TOOL", help="claude, codex, gemini, cursor or copilot")
    parser.add_argument(
        "--in", dest="folder", metavar="DIR", help="where it starts (default: here, or the source)"
    )
    parser.add_argument("--file", metavar="PATH", help="add what reading this file brings")
    parser.add_argument("--subagent", metavar="NAME", help="with --for claude: as this subagent is told")
    parser.add_argument("--store", help="instead, one store; it may also be the first argument")
    for name, owners in context_options().items():
        help, kind = "; ".join(f"{label}: {option.help}" for label, option in owners), owners[0][1].type
        if kind is bool:
            _flag(parser, f"--{name}", help)
        else:
            parser.add_argument(f"--{name}", type=kind, metavar="N" if kind is int else "TEXT", help=help)
    _flag(parser, "--all", "one briefing from every store, for any agent")
    parser.add_argument("--project", help="with --all: this project, and what holds everywhere")
    parser.add_argument(
        "--budget", type=int, default=8000, metavar="N", help="with --all: characters (default: 8000)"
    )
    parser.add_argument("--about", metavar="TEXT", help="with --all: prefer records about this")
    _format(parser)


@_command("check", "checking.check", "Find what is wrong.")
def _check(parser: Parser) -> None:
    _sources(parser)
    parser.add_argument(
        "--fail-on",
        choices=("error", "warning", "note", "never"),
        help="exit 1 from this severity (default: error)",
    )
    for name, verb in (("select", "run only"), ("ignore", "skip")):
        parser.add_argument(
            f"--{name}", action="append", metavar="CHECKS", help=f"{verb} these, separated by commas"
        )
    parser.add_argument("--baseline", metavar="FILE", help="known findings, which are shown but do not fail")
    _flag(parser, "--write-baseline", "save the present findings as the baseline")
    parser.add_argument("--against", metavar="REF", help="the git ref for `vanished` (default: HEAD)")
    _flag(parser, "--network", "fetch, to check remotes")
    _flag(parser, "--list", "list the checks instead")
    _flag(parser, "--git-only", "check only what a commit here could hold, and pass if there is none")
    _flag(parser, "--all", "list every finding, not just examples of each check")
    _now(parser)
    _format(parser, "github", "markdown", "sarif")


@_command("review", "reviewing.review", "Read what is said about one thing, and record a verdict on it.")
def _review(parser: Parser) -> None:
    _sources(parser)
    parser.add_argument("--since", metavar="REF", help="only topics with a passage that changed since then")
    parser.add_argument(
        "--limit", type=int, default=10, metavar="N", help="how many topics (default: 10; 0 for all)"
    )
    _flag(parser, "--judged", "also show topics that have a verdict")
    parser.add_argument(
        "--format", choices=("text", "markdown", "json"), default="text", help="how to print it"
    )
    parser.add_argument("--topic", metavar="ID", help="show only this topic, with its passages whole")
    parser.add_argument("--verdict", choices=("conflict", "repeat", "fine"), help="record this of --topic")
    parser.add_argument("--reason", metavar="TEXT", help="why, in a sentence")
    for name, help in (
        ("passages", "those that disagree or repeat, separated by commas (default: all)"),
        ("wrong", "of a conflict, the passages that are wrong"),
    ):
        parser.add_argument(f"--{name}", action="append", metavar="IDS", help=help)
    parser.add_argument("--keep", metavar="ID", help="of a repeat, the wording to keep")


@_command("compare", "reviewing.compare", "Report what this branch did to memory, as for a pull request.")
def _compare(parser: Parser) -> None:
    parser.add_argument(
        "ref", metavar="REF", help="the branch that it will be merged into, such as origin/main"
    )
    _sources(parser, past=False)
    parser.add_argument(
        "--fail-on",
        choices=("error", "warning", "note", "never"),
        help="exit 1 for a new finding of this severity (default: error)",
    )
    _now(parser)
    parser.add_argument(
        "--format", choices=("text", "markdown", "github", "json"), default="text", help="how to print it"
    )


@_command("export", "reading.export", "Write the public records as CSV, JSON Lines or Parquet.")
def _export(parser: Parser) -> None:
    _sources(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--format",
        choices=("csv", "jsonl", "parquet", "json"),
        help="default: by the file's ending, else csv",
    )


def _site(parser: Parser) -> None:
    _sources(parser)
    parser.add_argument(
        "--mkdocs", metavar="FILE", help="your own mkdocs.yml (default: the one beside memkit.toml)"
    )
    _now(parser)


@_command("build", "publishing.build", "Write the site.")
def _build(parser: Parser) -> None:
    _site(parser)
    parser.add_argument("-o", "--output", metavar="DIR", help="default: site.dir in memkit.toml, else public")


@_command("serve", "publishing.serve", "Preview the site on loopback, rebuilt when a store or page changes.")
def _serve(parser: Parser) -> None:
    _site(parser)
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free one")


@_command(
    "notebook", "publishing.notebook", "Write a notebook for your memory: tour, health, curation or agents."
)
def _notebook(parser: Parser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="NAME_OR_SOURCE", help="the notebook (default: tour), then any sources"
    )
    _flag(parser, "--demo", "use the bundled, fictional memory")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: NAME.ipynb")
    _flag(parser, "--execute", "run it, and keep the outputs")
    _flag(parser, "--force", "replace the file if it exists")


@_command("init", "writing.init", "Scaffold a store, a memkit.toml or a CI workflow. Nothing is overwritten.")
def _init(parser: Parser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FORMAT_OR_FOLDER",
        help=f"{', '.join(name for name, format in FORMATS.items() if hasattr(format.writer, 'scaffold'))}"
        "; then the folder",
    )
    parser.add_argument("--project", help="OACP: also this project's four files")
    parser.add_argument("--ci", choices=("github",), help="write a workflow that checks and publishes")
    parser.add_argument("--memkit-url", metavar="URL", help="with --ci: the git URL to install memkit from")
    parser.add_argument(
        "--secret",
        default="MEMKIT_TOKEN",
        metavar="NAME",
        help="with --ci: the secret that reads private sources",
    )


@_command("add", "writing.add", "Add a record.")
def _add(parser: Parser) -> None:
    _step(parser, ("store", "the store's name"), _BODY, fields=True)


@_command("edit", "writing.edit", "Change a record in place.")
def _edit(parser: Parser) -> None:
    _step(parser, _UID, fields=True, public=True)
    parser.add_argument("--body", help=_BODY[1])
    _flag(parser, "--clear-review", "Overdeck: show the fact to agents again")


@_command("supersede", "writing.supersede", "Replace a record with a new one.")
def _supersede(parser: Parser) -> None:
    _step(parser, _UID, _BODY, fields=True, public=True)


@_command("promote", "writing.promote", "Copy a record up a tier or into another tool.")
def _promote(parser: Parser) -> None:
    _step(
        parser, ("uid", "the record's uid, or the path of an OACP merge decision"), fields=True, public=True
    )
    parser.add_argument("--to", metavar="STORE", help="default: one tier up")


@_command("retire", "writing.retire", "Take a record out of use.")
def _retire(parser: Parser) -> None:
    _step(parser, _UID)
    parser.add_argument("--reason", default="", help="kept where the format has a place for it")


@_command("archive", "writing.archive", "Take a record out of use so that it can be restored.")
def _archive(parser: Parser) -> None:
    _step(parser, _UID, public=True)


@_command("restore", "writing.restore", "Bring an archived record back.")
def _restore(parser: Parser) -> None:
    _step(parser, _UID, public=True)


@_command("curate", "curating.curate", "Suggest how to mend findings. Nothing is written without --apply.")
def _curate(parser: Parser) -> None:
    _sources(parser, past=False)
    _flag(parser, "--apply", "write the plan")
    _flag(parser, "--diff", "print the plan's diff too")
    _flag(parser, "--interactive", "show each step's diff and ask; then write those that you picked")
    _flag(parser, "--all", "list every step of a long group")
    parser.add_argument(
        "--only",
        action="append",
        metavar="ID",
        help="just this step, action, store or STORE:ACTION; may be repeated",
    )
    parser.add_argument(
        "--dismiss", action="append", metavar="ID", help="stop suggesting this until its text changes"
    )
    parser.add_argument("--save", metavar="FILE", help="save the plan for review")
    parser.add_argument("--plan", metavar="FILE", help="use a saved plan instead of suggestions")
    parser.add_argument(
        "--since", metavar="DATE", help="instead, list the events since then that nothing curated cites"
    )
    _flag(parser, "--undo", "instead, undo the last apply to these stores; with --diff, only show it")
    _writing(parser)
    _now(parser)
    _format(parser, "markdown")


def sync_flags() -> dict[str, str]:
    return dict(kind.flag for format in FORMATS.values() if (kind := format.sync_policy) and kind.flag)


@_command("sync", "syncing.sync", "Pull and push every store that has sync on.")
def _sync(parser: Parser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="ACTION_OR_SOURCE",
        help="init, clone URL, pull, push, status or disable; then any sources",
    )
    parser.add_argument("--remote", metavar="URL", help="init: the remote to share through")
    for name, help in sync_flags().items():
        _flag(parser, f"--{name}", f"init, clone, disable: {help}")
    _flag(parser, "--force", "clone: move an existing folder aside")
    _flag(parser, "--merge", "keep both sides' entries where both only added")
    _flag(parser, "--strict", "exit 1 if a store needs attention")
    parser.add_argument("--every", metavar="TIME", help="keep syncing, such as every 15m")
    parser.add_argument("--on-push", metavar="COMMAND", help="a shell command to run after a push")
    parser.add_argument("--agent", metavar="NAME", help="the name in OACP's commit subject")
    _format(parser)


@_command("hook", "agents.hook", "Install or remove the Claude Code hooks.")
def _hook(parser: Parser) -> None:
    parser.add_argument("action", choices=("install", "uninstall", "run"), help="Claude Code calls `run`")
    parser.add_argument(
        "--settings", metavar="FILE", help="default: .claude/settings.json at the repository's root"
    )


@_command("mcp", "agents.mcp", "Serve memory to agents over MCP, on standard input and output.")
def _mcp(parser: Parser) -> None:
    _sources(parser, past=False)
    _flag(parser, "--read-only", "offer no tool that writes")


for _format_entry in FORMATS.values():
    COMMANDS.update(_format_entry.part("commands", "COMMANDS") or {})


def command_parser(name: str) -> Parser:
    handler, summary, define = COMMANDS[name]
    parser = ArgumentParser(f"memkit {name}", description=summary, allow_abbrev=False)
    parser.set_defaults(command=name, handler=handler, default_of=parser.get_default)
    define(parser)
    if name in _PUBLISHING:
        _flag(parser, "--include-private", "include private records; secrets are still masked")
    elif name not in _SHOWING_NO_MEMORY:
        _flag(parser, "--include-private", "in CI, also print private memory; secrets are still masked")
    return parser


def parse(words: list[str]) -> Namespace:
    if words and words[0] in COMMANDS:
        parser = command_parser(words[0])
        # Intermixed parsing lets sources follow flags, but loses the meaning of `--`.
        return (parser.parse_args if "--" in words else parser.parse_intermixed_args)(words[1:])
    parser = ArgumentParser(
        "memkit",
        description="Load, check, curate and publish the memory that AI coding agents keep in files.",
        epilog="To see it work: memkit serve --demo",
    )
    parser.add_argument("--version", action="version", version=f"memkit {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (_, summary, _) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser.parse_args(words or ["--help"])
