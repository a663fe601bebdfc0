"""The commands that find what is wrong."""

from memkit.cli.definitions.common import (
    Commands,
    Parser,
    add_flag,
    add_format,
    add_now,
    add_sources,
)

COMMANDS = Commands()


@COMMANDS.define("check", "checking.check", "Find what is wrong.")
def _check(parser: Parser) -> None:
    add_sources(parser)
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
    add_flag(parser, "--write-baseline", "save the present findings as the baseline")
    parser.add_argument("--against", metavar="REF", help="the git ref for `vanished` (default: HEAD)")
    add_flag(parser, "--network", "fetch, to check remotes")
    add_flag(parser, "--list", "list the checks instead")
    add_flag(parser, "--git-only", "check only what a commit here could hold, and pass if there is none")
    add_flag(parser, "--all", "list every finding, not just examples of each check")
    add_now(parser)
    add_format(parser, "github", "markdown", "sarif")


@COMMANDS.define("audit", "auditing.audit", "Have a judge say whether each claim is true, with evidence.")
def _audit(parser: Parser) -> None:
    add_sources(parser, past=False)
    add_flag(parser, "--next", "print the next packet, with its instructions")
    parser.add_argument(
        "--part", type=int, metavar="N", help="with --next: only this part, short enough for any agent"
    )
    parser.add_argument(
        "--record", metavar="FILE", help="verify and record an answer; - reads standard input"
    )
    parser.add_argument("--judge", metavar="NAME", help="with --record: who judged (default: git's user)")
    parser.add_argument(
        "--agent", choices=("claude", "codex", "gemini"), help="have this program judge each packet"
    )
    parser.add_argument("--model", metavar="NAME", help="with --agent: the model that it uses")
    parser.add_argument(
        "--timeout",
        type=float,
        default=1800,
        metavar="SECONDS",
        help="with --agent: for one answer (default: 1800)",
    )
    parser.add_argument(
        "--budget", type=int, metavar="TOKENS", help="the most that --agent spends, or that --next prints"
    )
    parser.add_argument(
        "--size", type=int, default=30_000, metavar="TOKENS", help="of a packet (default: 30000)"
    )
    add_flag(parser, "--logs", "also ask about files that are only logs")
    add_flag(parser, "--by-usage", "ask first about what most sessions were told")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="how to print the summary")


@COMMANDS.define(
    "review", "reviewing.review", "Read what is said about one thing, and record a verdict on it."
)
def _review(parser: Parser) -> None:
    add_sources(parser)
    parser.add_argument("--since", metavar="REF", help="only topics with a passage that changed since then")
    parser.add_argument(
        "--limit", type=int, default=10, metavar="N", help="how many topics (default: 10; 0 for all)"
    )
    add_flag(parser, "--judged", "also show topics that have a verdict")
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


@COMMANDS.define(
    "compare", "reviewing.compare", "Report what this branch did to memory, as for a pull request."
)
def _compare(parser: Parser) -> None:
    parser.add_argument(
        "ref", metavar="REF", help="the branch that it will be merged into, such as origin/main"
    )
    add_sources(parser, past=False)
    parser.add_argument(
        "--fail-on",
        choices=("error", "warning", "note", "never"),
        help="exit 1 for a new finding of this severity (default: error)",
    )
    add_now(parser)
    parser.add_argument(
        "--format", choices=("text", "markdown", "github", "json"), default="text", help="how to print it"
    )
