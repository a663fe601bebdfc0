"""The commands that read memory."""

from typing import Any

from memkit.cli.definitions.common import (
    UID,
    Commands,
    Parser,
    add_flag,
    add_format,
    add_meaning,
    add_sources,
)
from memkit.formats import FORMATS

COMMANDS = Commands()


def _filters(parser: Parser) -> None:
    for name in ("kind", "category", "tag", "store", "tool", "project", "tier", "author", "status"):
        parser.add_argument(f"--{name}", action="append", help=f"only this {name}; may be repeated")
    parser.add_argument("--since", metavar="DATE", help="last changed on or after this")
    parser.add_argument("--until", metavar="DATE", help="last changed on or before this")
    parser.add_argument(
        "--where", action="append", metavar="FIELD=VALUE", help="a native field, such as room_id=room-004"
    )
    add_flag(parser, "--all", "include records that are not live")


@COMMANDS.define("ls", "reading.ls", "List records, or stores, links, problems, history or what is withheld.")
def _ls(parser: Parser) -> None:
    add_sources(parser)
    _filters(parser)
    parser.add_argument(
        "--table",
        choices=("records", "stores", "links", "problems", "history", "withheld", "claims"),
        default="records",
        help="what to list",
    )
    add_flag(parser, "--follow", "keep running, and print records as they arrive")
    add_format(parser)


@COMMANDS.define("show", "reading.show", "Print one record.")
def _show(parser: Parser) -> None:
    parser.add_argument("uid", metavar="UID", help=UID[1])
    add_sources(parser)
    add_format(parser)


@COMMANDS.define("search", "reading.search", "Search every store.")
def _search(parser: Parser) -> None:
    parser.add_argument("query", metavar="QUERY", help="words, an identifier or a question")
    add_sources(parser)
    _filters(parser)
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="how many results (default: 10)")
    add_meaning(parser)
    add_format(parser)


def context_options() -> dict[str, list[tuple[str, Any]]]:
    """Return each option of the formats' views, with the formats that have it."""
    found: dict[str, list[tuple[str, Any]]] = {}
    for format in FORMATS.values():
        if format.viewer is None:
            continue
        for name, option in format.viewer.options.items():
            found.setdefault(name, []).append((format.label, option))
    return found


@COMMANDS.define("context", "context.context", "Show what an agent is told at start.")
def _context(parser: Parser) -> None:
    add_sources(parser)
    parser.add_argument("--for", dest="tool", metavar="TOOL", help="claude, codex, gemini, cursor or copilot")
    parser.add_argument(
        "--in", dest="folder", metavar="DIR", help="where it starts (default: here, or the source)"
    )
    parser.add_argument("--file", metavar="PATH", help="add what reading this file brings")
    parser.add_argument("--subagent", metavar="NAME", help="with --for claude: as this subagent is told")
    parser.add_argument("--store", help="instead, one store; it may also be the first argument")
    for name, owners in context_options().items():
        help = "; ".join(f"{label}: {option.help}" for label, option in owners)
        kind = owners[0][1].type
        if kind is bool:
            add_flag(parser, f"--{name}", help)
        else:
            parser.add_argument(f"--{name}", type=kind, metavar="N" if kind is int else "TEXT", help=help)
    add_flag(parser, "--all", "one briefing from every store, for any agent")
    parser.add_argument("--project", help="with --all: this project, and what holds everywhere")
    parser.add_argument(
        "--budget", type=int, default=8000, metavar="N", help="with --all: characters (default: 8000)"
    )
    parser.add_argument("--about", metavar="TEXT", help="with --all: prefer records about this")
    add_format(parser)


@COMMANDS.define("usage", "usage.usage", "Show which memory is really used, from the agents' transcripts.")
def _usage(parser: Parser) -> None:
    add_sources(parser, past=False)
    parser.add_argument("--since", metavar="DATE", help="only sessions on or after this")
    answers = ("spending", "unused", "often-opened", "false-loaded", "surprises", "broken-rules")
    parser.add_argument(
        "--table",
        choices=("records", "sessions", "findings", *answers),
        help="one table, in place of the report",
    )
    add_format(parser)
