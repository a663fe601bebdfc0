"""The bundled notebooks, and running one."""

import ast
import os
import tempfile
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat

from memkit.environment import in_ci
from memkit.errors import MemkitError, RefusedError, UsageError, missing_extra
from memkit.git.locations import is_git_url
from memkit.publish.notebooks.kernel import kernel_environment
from memkit.secrets.finder import mask_secrets, without_credentials
from memkit.storage.files import read_regular, write_atomically
from memkit.storage.folders import StrPath, user_path

NAMES = ("tour", "health", "curation", "agents", "usage")
_CELL_SECONDS = 600
_NBFORMAT: Any = nbformat


def bundled_path(name: str) -> Path:
    """Return a bundled notebook's file. The wheel has them inside the package; a clone has them beside it."""
    if name not in NAMES:
        raise UsageError(f"No notebook is called {name!r}. Use one of: {', '.join(NAMES)}.")
    package = Path(__file__).parents[2]
    return (
        next(folder for folder in (package / "notebooks", package.parent / "notebooks") if folder.is_dir())
        / f"{name}.ipynb"
    )


def read_notebook(path: Path) -> Any:
    try:
        return _NBFORMAT.reads(read_regular(path).decode("utf-8-sig"), as_version=4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        raise MemkitError(
            f"The notebook {path} cannot be read: {error}. Check its path, and that Jupyter opens it."
        ) from None


def notebook_text(notebook: Any) -> str:
    return str(_NBFORMAT.writes(_NBFORMAT.from_dict(notebook))) + "\n"


def set_up(name: str, sources: Sequence[str] | None) -> Any:
    """Return a bundled notebook with its parameters cell set. None means the demo."""
    notebook = read_notebook(bundled_path(name))
    cell = next(cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    comments = cell.source.split("\n")[: ast.parse(cell.source).body[0].lineno - 1]
    cell.source = "\n".join([*comments, f"SOURCES = {None if sources is None else list(sources)!r}"])
    return notebook


def require_extra() -> None:
    if not all(map(find_spec, ("nbclient", "ipykernel", "matplotlib"))):
        raise missing_extra("Notebooks", "notebook")


def execute(notebook: Any, name: str, folder: Path, env: Mapping[str, str]) -> None:
    """Run it in place, on this very Python whatever kernel it names."""
    require_extra()
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

    running = [0]
    with tempfile.TemporaryDirectory() as scratch:
        manager = AsyncKernelManager(
            kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[])
        )
        if os.name == "posix":
            manager.transport = "ipc"
            manager.ip = f"{scratch}/kernel"
        client = NotebookClient(
            notebook,
            manager,
            timeout=_CELL_SECONDS,
            record_timing=False,
            resources={"metadata": {"path": str(folder)}},
        )
        client.on_cell_execute = lambda cell, cell_index: running.append(cell_index + 1)
        try:
            client.execute(
                env={**env, "MPLBACKEND": "module://matplotlib_inline.backend_inline"}, cleanup_kc=True
            )
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            if isinstance(error, CellExecutionError):
                cause = f"{error.ename}: {error.evalue}"
            else:
                cause = str(error).partition("\n")[0]
            raise MemkitError(
                f"The notebook {name} failed in cell {running[-1]}: {mask_secrets(cause)}"
            ) from None


def write_notebook(
    name: str = "tour",
    sources: StrPath | Sequence[StrPath] | None = (),
    path: StrPath | None = None,
    *,
    run: bool = False,
    force: bool = False,
    include_private: bool = False,
) -> Path:
    """Write a bundled notebook, and return its path.

    Args:
        name: `tour`, `health`, `curation`, `agents` or `usage`.
        sources: What it loads, as in `load`. None means the demo.
        path: By default `<name>.ipynb`.
        run: Execute it first, and keep the outputs.
        force: Replace a file that exists.
        include_private: Where `CI` is set, let its outputs have what the job's log may not show.

    >>> memkit.write_notebook("health", None)
    """
    given = [sources] if isinstance(sources, str | os.PathLike) else sources or ()
    words = list(map(str, given))
    target = user_path(path or f"{name}.ipynb")
    missing = [word for word in words if not is_git_url(word) and not user_path(word).is_dir()]
    if missing:
        raise FileNotFoundError(f"The source {missing[0]} is not a folder. Name one that holds agent memory.")
    words = [without_credentials(w) if is_git_url(w) else str(user_path(w).resolve()) for w in words]
    document = set_up(name, None if sources is None else words)
    if target.exists() and not force:
        raise RefusedError(f"{target} exists. Name another file with -o, or pass --force.")
    require_extra()
    if run:
        with tempfile.TemporaryDirectory() as state:
            # Its own journal, so that the notebook's apply and undo leave the user's last apply undoable.
            env = {**os.environ, "MEMKIT_STATE_DIR": state}
            if in_ci() and not include_private:
                env = kernel_environment(None, Path(state))
            execute(document, name, Path.cwd(), env)
    write_atomically(target, notebook_text(document).encode())
    return target
