import ast
import re
import shutil
import site
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from support import ROOT, commit, run

import memkit


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_builds_the_demo_from_another_folder(tmp_path, way):
    """The new environment has its own memkit, and borrows the dependencies from this one."""
    source = tmp_path / "source"
    for name in ("memkit", "notebooks"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    commit(
        source,
        {
            name: (ROOT / name).read_bytes()
            for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore")
        },
    )
    package = f"git+{source.as_uri()}"
    if way == "wheel":
        assert run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", source).status == 0
        (package,) = Path("dist").glob("*.whl")
    assert run(sys.executable, "-m", "venv", "--without-pip", "env").status == 0
    (packages,) = Path("env").resolve().glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    installed = run(
        "env/bin/python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        package,
    )
    assert installed.status == 0, installed.err
    shutil.rmtree(source)

    assert str(packages) in run("env/bin/python", "-c", "import memkit; print(memkit.__file__)").out
    assert (
        f"Published {len(memkit.demo().public().records)} records"
        in run("env/bin/memkit", "build", "--demo").err
    )
    assert run("env/bin/memkit", "notebook", "--demo").status == 0
    assert Path("public/index.html").exists()


def test_every_third_party_import_is_declared():
    def name(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = set(
        map(name, project["dependencies"] + extras["notebook"] + extras["meaning"] + extras["mcp"])
    )
    modules = set()
    for path in (ROOT / "memkit").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    foreign = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"memkit"}
    owners = packages_distributions()
    assert {module for module in foreign if declared.isdisjoint(map(name, owners.get(module, [])))} == set()
