import ast
import inspect
import re
import sys
import typing
from functools import cache

import pandas as pd
import pytest
from support import ROOT, commit, run

import memkit
from memkit.formats import FORMATS

# From the lowest up. The folders of one layer may import each other.
LAYERS = [
    "errors environment", "text", "storage", "secrets", "markdown", "language", "display", "git",
    "model privacy formats", "sources claims", "meaning", "gate", "syncing", "tables", "usage", "review", "checks",
    "reports", "curate", "answers", "audit", "analysis", "publish", "sample", "memory", "api", "integrations", "cli",
    "__main__",
]  # fmt: skip
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer.split()}
SITE_STEPS = ["model", "notebooks", "pages", "build", "preview"]
PACKAGE = ROOT / "memkit"
# These parts of a format's folder are built on the layers above it.
UPPER_PARTS = {"api.py": "curate", "tools.py": "integrations", "commands.py": "cli"}


def layer_of(path):
    top = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
    return UPPER_PARTS.get(path.name, top) if top == "formats" else top


@cache
def imports():
    """Each module's layer and path, with everything that it imports, also inside functions."""
    return list(_imports())


def _imports():
    for path in sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [alias.name for alias in node.names]
                ):
                    yield layer_of(path), path, name.split(".")


def test_imports_point_one_way():
    own = [(layer, path, name[1]) for layer, path, name in imports() if name[0] == "memkit" and name[1:]]
    assert len(own) > 300
    assert [(path, used) for layer, path, used in own if HEIGHT[used] > HEIGHT[layer]] == []


def test_data_flows_one_way_through_a_build():
    steps = [
        (path.parent.name, name[2])
        for layer, path, name in imports()
        if layer == "publish" and name[:2] == ["memkit", "publish"]
    ]
    assert {step for step, _ in steps} >= {"model", "pages", "build", "preview"}
    assert [(step, used) for step, used in steps if SITE_STEPS.index(used) > SITE_STEPS.index(step)] == []


@pytest.mark.parametrize(
    ("library", "allowed"),
    [
        ("pandas", {folder for folder in HEIGHT if HEIGHT[folder] >= HEIGHT["tables"]}),
        ("pyromark", {"document.py", "html.py"}),
        ("sqlite3", {"cache.py"}),
        ("git", {"git"}),
        ("mkdocs", {"material.py", "standalone.py", "mkdocs_plugin.py"}),
    ],
)
def test_heavy_libraries_stay_in_their_place(library, allowed):
    assert [
        path for layer, path, name in imports() if name[0] == library and not {layer, path.name} & allowed
    ] == []


def test_nothing_outside_a_formats_folder_imports_it():
    used = [(path, name[2:]) for _, path, name in imports() if name[:2] == ["memkit", "formats"] and name[2:]]
    foreign = {
        (path.name, *name)
        for path, name in used
        if name[0] in FORMATS and PACKAGE / "formats" / name[0] not in path.parents
    }
    assert foreign == set()


def test_the_command_and_the_mcp_tools_are_clients():
    clients = [*PACKAGE.glob("cli/*.py"), *PACKAGE.glob("integrations/mcp_*.py")]
    clients += [*PACKAGE.glob("formats/*/tools.py"), *PACKAGE.glob("formats/*/commands.py")]
    private = [
        (path.name, node.attr)
        for path in clients
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute)
        and re.match("_[a-z]", node.attr)
        and ast.unparse(node.value) != "self"
    ]
    assert (len(clients) > 10, private) == (True, [])


def test_what_was_read_cannot_be_changed(demo):
    with pytest.raises(AttributeError, match="immutable"):
        demo._snapshot.records[0].status = "archived"


def test_importing_memkit_and_help_stay_light():
    code = "import sys, memkit.cli\ntry: memkit.cli.main(['--help'])\nfinally: print(*sys.modules, file=sys.stderr)"
    loaded = run(sys.executable, "-c", code).err.split()
    assert "argparse" in loaded
    assert not {"pandas", "git", "rich", "yaml", "numpy"} & set(loaded)


def test_a_first_load_imports_no_checks_curation_or_site(tmp_path):
    commit(tmp_path / "shop", {".claude/memory/MEMORY.md": "- Bill in cents\n"})
    code = "import sys, memkit; print(len(memkit.load('shop').records), *sys.modules)"
    size, *loaded = run(sys.executable, "-c", code).out.split()
    later = (
        "jinja2",
        "memkit.checks",
        "memkit.analysis.tables",
        "memkit.curate.plan",
        "memkit.publish.model.site_model",
    )
    assert (size, set(later) & set(loaded)) == ("1", set())


def test_the_types_of_public_methods_can_be_resolved():
    classes = [c for name in memkit.__all__ if inspect.isclass(c := getattr(memkit, name))]
    methods = [f for c in classes for name, f in inspect.getmembers(c, inspect.isfunction) if name[0] != "_"]
    assert (
        len([typing.get_type_hints(method) for method in methods if "charts" not in method.__module__]) > 50
    )
    assert typing.get_type_hints(memkit.Memory.query)["return"] is pd.DataFrame


def test_every_public_name_is_its_own_documented_object():
    assert [name for name in memkit.__all__ if not getattr(memkit, name).__doc__] == []
    assert set(memkit.__all__).isdisjoint(HEIGHT)


def test_the_site_cannot_reach_behind_the_gate():
    """Its code is handed an `Outlet`, and imports nothing that holds, loads or checks a whole memory."""
    behind = ("gate", "answers", "curate", "memory", "api")
    unsafe = {"load_snapshot", "Checkup", "read_changes", "store_view", "session_view"}
    used = [(path, name) for layer, path, name in imports() if layer == "publish" and name[0] == "memkit"]
    assert len(used) > 100
    assert [(path.name, name) for path, name in used if name[1:] and name[1] in behind] == []
    words = {
        word for path in PACKAGE.glob("publish/**/*.py") for word in re.findall(r"\w+", path.read_text())
    }
    assert unsafe & words == set()


def test_only_commands_with_a_stricter_gate_take_the_whole_memory():
    sources = {path.name: path.read_text() for path in PACKAGE.glob("cli/*.py")}
    takers = {
        name: text.count("whole_memory_of(") for name, text in sources.items() if "whole_memory_of(" in text
    }
    # `build` and `serve`, `mcp`, and `export`.
    assert takers == {"arguments.py": 2, "publishing.py": 2, "agents.py": 1, "reading.py": 1}
