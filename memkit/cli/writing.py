"""`init`, `curate`, and the commands that each do one step of a plan."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memkit import api
from memkit.cli.arguments import memory_of, pairs
from memkit.cli.output import emit, print_table, safe, tell
from memkit.curate.actions import retrying
from memkit.curate.applying import recover
from memkit.curate.plan import Plan
from memkit.curate.undo import preview_undo, undo_last
from memkit.errors import RefusedError
from memkit.formats import FORMATS
from memkit.formats.links import cited_events
from memkit.memory import Memory
from memkit.tables.frames import records_frame
from memkit.text.encoding import decode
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
        raise ValueError("Give at most a format and a folder.")
    folder, created = Path(words[0] if words else ".").expanduser().resolve(), []
    if arguments.ci:
        from memkit.integrations.github import PAGES_WARNING, write_workflow

        created += write_workflow(folder, arguments.memkit_url, arguments.secret)
        tell(
            f"warning: {PAGES_WARNING}\n"
            f"For private sources, add a token that reads them as the secret {arguments.secret}."
        )
    created += api.init(format, folder, project=arguments.project)
    emit("".join(f"{path}\n" for path in created))
    tell(f"Created {count(len(created), 'file')}." if created else "Everything is already there.")


def _body(text: str | None) -> Any:
    return decode(sys.stdin.buffer.read()) if text == "-" else text


def _fields(arguments: Namespace) -> dict[str, Any]:
    named = {name: getattr(arguments, name) for name in ("kind", "title", "summary")}
    return {**named, "tags": arguments.tag, "meta": pairs(arguments.meta)}


def _one_step(arguments: Namespace, step: Callable[[Plan], object]) -> None:
    def planned() -> Plan:
        plan = memory_of(arguments).plan(role=arguments.role, agent=arguments.agent)
        step(plan)
        return plan

    def attempt() -> tuple[Plan, list[str]]:
        plan = planned()
        return plan, plan.apply()

    plan, messages = (
        (planned(), ["Dry run: nothing was written."]) if arguments.dry_run else retrying(attempt)
    )
    emit(safe(plan.diff()))
    done = [] if arguments.dry_run else ["Written. `memkit curate --undo` takes it back."]
    tell("\n".join([*done, *messages]) if len(plan) else "Nothing to change: it is already so.")


def add(arguments: Namespace) -> None:
    body = _body(arguments.body)
    _one_step(arguments, lambda plan: plan.add(arguments.store, body, **_fields(arguments)))


def edit(arguments: Namespace) -> None:
    body, fields = _body(arguments.body), _fields(arguments)
    fields["meta"] |= {"review": None} if arguments.clear_review else {}
    _one_step(
        arguments, lambda plan: plan.edit(arguments.uid, body, make_public=arguments.make_public, **fields)
    )


def supersede(arguments: Namespace) -> None:
    body = _body(arguments.body)
    _one_step(
        arguments,
        lambda plan: plan.supersede(
            arguments.uid, body, make_public=arguments.make_public, **_fields(arguments)
        ),
    )


def promote(arguments: Namespace) -> None:
    if os.path.isfile(arguments.uid):
        _one_step(arguments, lambda plan: plan.promote_merge(arguments.uid, arguments.to))
    else:
        fields = _fields(arguments)
        _one_step(
            arguments,
            lambda plan: plan.promote(
                arguments.uid, arguments.to, make_public=arguments.make_public, **fields
            ),
        )


def retire(arguments: Namespace) -> None:
    _one_step(arguments, lambda plan: plan.retire(arguments.uid, arguments.reason))


def archive(arguments: Namespace) -> None:
    _one_step(arguments, lambda plan: plan.archive(arguments.uid, make_public=arguments.make_public))


def restore(arguments: Namespace) -> None:
    _one_step(arguments, lambda plan: plan.restore(arguments.uid, make_public=arguments.make_public))


def curate(arguments: Namespace) -> None:
    if arguments.undo:
        _undo(arguments)
        return
    for message in recover():
        tell(message)
    memory = memory_of(arguments)
    if arguments.since:
        _uncurated(memory, arguments)
        return
    if arguments.plan:
        plan = memory.load_plan(arguments.plan, role=arguments.role)
    else:
        plan = memory.suggest(arguments.now, role=arguments.role, agent=arguments.agent)
    review = plan._review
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
        tell("\n".join(f"  {f.check} {f.uid or f.store}: {f.message}\n    {f.fix}" for f in review))
    if arguments.save:
        plan.save(arguments.save)
    if not len(plan):
        tell("Nothing to suggest.")
    elif arguments.apply:
        tell(
            "\n".join(
                [
                    *plan.apply(),
                    f"Applied {count(len(plan), 'step')}. `memkit curate --undo` takes them back.",
                ]
            )
        )
    else:
        how = "This memory is read-only." if plan._draft.previews else "--apply writes them."
        tell(f"\n{count(len(plan), 'step')}; nothing was written. --diff shows the changes. {how}")


def _undo(arguments: Namespace) -> None:
    for name in ("only", "dismiss", "save", "plan", "since", "demo"):
        if getattr(arguments, name):
            raise RefusedError(f"An apply is undone whole, so --undo takes no --{name}. Nothing was changed.")
    circles = api.store_circles(api.request_for(tuple(arguments.sources)))
    if arguments.diff:
        diff, message = preview_undo(circles)
        emit(safe(diff))
        if not arguments.apply:
            tell(message)
            return
    tell("\n".join(undo_last(circles)))


def _uncurated(memory: Memory, arguments: Namespace) -> None:
    cited = cited_events(memory._snapshot.links)
    events = [
        memory._snapshot.mask.record(r)
        for r in memory._select({"since": arguments.since})
        if r.is_event and r not in cited
    ]
    print_table(
        records_frame(memory._snapshot, events), arguments.format, ("uid", "kind", "project", "title")
    )
    tell(f"{count(len(events), 'event')} that nothing curated cites.")
