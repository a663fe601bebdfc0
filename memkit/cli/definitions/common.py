"""The arguments that several commands share."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from typing import NamedTuple

Parser = ArgumentParser
_TABLES = ("table", "json", "csv")


def add_flag(parser: Parser, name: str, help: str) -> None:
    parser.add_argument(name, action="store_true", help=help)


def add_sources(parser: Parser, past: bool = True) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a store, a folder to search, or a git URL with an optional #ref",
    )
    add_flag(parser, "--demo", "use the bundled, fictional memory")
    add_flag(parser, "--local", "also read the PRD plugin's local/")
    add_flag(parser, "--allow-missing", "go on without a source that cannot be reached")
    parser.add_argument(
        "--instructions",
        choices=("read", "publish", "off"),
        help="files such as CLAUDE.md (default: read, unpublished)",
    )
    if past:
        parser.add_argument("--at", metavar="REF_OR_DATE", help="read memory as it was then")
    parser.set_defaults(at=None)


def add_format(parser: Parser, *more: str) -> None:
    parser.add_argument("--format", choices=(*_TABLES, *more), default="table", help="how to print it")


def add_now(parser: Parser) -> None:
    parser.add_argument("--now", metavar="DATE", help="the time to judge ages by, for a repeatable run")


def add_meaning(parser: Parser) -> None:
    parser.add_argument(
        "--meaning",
        action=BooleanOptionalAction,
        help="also find what is said in other words; needs the extra `meaning` (default: search.meaning, else off)",
    )


def add_writer(parser: Parser) -> None:
    parser.add_argument(
        "--role", choices=("agent", "coordinator"), help="only a coordinator edits OACP's curated org files"
    )
    parser.add_argument("--agent", metavar="NAME", help="the name that new records get")


UID = ("uid", "the record's uid, as `memkit ls` prints it")


class Command(NamedTuple):
    handler: str | Callable[[Namespace], object]
    """What runs it, or that function's place in `memkit.cli`, so that it is imported only when needed."""
    summary: str
    add_arguments: Callable[[Parser], None]


class Commands(dict[str, Command]):
    """Some commands, by name."""

    def define(self, name: str, handler: str, summary: str) -> Callable[[Callable[[Parser], None]], None]:
        """Return a decorator for the function that adds a command's arguments."""
        return lambda add_arguments: self.update({name: Command(handler, summary, add_arguments)})
