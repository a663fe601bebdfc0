"""`review` and `compare`."""

from argparse import Namespace

from memkit.cli.arguments import memory_of, refuse_unless
from memkit.cli.output import emit, emit_report, tell
from memkit.errors import UsageError


def review(arguments: Namespace) -> int:
    verdict = arguments.verdict
    topic = arguments.topic
    refuse_unless(arguments, "verdict", topic, "--topic")
    refuse_unless(arguments, "reason passages wrong keep", verdict, "--verdict")
    refuse_unless(arguments, "since limit judged", topic is None, "a list of topics, not with --topic")
    refuse_unless(arguments, "format at demo", not verdict, "reading, not with --verdict")
    if arguments.limit < 0:
        raise UsageError("--limit cannot be negative. Give 0 for all topics.")
    found = memory_of(arguments).review(
        arguments.since, limit=arguments.limit or None, judged=arguments.judged
    )
    if verdict:
        passages, wrong = (
            ",".join(given or ()).split(",") for given in (arguments.passages, arguments.wrong)
        )
        path = found.judge(
            topic, verdict, arguments.reason or "", passages=passages, wrong=wrong, keep=arguments.keep
        )
        tell(f"Recorded in {path}. Commit it, so that others need not judge this again.")
    else:
        emit(found.text(arguments.format, topic=topic, include_private=arguments.include_private))
    return 0


def compare(arguments: Namespace) -> int:
    comparison = memory_of(arguments, may_be_empty=True, git_only=True).compare(arguments.ref, arguments.now)
    emit_report(
        comparison.text(arguments.format, include_private=arguments.include_private), arguments.format
    )
    return int(comparison.failed(arguments.fail_on))
