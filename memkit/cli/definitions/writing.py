"""The commands that change memory."""

from memkit.cli.definitions.common import (
    UID,
    Commands,
    Parser,
    add_flag,
    add_format,
    add_now,
    add_sources,
    add_writer,
)
from memkit.formats import FORMATS

COMMANDS = Commands()


def _step(parser: Parser, *positionals: tuple[str, str], fields: bool = False, public: bool = False) -> None:
    for name, help in positionals:
        parser.add_argument(name, metavar=name.upper(), help=help)
    add_sources(parser, past=False)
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
        add_flag(parser, "--make-public", "allow a private record to become public")
    add_writer(parser)
    add_flag(parser, "--dry-run", "print the diff and write nothing")


_BODY = ("body", "the text, or - for standard input")


@COMMANDS.define(
    "init",
    "writing.init",
    "Scaffold a store, a memkit.toml, a skill or a CI workflow. Nothing is overwritten.",
)
def _init(parser: Parser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FORMAT_OR_FOLDER",
        help=f"{', '.join(name for name, format in FORMATS.items() if hasattr(format.writer, 'scaffold'))}"
        "; then the folder",
    )
    parser.add_argument("--project", help="OACP: also this project's four files")
    add_flag(parser, "--skill", "write the skill with which a coding agent runs `memkit audit`")
    parser.add_argument("--ci", choices=("github",), help="write a workflow that checks and publishes")
    add_flag(
        parser, "--cleanup", "with --ci: also a weekly job that keeps a pull request with the sure steps"
    )
    parser.add_argument("--memkit-url", metavar="URL", help="with --ci: the git URL to install memkit from")
    parser.add_argument(
        "--secret",
        default="MEMKIT_TOKEN",
        metavar="NAME",
        help="with --ci: the secret that reads private sources",
    )


@COMMANDS.define("add", "writing.add", "Add a record.")
def _add(parser: Parser) -> None:
    _step(parser, ("store", "the store's name"), _BODY, fields=True)


@COMMANDS.define("edit", "writing.edit", "Change a record in place.")
def _edit(parser: Parser) -> None:
    _step(parser, UID, fields=True, public=True)
    parser.add_argument("--body", help=_BODY[1])
    add_flag(parser, "--clear-review", "Overdeck: show the fact to agents again")


@COMMANDS.define("supersede", "writing.supersede", "Replace a record with a new one.")
def _supersede(parser: Parser) -> None:
    _step(parser, UID, _BODY, fields=True, public=True)


@COMMANDS.define("promote", "writing.promote", "Copy a record up a tier or into another tool.")
def _promote(parser: Parser) -> None:
    _step(
        parser, ("uid", "the record's uid, or the path of an OACP merge decision"), fields=True, public=True
    )
    parser.add_argument("--to", metavar="STORE", help="default: one tier up")


@COMMANDS.define("retire", "writing.retire", "Take a record out of use.")
def _retire(parser: Parser) -> None:
    _step(parser, UID)
    parser.add_argument("--reason", default="", help="kept where the format has a place for it")


@COMMANDS.define("archive", "writing.archive", "Take a record out of use so that it can be restored.")
def _archive(parser: Parser) -> None:
    _step(parser, UID, public=True)


@COMMANDS.define("restore", "writing.restore", "Bring an archived record back.")
def _restore(parser: Parser) -> None:
    _step(parser, UID, public=True)


@COMMANDS.define(
    "curate", "curating.curate", "Suggest how to mend findings. Nothing is written without --apply."
)
def _curate(parser: Parser) -> None:
    add_sources(parser, past=False)
    add_flag(parser, "--apply", "write the plan")
    add_flag(parser, "--diff", "print the plan's diff too")
    add_flag(parser, "--interactive", "show each step's diff and ask; then write those that you picked")
    add_flag(parser, "--all", "list every step of a long group")
    add_flag(parser, "--by-usage", "where there is a choice, keep in an index what sessions have opened")
    add_flag(
        parser, "--pull-request", "only this repository, and only sure steps that tell of nothing private"
    )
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
    add_flag(parser, "--undo", "instead, undo the last apply to these stores; with --diff, only show it")
    add_writer(parser)
    add_now(parser)
    add_format(parser, "markdown")
