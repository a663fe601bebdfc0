"""`curate`."""

import sys
from argparse import Namespace

import memkit
from memkit.cli.arguments import is_logged, memory_of, refuse_unless
from memkit.cli.output import emit, print_table, tell
from memkit.curate.applying import recover
from memkit.curate.dismissals import remember
from memkit.curate.plan import Plan
from memkit.display.terminal import safe
from memkit.errors import RefusedError, UsageError
from memkit.text.words import count

_MOST_TO_DECIDE = 10
_ANSWERS = {
    "y": "make this step",
    "n": "leave it for now",
    "a": "make it, and the rest of its group",
    "d": "leave it, and the rest of its group",
    "x": "dismiss it until its text changes",
    "q": "stop, and make the steps picked so far",
}


def curate(arguments: Namespace) -> None:
    plans = not (arguments.undo or arguments.since)
    if arguments.undo and arguments.only:
        raise RefusedError("An apply is undone whole, so --undo takes no --only. Nothing was changed.")
    refuse_unless(
        arguments, "only dismiss save plan role all interactive", plans, "a plan, not with --undo or --since"
    )
    loading = "since demo local allow_missing instructions format"
    refuse_unless(arguments, loading, not arguments.undo, "a plan or a list, not with --undo")
    refuse_unless(arguments, "apply diff", not arguments.since, "a plan or --undo")
    refuse_unless(
        arguments,
        "now dismiss agent interactive pull_request by_usage",
        plans and not arguments.plan,
        "suggestions",
    )
    refuse_unless(arguments, "by_usage", not arguments.pull_request, "a local cleanup")
    refuse_unless(arguments, "diff interactive", arguments.format == "table", "--format table")
    if arguments.since and arguments.format == "markdown":
        raise UsageError("Only a plan comes as markdown. Leave out --format or --since.")
    if arguments.undo:
        _undo(arguments)
        return
    for message in recover():
        tell(message)
    memory = memory_of(arguments, may_be_empty=arguments.pull_request, git_only=arguments.pull_request)
    if arguments.since:
        events = memory.masked().uncurated(arguments.since)
        print_table(events, arguments.format, ("uid", "kind", "project", "title"))
        tell(f"{count(len(events), 'event')} that nothing curated cites.")
        return
    if arguments.plan:
        plan = memory.load_plan(arguments.plan, role=arguments.role)
    else:
        plan = memory.suggest(
            arguments.now, role=arguments.role, agent=arguments.agent, by_usage=arguments.by_usage
        )
    if arguments.pull_request:
        plan = plan.for_pull_request()
    review = plan.review.assign(uid=plan.review["uid"].fillna(plan.review["store"]))
    if arguments.dismiss:
        plan = plan.dismiss(arguments.dismiss)
    if arguments.only:
        plan = plan.only(name for names in arguments.only for name in names.split(","))
    had_steps = len(plan) or len(plan.offers)
    if arguments.interactive:
        plan = _walk_through(plan)
    if arguments.format in ("table", "markdown"):
        emit(plan.summary("text" if arguments.format == "table" else "markdown", everything=arguments.all))
    else:
        print_table(plan.steps, arguments.format, ())
    if (arguments.diff or arguments.plan) and arguments.format == "table":
        emit(safe(f"\n{plan.diff()}"))
    if len(review):
        shown = review if arguments.all else review[:_MOST_TO_DECIDE]
        tell("\nFor a person to decide:")
        tell("\n".join(f"  {f.check} {f.uid}: {f.message}\n    {f.fix}" for f in shown.itertuples()))
        if len(shown) < len(review):
            tell(f"  {len(review) - len(shown):,} more; --all lists them")
    if arguments.save:
        plan.save(arguments.save)
    if not len(plan):
        tell("No step is picked, so nothing was written." if had_steps else "Nothing to suggest.")
    elif arguments.apply or (arguments.interactive and not arguments.save and not plan.is_preview):
        for message in plan.apply():
            tell(message)
        tell(f"Applied {count(len(plan), 'step')}. `memkit curate --undo` takes them back.")
    else:
        how = "--apply writes them."
        if plan.is_preview:
            how = "This memory is read-only."
        tell(f"\n{count(len(plan), 'step')}; nothing was written. --diff shows the changes. {how}")


def _walk_through(plan: Plan) -> Plan:
    picked: list[str] = []
    settled: dict[tuple[str, str], str] = {}
    offers = set(plan.offers["id"])
    steps = [*plan.steps.to_dict("records"), *plan.offers.to_dict("records")]
    for number, step in enumerate(steps, 1):
        group = step["store"], step["action"]
        answer = settled.get(group)
        if answer is None:
            try:
                diff = _diff_of(plan, step["id"], picked)
            except RefusedError as refusal:
                tell(f"\nSkipped {step['id']}: {refusal}")
                continue
            emit(safe(f"\n{diff}"))
            answer = _ask(f"({number}/{len(steps)}) {':'.join(group)}: {step['reason']}")
        if answer == "q":
            break
        if answer == "x":
            remember({step["id"]})
        if answer == "d" or (answer == "a" and step["id"] not in offers):
            settled[group] = answer
        if answer in "ya":
            picked.append(step["id"])
    return plan.only(picked)


def _diff_of(plan: Plan, id: str, picked: list[str]) -> str:
    """Return a step's diff. One that needs room in its index is shown on top of the steps picked so far."""
    try:
        return plan.only(id).diff()
    except RefusedError:
        return plan.only([*picked, id]).diff(after=plan.only(picked))


def _ask(question: str) -> str:
    while True:
        tell(f"{question}\nMake this step [{','.join(_ANSWERS)},?]? ")
        # When the input ends, nobody is left to ask.
        answer = (sys.stdin.readline() or "q").strip().lower()[:1]
        if answer in _ANSWERS:
            return answer
        tell("\n".join(f"  {letter}  {meaning}" for letter, meaning in _ANSWERS.items()))


def _undo(arguments: Namespace) -> None:
    if is_logged(arguments):
        # The journal has whole files of any store, and no memory is at hand to say which are private.
        is_done = arguments.apply or not arguments.diff
        memkit.undo(*arguments.sources, nearby=True, dry_run=not is_done)
        tell("Took back the last apply." if is_done else "The last apply can be taken back.")
        tell("CI is set, so its files are not shown. To print them, pass --include-private.")
        return
    if arguments.diff:
        diff, message = memkit.undo(*arguments.sources, nearby=True, dry_run=True)
        emit(safe(diff))
        if not arguments.apply:
            tell(message)
            return
    tell("\n".join(memkit.undo(*arguments.sources, nearby=True)))
