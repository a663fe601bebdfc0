"""`check`."""

from argparse import Namespace

from rich.text import Text

from memkit.checks.catalogue import all_checks
from memkit.cli.arguments import memory_of, refuse_unless
from memkit.cli.output import emit_report, emit_styled, print_rows, tell
from memkit.errors import UsageError
from memkit.text.words import count


def check(arguments: Namespace) -> int:
    reading = "demo local allow_missing instructions at git_only"
    running = "select ignore baseline write_baseline against network now"
    refuse_unless(
        arguments, f"{reading} {running}", not arguments.list, "a run of the checks, not with --list"
    )
    reports = not (arguments.list or arguments.write_baseline)
    refuse_unless(arguments, "fail_on format include_private all", reports, "a report of the findings")
    if arguments.list:
        if arguments.sources:
            raise UsageError("A source means nothing to --list. Leave it out.")
        print_rows(("check", "finds"), [(name, found.description) for name, found in all_checks().items()])
        return 0
    select, ignore = (given and ",".join(given).split(",") for given in (arguments.select, arguments.ignore))
    options = {name: getattr(arguments, name) for name in ("against", "baseline", "network")}
    memory = memory_of(arguments, may_be_empty=arguments.git_only, git_only=arguments.git_only)
    report = memory.report(arguments.now, select=select, ignore=ignore, **options)
    if arguments.write_baseline:
        path = report.write_baseline()
        tell(f"Saved {count(report.total, 'finding')} to {path}.")
        return 0
    shown = {"include_private": arguments.include_private, "everything": arguments.all}
    if arguments.format == "table":
        emit_styled(Text.assemble(*report.styled(**shown)))
    else:
        emit_report(report.text(arguments.format, **shown), arguments.format)
    tell(report.summary(arguments.format, include_private=arguments.include_private))
    return int(report.failed(arguments.fail_on))
