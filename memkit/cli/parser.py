"""Parses the command line. Only the parser of the command that is named is built."""

from argparse import ArgumentParser, Namespace

from memkit import __version__
from memkit.cli.definitions import checking, connecting, publishing, reading, writing
from memkit.cli.definitions.common import Parser, add_flag
from memkit.formats import FORMATS

_PUBLISHING = ("export", "build", "serve", "mcp")
_SHOWING_NO_MEMORY = ("init", "hook")


COMMANDS = {
    **reading.COMMANDS,
    **checking.COMMANDS,
    **publishing.COMMANDS,
    **writing.COMMANDS,
    **connecting.COMMANDS,
}
for _format in FORMATS.values():
    COMMANDS.update(_format.part("commands", "COMMANDS") or {})


def command_parser(name: str) -> Parser:
    handler, summary, define = COMMANDS[name]
    parser = ArgumentParser(f"memkit {name}", description=summary, allow_abbrev=False)
    parser.set_defaults(command=name, handler=handler, default_of=parser.get_default)
    define(parser)
    if name in _PUBLISHING or name == "audit":
        add_flag(parser, "--include-private", "include private records; secrets are still masked")
    elif name not in _SHOWING_NO_MEMORY:
        add_flag(parser, "--include-private", "in CI, also print private memory; secrets are still masked")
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
