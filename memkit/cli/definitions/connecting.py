"""The commands that connect memory to remotes and to agents."""

from memkit.cli.definitions.common import (
    Commands,
    Parser,
    add_flag,
    add_format,
    add_sources,
)
from memkit.formats import FORMATS

COMMANDS = Commands()


def sync_flags() -> dict[str, str]:
    return dict(kind.flag for format in FORMATS.values() if (kind := format.sync_policy) and kind.flag)


@COMMANDS.define("sync", "syncing.sync", "Pull and push every store that has sync on.")
def _sync(parser: Parser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="ACTION_OR_SOURCE",
        help="init, clone URL, pull, push, status or disable; then any sources",
    )
    parser.add_argument("--remote", metavar="URL", help="init: the remote to share through")
    for name, help in sync_flags().items():
        add_flag(parser, f"--{name}", f"init, clone, disable: {help}")
    add_flag(parser, "--force", "clone: move an existing folder aside")
    add_flag(parser, "--merge", "keep both sides' entries where both only added")
    add_flag(parser, "--strict", "exit 1 if a store needs attention")
    parser.add_argument("--every", metavar="TIME", help="keep syncing, such as every 15m")
    parser.add_argument("--on-push", metavar="COMMAND", help="a shell command to run after a push")
    parser.add_argument("--agent", metavar="NAME", help="the name in OACP's commit subject")
    add_format(parser)


@COMMANDS.define("hook", "agents.hook", "Install or remove the Claude Code hooks.")
def _hook(parser: Parser) -> None:
    parser.add_argument("action", choices=("install", "uninstall", "run"), help="Claude Code calls `run`")
    parser.add_argument(
        "--settings", metavar="FILE", help="default: .claude/settings.json at the repository's root"
    )


@COMMANDS.define("mcp", "agents.mcp", "Serve memory to agents over MCP, on standard input and output.")
def _mcp(parser: Parser) -> None:
    add_sources(parser, past=False)
    add_flag(parser, "--read-only", "offer no tool that writes")
