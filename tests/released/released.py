"""What a user can see of memkit, as lines of text. `record.py` saves them, and the tests compare them."""

import asyncio
import dataclasses
import inspect
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points
from pathlib import Path

from mcp import Client, StdioServerParameters
from support import MEMKIT, tree, write

import memkit

DATA = Path(__file__).parent / "data"
NOW = "2027-01-15"
DELETED = "(deleted)\n"
TABLES = """records; stores; links; problems; check(NOW); check(NOW, baseline=DATA / "baseline.json"); history();
search("retry"); query(kind="rule"); context("rides.claude").records; context("rides.claude").budgets;
briefing().records; briefing().budgets; suggest(NOW).steps; suggest(NOW).review; ledger().query();
ledger().search("firmware"); ledger().list(); analysis.activity(); analysis.growth(); analysis.age(NOW);
analysis.budgets(); analysis.health(NOW); analysis.curation()"""


def pinned(name):
    return (DATA / name).read_text(encoding="utf-8").replace("@TOP@", str(Path.cwd()))


def bundle(name):
    """The files of a bundle, in which a line `==> path <==` starts each."""
    parts = re.split(r"^==> (.+) <==\n", pinned(name), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def merged(*names):
    files = {path: text for name in names for path, text in bundle(name).items()}
    return {path: text for path, text in files.items() if text != DELETED}


def unpack(*names):
    """Write the released stores here, with these bundles laid over them."""
    write(".", merged("stores.txt", *names))
    return memkit.load("work")


def files(folder="work"):
    """Without locks, and without OSTwin's index, which is derived and holds the time."""
    found = {f"{folder}/{path}": data.decode() for path, data in tree(folder).items()}
    return {path: text for path, text in found.items() if not path.endswith(("lock", "index.json"))}


def api():
    """Each public name, and what it is. Only a dataclass is made by calling its class."""
    for name in memkit.__all__:
        value = getattr(memkit, name)
        yield name, value if dataclasses.is_dataclass(value) or not inspect.isclass(value) else None
        if inspect.isclass(value) and not issubclass(value, Exception):
            for member, what in inspect.getmembers(value):
                public = member[0] != "_" or member in ("__len__", "__getitem__", "_repr_html_")
                if public and member not in getattr(value, "__dataclass_fields__", ()):
                    yield f"{name}.{member}", what if callable(what) else None


def names():
    for name, function in api():
        yield f"{name} {'is called' if function else 'is not called'}"
        value = getattr(memkit, name, None)
        if dataclasses.is_dataclass(value):
            yield from (f"{name} has the field {field.name}" for field in dataclasses.fields(value))
        elif inspect.isclass(value) and issubclass(value, Exception):
            yield from (f"{name} is a {base.__name__}" for base in value.__mro__[1:-2])


def commands(cli):
    for command in re.findall(r"^    (\w+)", cli("--help").out, re.M):
        yield command
        text = cli(command, "--help").out.partition("\n\n")[2]
        for head, help in re.findall(r"^  ([-{]\S*(?: \S+)*)(.*(?:\n {3,}.*)*)", text, re.M):
            choices = "".join(re.findall(r"\{(.*?)\}", head)[:1])
            for flag in re.findall(r"(?:^| )(--?[\w-]+)", head) or ["ACTION"]:
                yield f"{command} {flag}{' VALUE' * bool(re.search(' [^-]', head))}"
                yield from (f"{command} {flag} {choice}" for choice in choices.split(",") if choice)
                for default in re.findall(r"default:\s+(\d+|error|HEAD)\b", help):
                    yield f"{command} {flag} defaults to {default}"


def checks(cli):
    return re.findall(r"^([a-z][\w-]*) ", cli("check", "--list").out, re.M)


def tables(demo):
    for call in re.split(r";\s", TABLES):
        table = eval(f"demo.{call}", globals(), {"demo": demo})
        yield from (f"{call}: {column} {dtype}" for column, dtype in table.dtypes.items())


def plugin():
    (point,) = entry_points(group="mkdocs.plugins", name="memkit")
    instance = point.load()()
    assert instance.load_config({}) == ([], [])
    yield from (f"{name} defaults to {value!r}" for name, value in instance.config.items())
    given = {"sources": ["../shop"], "demo": True, "notebooks": ["a.ipynb"], "now": NOW}
    assert instance.load_config(given) == ([], [])


def addresses(demo):
    yield from (f"store {name}" for name in demo.stores["store"])
    yield from (f"uid {uid}" for uid in demo.records["uid"])
    memkit.build(demo, "site", now=NOW)
    yield from (f"page {p}" for p in tree("site") if not p.startswith(("assets/", "search/", ".")))


def tools():
    async def listed():
        server = StdioServerParameters(
            command=MEMKIT[0], args=[*MEMKIT[1:], "mcp"], env=dict(os.environ), cwd="work/shop"
        )
        async with Client(server, read_timeout_seconds=120) as client:
            return (await client.list_tools()).tools

    # In a thread of its own, since Playwright's event loop may be running in this one.
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(asyncio.run, listed()).result()
    for tool in found:
        yield tool.name
        for name, schema in tool.input_schema["properties"].items():
            required = name in tool.input_schema.get("required", ())
            yield f"{tool.name} {name} " + (
                "is required" if required else f"= {json.dumps(schema.get('default'))}"
            )
            for form in schema.get("anyOf", [schema]):
                kind = form.get("type", "any") + (
                    f" of {form['items'].get('type')}" if "items" in form else ""
                )
                yield from (f"{tool.name} {name} takes {value}" for value in form.get("enum", [kind]))


def records(memory):
    columns = ["uid", "kind", "status", "private", "path", "title"]
    return [" | ".join(map(str, row)) for row in memory.records[columns].itertuples(index=False)]
