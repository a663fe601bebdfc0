"""What was released may be added to, but nothing of it may go or change."""

import inspect
import shlex
from inspect import Parameter

import pytest
import released
from released import pinned, unpack

import memkit

POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD, Parameter.VAR_POSITIONAL)
FILTERS = "kind category tags store format project tier author private since until status room_id".split()


def missing(name, present):
    return sorted(set(pinned(name).splitlines()) - set(present))


def test_names_fields_and_exceptions():
    assert missing("names.txt", released.names()) == []


def test_signatures():
    functions = dict(released.api())
    for line in pinned("signatures.txt").splitlines():
        name, _, rest = line.partition("(")
        old = inspect.signature(eval(f"lambda {rest[:-1]}: 0")).parameters
        new = inspect.signature(functions[name]).parameters
        for place, was in enumerate(old.values()):
            if was.kind == was.VAR_KEYWORD:
                continue  # `test_filters` holds these, so that they may become typed.
            assert was.name in new, line
            now = new[was.name]
            assert was.default is was.empty or now.default == was.default, line
            assert now.kind in (was.kind, now.POSITIONAL_OR_KEYWORD), line
            assert was.kind not in POSITIONAL or (list(new).index(was.name), now.kind) == (place, was.kind), (
                line
            )
        for added in (new[name] for name in new.keys() - old.keys()):
            assert added.default is not added.empty or added.kind in (
                added.VAR_POSITIONAL,
                added.VAR_KEYWORD,
            ), line


@pytest.mark.parametrize("name", FILTERS)
def test_filters(demo, name):
    row = demo.ledger().search("firmware").iloc[0]
    value = {**row.meta, **row, "since": "2020-01-01", "until": "2040-01-01"}[name]
    assert row.uid in set(demo.query(**{name: value}).uid)
    assert row.uid in set(demo.search("firmware", None, **{name: value}).uid)


@pytest.mark.parametrize(
    "call",
    "record(x) context(x) briefing(x) ledger(x) tracker(x) tracker().get(x) plan().add(x,'Text.') "
    "plan().edit(x,'Text.') plan().archive(x) plan().only(x)".split(),
)
def test_an_unknown_store_or_uid_is_a_key_error(demo, call):
    with pytest.raises(KeyError):
        eval(f"demo.{call}", {"demo": demo, "x": "nowhere.claude/nothing"})


def test_a_missing_source_is_a_file_error():
    with pytest.raises(FileNotFoundError):
        memkit.load("nowhere")


def test_commands_flags_and_checks(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert missing("commands.txt", released.commands(cli)) == []
    assert missing("checks.txt", released.checks(cli)) == []


def test_command_lines(cli):
    unpack()
    for line in pinned("command-lines.txt").splitlines()[1:]:
        status, words, shown = (part.strip() for part in line.split("|"))
        done = cli(*shlex.split(words))
        assert "usage:" not in done.err, line
        assert (done.status, shown in done.out + done.err) == (int(status), True), (line, done)


def test_table_columns_and_dtypes(demo):
    assert missing("tables.txt", released.tables(demo)) == []
    record = demo.record("rides.claude/gps-drift")
    assert all(hasattr(record, column) for column in demo.records)
    assert record["uid"] == "rides.claude/gps-drift"
    assert all(hasattr(demo.context("rides.claude"), name) for name in ("text", "used", "limit", "unit"))


def test_mcp_tools():
    unpack()
    present = list(released.tools())
    old = pinned("tools.txt").splitlines()
    required = {line for line in present if line.endswith("is required") and line.split()[0] in old}
    assert required <= set(old)
    assert [line for line in missing("tools.txt", present) if not line.endswith("is required")] == []


def test_mkdocs_plugin_options():
    assert missing("plugin.txt", released.plugin()) == []


def test_the_demos_stores_uids_and_pages(demo):
    assert missing("addresses.txt", released.addresses(demo)) == []
