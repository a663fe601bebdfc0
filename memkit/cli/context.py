"""`context`: for a tool, for one store, or as a briefing."""

import os
from argparse import Namespace
from pathlib import Path

import pandas as pd

from memkit import Context, Memory
from memkit.cli.arguments import memory_of, refuse_unless
from memkit.cli.definitions.reading import context_options
from memkit.cli.output import emit, print_table, tell
from memkit.cli.reading import emit_one
from memkit.display.terminal import safe
from memkit.errors import UsageError
from memkit.formats import INSTRUCTIONS
from memkit.git.locations import is_git_url, work_tree
from memkit.tables.export import plain_rows
from memkit.text.words import count, estimate_tokens


def context(arguments: Namespace) -> None:
    sources = arguments.sources
    options = {name: getattr(arguments, name) for name in context_options()}
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    is_source = sources and (os.path.exists(sources[0]) or is_git_url(sources[0]) or "/" in sources[0])
    for_tools = arguments.tool or arguments.folder or arguments.file
    if sources and not (arguments.store or arguments.all or for_tools or is_source):
        arguments.store = sources.pop(0)
    if for_tools and (arguments.all or arguments.store or given):
        raise UsageError(
            "--for, --in and --file are about a tool, and go with no store, its options or --all."
        )
    refuse_unless(arguments, "project budget about", arguments.all, "--all, the briefing from every store")
    refuse_unless(arguments, "store", not arguments.all, "one store's text, not with --all")
    refuse_unless(arguments, "subagent", arguments.tool, "--for claude")
    if arguments.folder and not sources and not arguments.demo and os.path.isdir(arguments.folder):
        sources.append(str(work_tree(Path(arguments.folder).resolve()) or arguments.folder))
    memory = memory_of(arguments, may_be_empty=bool(for_tools)).masked()
    stores = memory.stores
    if arguments.store:
        names = [arguments.store]
    else:
        names = list(stores["store"][stores["format"] != INSTRUCTIONS])
    refuse_unless(arguments, " ".join(options), len(names) == 1 and not arguments.all, "one store")
    if arguments.tool:
        _print(
            memory.context_for(arguments.tool, arguments.folder, arguments.file, arguments.subagent),
            arguments,
        )
    elif arguments.all:
        _print(memory.briefing(arguments.project, budget=arguments.budget, about=arguments.about), arguments)
    elif arguments.store or given or (len(names) == len(stores) == 1 and not for_tools):
        _print(memory.context(names[0], **given), arguments)
    else:
        _overview(memory, arguments, has_tools=bool(for_tools) or len(names) < len(stores))


def _overview(memory: Memory, arguments: Namespace, has_tools: bool) -> None:
    budgets = memory.analysis.budgets().round(2)
    if not has_tools:
        table = budgets
    else:
        table = memory.start_costs(arguments.folder, arguments.file)
    if has_tools and arguments.format != "table":
        # Programs go on finding each store's budget here.
        table = pd.concat([part.convert_dtypes() for part in (budgets, table)], ignore_index=True)
    print_table(table, arguments.format)
    tell(
        "For the text, pass --for TOOL, name a store (`memkit context STORE`), or pass --all for one briefing."
    )


def _print(shown: Context, arguments: Namespace) -> None:
    files = shown.files
    if arguments.format != "table":
        whole = {"text": safe(shown.text), "used": shown.used, "limit": shown.limit, "unit": shown.unit}
        tables = {
            "records": list(plain_rows(shown.records)),
            "files": list(plain_rows(files)),
            "uncounted": shown.uncounted,
        }
        emit_one(whole | tables, shown.records, arguments.format)
        return
    emit(safe(shown.text).removesuffix("\n") + "\n")
    for file in plain_rows(files):
        tell(f"{file['tokens']:>7,} tokens  {file['path']}: {file['reason']}")
    for line in shown.uncounted:
        tell(f"   not counted, {line}")
    total = (
        f"{count(estimate_tokens(shown.text), 'token')} for {count(len(files), 'file')} with their headers; "
    )
    tell(total + shown.usage if arguments.tool else shown.usage)
