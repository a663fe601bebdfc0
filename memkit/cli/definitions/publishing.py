"""The commands that publish memory."""

from memkit.cli.definitions.common import (
    Commands,
    Parser,
    add_flag,
    add_meaning,
    add_now,
    add_sources,
)

COMMANDS = Commands()


@COMMANDS.define("export", "reading.export", "Write the public records as CSV, JSON Lines or Parquet.")
def _export(parser: Parser) -> None:
    add_sources(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--format",
        choices=("csv", "jsonl", "parquet", "json"),
        help="default: by the file's ending, else csv",
    )


def _site(parser: Parser) -> None:
    add_sources(parser)
    parser.add_argument(
        "--mkdocs", metavar="FILE", help="your own mkdocs.yml (default: the one beside memkit.toml)"
    )
    add_now(parser)
    add_meaning(parser)


@COMMANDS.define("build", "publishing.build", "Write the site.")
def _build(parser: Parser) -> None:
    _site(parser)
    parser.add_argument("-o", "--output", metavar="DIR", help="default: site.dir in memkit.toml, else public")


@COMMANDS.define(
    "serve", "publishing.serve", "Preview the site on loopback, rebuilt when a store or page changes."
)
def _serve(parser: Parser) -> None:
    _site(parser)
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free one")


@COMMANDS.define(
    "notebook",
    "publishing.notebook",
    "Write a notebook for your memory: tour, health, curation, agents or usage.",
)
def _notebook(parser: Parser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="NAME_OR_SOURCE", help="the notebook (default: tour), then any sources"
    )
    add_flag(parser, "--demo", "use the bundled, fictional memory")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: NAME.ipynb")
    add_flag(parser, "--execute", "run it, and keep the outputs")
    add_flag(parser, "--force", "replace the file if it exists")
