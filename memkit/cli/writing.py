"""`init`, `curate`, and the commands that each do one step of a plan."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import memkit
from memkit.cli.arguments import memory_of, pairs, refuse_unless
from memkit.cli.output import emit, tell
from memkit.curate.plan import Plan
from memkit.curate.transactions import retrying
from memkit.display.terminal import safe
from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.integrations.github import CLEANUP_ADVICE, PAGES_WARNING
from memkit.storage.folders import user_path
from memkit.text.encoding import decode
from memkit.text.words import count


def init(arguments: Namespace) -> None:
    words = arguments.words
    format = None
    if words and (
        words[0] in FORMATS or len(words) > 1 or (words[0].isalpha() and not os.path.isdir(words[0]))
    ):
        format = words.pop(0)
    if len(words) > 1:
        raise UsageError("Give at most a format and a folder.")
    folder = user_path(words[0] if words else ".").resolve()
    created = []
    refuse_unless(arguments, "memkit_url secret cleanup", arguments.ci, "--ci")
    if arguments.ci:
        created += memkit.write_workflow(
            arguments.memkit_url, folder, secret=arguments.secret, cleanup=arguments.cleanup
        )
        if arguments.cleanup:
            tell(CLEANUP_ADVICE)
        tell(
            f"warning: {PAGES_WARNING}\n"
            f"For private sources, add a token that reads them as the secret {arguments.secret}."
        )
    if arguments.skill:
        created += memkit.write_skill(folder)
    stores = []
    # A new memkit.toml would publish instruction files, which asking for the skill does not call for.
    if format or arguments.project or arguments.ci or not arguments.skill:
        stores = memkit.init(format, folder, project=arguments.project)
    created += stores
    emit("".join(f"{path}\n" for path in created))
    if (
        format
        and stores
        and (note := FORMATS[format].finder.why_not_given(format, FORMATS[format].finder.adopt(folder)))
    ):
        tell(f"Note: {note}. `memkit hook install` is the quickest.")
    tell(f"Created {count(len(created), 'file')}." if created else "Everything is already there.")


def _body(text: str | None) -> Any:
    if text != "-":
        return text
    return decode(sys.stdin.buffer.read())


def _fields(arguments: Namespace) -> dict[str, Any]:
    """Return the keywords of a plan's verb. `add` alone has no `make_public`."""
    names = [name for name in ("kind", "title", "summary", "make_public") if name in arguments]
    named = {name: getattr(arguments, name) for name in names}
    return {**named, "tags": arguments.tag, "meta": pairs(arguments.meta)}


def _one_step(arguments: Namespace, verb: Callable[..., Plan], *operands: Any, **fields: Any) -> None:
    def attempt() -> tuple[Plan, list[str]]:
        plan = memory_of(arguments).plan(role=arguments.role, agent=arguments.agent)
        verb(plan, *operands, **fields)
        if arguments.dry_run:
            return plan, ["Dry run: nothing was written."]
        return plan, ["Written. `memkit curate --undo` takes it back.", *plan.apply()]

    plan, messages = retrying(attempt)
    emit(safe(plan.diff()))
    tell("\n".join(messages) if len(plan) else "Nothing to change: it is already so.")


def add(arguments: Namespace) -> None:
    _one_step(arguments, Plan.add, arguments.store, _body(arguments.body), **_fields(arguments))


def edit(arguments: Namespace) -> None:
    fields = _fields(arguments)
    if arguments.clear_review:
        fields["meta"] |= {"review": None}
    _one_step(arguments, Plan.edit, arguments.uid, _body(arguments.body), **fields)


def supersede(arguments: Namespace) -> None:
    _one_step(arguments, Plan.supersede, arguments.uid, _body(arguments.body), **_fields(arguments))


def promote(arguments: Namespace) -> None:
    is_merge = os.path.isfile(arguments.uid)
    refuse_unless(arguments, "kind title summary tag meta make_public", not is_merge, "a uid")
    if is_merge:
        _one_step(arguments, Plan.promote_merge, arguments.uid, arguments.to)
    else:
        _one_step(arguments, Plan.promote, arguments.uid, arguments.to, **_fields(arguments))


def retire(arguments: Namespace) -> None:
    _one_step(arguments, Plan.retire, arguments.uid, arguments.reason)


def archive(arguments: Namespace) -> None:
    _one_step(arguments, Plan.archive, arguments.uid, make_public=arguments.make_public)


def restore(arguments: Namespace) -> None:
    _one_step(arguments, Plan.restore, arguments.uid, make_public=arguments.make_public)
