"""`init`, `curate`, and the commands that each do one step of a plan."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import memkit
from memkit.cli.arguments import memory_of, pairs, refuse_unless
from memkit.cli.output import emit, print_table, tell
from memkit.curate.actions import retrying
from memkit.curate.applying import recover
from memkit.curate.plan import Plan
from memkit.errors import RefusedError, UsageError
from memkit.folders import user_path
from memkit.formats import FORMATS
from memkit.integrations.github import PAGES_WARNING
from memkit.text.encoding import decode
from memkit.text.terminal import safe
from memkit.text.words import count


def init(arguments: Namespace) -> None:
    words = arguments.words
    format = (
        words.pop(0)
        if words
        and (words[0] in FORMATS or len(words) > 1 or (words[0].isalpha() and not os.path.isdir(words[0])))
        else None
    )
    if len(words) > 1:
        raise UsageError("Give at most a format and a folder.")
    folder, created = user_path(words[0] if words else ".").resolve(), []
    refuse_unless(arguments, "memkit_url secret", arguments.ci, "--ci")
    if arguments.ci:
        created += memkit.write_workflow(arguments.memkit_url, folder, secret=arguments.secret)
        tell(
            f"warning: {PAGES_WARNING}\n"
            f"For private sources, add a token that reads them as the secret {arguments.secret}."
        )
    created += (stores := memkit.init(format, folder, project=arguments.project))
    emit("".join(f"{path}\n" for path in created))
    if (
        format
        and stores
        and (note := FORMATS[format].finder.why_not_given(format, FORMATS[format].finder.adopt(folder)))
    ):
        tell(f"Note: {note}. `memkit hook install` is the quickest.")
    tell(f"Created {count(len(created), 'file')}." if created else "Everything is already there.")


def _body(text: str | None) -> Any:
    return decode(sys.stdin.buffer.read()) if text == "-" else text


def _fields(arguments: Namespace) -> dict[str, Any]:
    """The keywords of a plan's verb. `add` alone has no `make_public`."""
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
    fields["meta"] |= {"review": None} if arguments.clear_review else {}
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


def curate(arguments: Namespace) -> None:
    plans = not (arguments.undo or arguments.since)
    if arguments.undo and arguments.only:
        raise RefusedError("An apply is undone whole, so --undo takes no --only. Nothing was changed.")
    refuse_unless(arguments, "only dismiss save plan role", plans, "a plan, not with --undo or --since")
    loading = "since demo local allow_missing instructions format"
    refuse_unless(arguments, loading, not arguments.undo, "a plan or a list, not with --undo")
    refuse_unless(arguments, "apply diff", not arguments.since, "a plan or --undo")
    refuse_unless(arguments, "now dismiss agent", plans and not arguments.plan, "suggestions")
    refuse_unless(arguments, "diff", arguments.format == "table", "--format table")
    if arguments.undo:
        _undo(arguments)
        return
    for message in recover():
        tell(message)
    memory = memory_of(arguments)
    if arguments.since:
        events = memory.masked().uncurated(arguments.since)
        print_table(events, arguments.format, ("uid", "kind", "project", "title"))
        tell(f"{count(len(events), 'event')} that nothing curated cites.")
        return
    if arguments.plan:
        plan = memory.load_plan(arguments.plan, role=arguments.role)
    else:
        plan = memory.suggest(arguments.now, role=arguments.role, agent=arguments.agent)
    review = plan.review.assign(uid=plan.review["uid"].fillna(plan.review["store"]))
    plan = plan.dismiss(arguments.dismiss) if arguments.dismiss else plan
    plan = plan.only(arguments.only) if arguments.only else plan
    steps = plan.steps
    if len(plan) or arguments.format != "table":
        shown = (
            steps.assign(uid=steps["uid"].fillna(steps["store"])) if arguments.format == "table" else steps
        )
        print_table(shown, arguments.format, ("id", "action", "uid", "reason"))
    if (arguments.diff or arguments.plan) and arguments.format == "table":
        emit(safe(f"\n{plan.diff()}"))
    if len(review):
        tell("\nFor a person to decide:")
        tell("\n".join(f"  {f.check} {f.uid}: {f.message}\n    {f.fix}" for f in review.itertuples()))
    if arguments.save:
        plan.save(arguments.save)
    if not len(plan):
        tell("Nothing to suggest.")
    elif arguments.apply:
        for message in plan.apply():
            tell(message)
        tell(f"Applied {count(len(plan), 'step')}. `memkit curate --undo` takes them back.")
    else:
        how = "This memory is read-only." if plan.is_preview else "--apply writes them."
        tell(f"\n{count(len(plan), 'step')}; nothing was written. --diff shows the changes. {how}")


def _undo(arguments: Namespace) -> None:
    if arguments.diff:
        diff, message = memkit.undo(*arguments.sources, nearby=True, dry_run=True)
        emit(safe(diff))
        if not arguments.apply:
            tell(message)
            return
    tell("\n".join(memkit.undo(*arguments.sources, nearby=True)))
