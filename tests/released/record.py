"""Write data/ by running a release. Never run it to make a failing test pass: users have these formats.

    PYTHONPATH=<a checkout of 41822fb>:tests python tests/released/record.py

command-lines.txt and settings.txt are not generated.
"""

import inspect
import os
import shutil
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import released
from released import DATA, DELETED, NOW, files
from support import MEMKIT, entry, event, note, run, write

import memkit

CLAIM = {"source_refs": ["a.py"], "created_from_session": "SES-001", "created_by_agent": "dana"}
INDEX = "# Memory\n\n## Money\n\n- [Tax](tax.md) — by country\n- Refunds take a week.\n- Prices are net.\n"
SEED = {
    "shop/.claude/memory/MEMORY.md": INDEX,
    "shop/.claude/memory/tax.md": note("Tax is by country.", name="Tax", description="Tax", type="project"),
    "shop/.claude/memory/archive/tax.md": "An older page with the same name.\n",
    "shop/.agents/memory/ledger.jsonl": entry("cents", "Amounts are cents."),
    ".octo/memories/shop-727f0d12/MEMORY.md": "# Memory\n\n## Notes\n\n- Deploy at noon.\n- Keep logs.\n",
    "home/projects/shop/memory/project_facts.md": "# Facts\n\n## Stack\n\n- Postgres.\n- Redis.\n",
    "home/projects/shop/memory/known_debt.md": "# Debt\n\n| Item | Status |\n|---|---|\n| Slow export | Open |\n",
    "home/projects/shop/memory/runbook.md": "Restart the queue first.\n",
    **{f"home/{path}": text for path, text in event("20260301-launch", "We launched.").items()},
}


def save(name, text):
    (DATA / name).write_text(text.replace(str(Path.cwd()), "@TOP@"), encoding="utf-8")


def save_lines(name, lines):
    save(name, "".join(f"{line}\n" for line in sorted(set(lines))))


def save_bundle(name, now, base):
    changed = {path: now.get(path, DELETED) for path in base | now if now.get(path) != base.get(path)}
    ended = {path: text + "\n" * (text[-1:] not in "\n") for path, text in sorted(changed.items())}
    save(name, "".join(f"==> {path} <==\n{text}" for path, text in ended.items()))


def reset():
    for folder in ("work", "state"):
        shutil.rmtree(folder, ignore_errors=True)
    return released.unpack()


def signatures():
    for name, function in released.api():
        if function:
            given = inspect.signature(function).parameters.values()
            yield f"{name}{inspect.Signature([p.replace(annotation=p.empty) for p in given])}"


def stores():
    write("work", SEED)
    for format in ("overdeck", "prd"):
        memkit.init(format, "work/shop")
    memkit.init("oacp", "work/home")
    for path in Path("work").rglob("memkit.toml"):
        path.unlink()
    plan = memkit.load("work").plan()
    for name in ("round", "euro", "float", "fax"):
        plan.add("shop.overdeck", f"About {name}.", meta={"id": name})
    plan.add("shop.prd", "Carts expire.", meta=CLAIM).add("shop.prd", "Carts merge.", meta=CLAIM)
    plan.add("shop.claude", "Hooks are signed.", title="Hooks", summary="Signing", kind="project")
    plan.add("shop.oacp", "Use one queue.", kind="decision").apply()
    memory = memkit.load("work")
    table = memory.records
    gone = (
        "Tax is by|Refunds take|Deploy at|Redis|Slow export|Restart the|We launched|About euro|Carts expire"
    )
    plan = memory.plan().archive(
        table[(table["summary"] + table["body"]).str.contains(gone) & (table["kind"] != "pointer")]
    )
    plan.supersede("shop.overdeck/float", "No floats.", meta={"id": "integers"})
    plan.supersede("shop.claude/hooks", "Hooks are signed twice.", title="Signing")
    plan.supersede("shop.ostwin/cents", summary="Amounts are minor units.").apply()
    tracker = memkit.load("work").tracker()
    change = {"target": "memory", "record": {"claim": "Carts are per user.", **CLAIM}}
    tracker.update(tracker.open("worker")["id"], change)
    package = tracker.export(tracker.request("Support dark mode", "It glares.", visibility="upstream")["id"])
    shutil.move(package, DATA / "package.json")
    save_bundle("stores.txt", files(), {})


def writes():
    memory, base = reset(), files()
    save_lines("records.txt", released.records(memory))
    archived = memory.query(status="archived")
    memory.plan().restore(archived[archived["path"] != "archive/tax.md"]).apply()
    save_bundle("restored.txt", files(), base)

    plan = reset().plan().add("shop.claude", "Ship daily.", title="Shipping", kind="project")
    plan.retire("shop.overdeck/fax").add("org.oacp", "We moved.", kind="event", meta={"project": "shop"})
    who = {"room_id": "room-2", "author_role": "qa", "ref": "EPIC-2"}
    plan.add("shop.ostwin", summary="Retry twice.", kind="decision", tags=["api", "retry"], meta=who)
    plan.save(DATA / "plan.json")
    plan.apply()
    save_bundle("applied.txt", files(), base)
    save("last.json", Path("state/journal/last.json").read_text() + "\n")

    plan, replace = reset().load_plan(DATA / "plan.json"), os.replace

    def killed_at_the_index(source, target):
        if Path(target).name == "MEMORY.md":
            raise KeyboardInterrupt
        replace(source, target)

    with patch("os.replace", killed_at_the_index), patch("os.unlink"), suppress(KeyboardInterrupt):
        plan.apply()
    save_bundle("interrupted.txt", files() | files("state"), base)


with tempfile.TemporaryDirectory() as top:
    os.chdir(top)
    os.environ.update(HOME=f"{top}/dana", USER="dana", MEMKIT_STATE_DIR=f"{top}/state", COLUMNS="200")
    os.environ.update(MEMKIT_CACHE_DIR=f"{top}/cache")
    cli, demo = partial(run, *MEMKIT), memkit.demo()
    cli("check", "--demo", "--now", NOW, "--write-baseline", "--baseline", DATA / "baseline.json")
    save_lines("names.txt", released.names())
    save_lines("signatures.txt", signatures())
    save_lines("commands.txt", released.commands(cli))
    save_lines("checks.txt", released.checks(cli))
    save_lines("tables.txt", released.tables(demo))
    save_lines("plugin.txt", released.plugin())
    save_lines("addresses.txt", released.addresses(demo))
    suggested = demo.suggest(NOW, role="coordinator")
    suggested.dismiss(suggested.steps["id"])
    save_lines("dismissed.txt", Path("state/dismissed.txt").read_text().split())
    stores()
    save_lines("tools.txt", released.tools())
    writes()
