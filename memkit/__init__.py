"""Load, check, curate and publish the memory that AI coding agents keep in files.

The names in `__all__` are the public interface. The modules behind them are private.
"""

from importlib import import_module
from time import time_ns as _time_ns

from memkit.errors import ChangedError, MemkitError, RefusedError, SourceError

TYPE_CHECKING = False  # Importing `typing` would double the time that `import memkit` takes.
if TYPE_CHECKING:
    from memkit.analysis.charts import Charts
    from memkit.analysis.comparison import Comparison
    from memkit.analysis.display import RecordView
    from memkit.analysis.review import Review
    from memkit.analysis.tables import Analysis
    from memkit.api.loading import demo, load
    from memkit.api.publishing import build, serve
    from memkit.api.syncing import set_up_sync, sync
    from memkit.api.writing import init, undo
    from memkit.curate.plan import Plan
    from memkit.formats.ostwin.api import Ledger
    from memkit.formats.prd.api import Tracker
    from memkit.integrations.github import write_workflow
    from memkit.integrations.hooks.settings import install_hooks
    from memkit.memory.whole import Memory
    from memkit.publish.build.folder import BuildResult
    from memkit.publish.notebooks.bundled import write_notebook
    from memkit.reports.report import Report
    from memkit.syncing.result import SyncResult
    from memkit.tables.context import Context

_IMPORTED = _time_ns()  # A file of the package that changes later may not be what this process runs.
__version__ = "0.2.0"
__all__ = [
    "Analysis",
    "BuildResult",
    "ChangedError",
    "Charts",
    "Comparison",
    "Context",
    "Ledger",
    "MemkitError",
    "Memory",
    "Plan",
    "RecordView",
    "RefusedError",
    "Report",
    "Review",
    "SourceError",
    "SyncResult",
    "Tracker",
    "build",
    "demo",
    "init",
    "install_hooks",
    "load",
    "serve",
    "set_up_sync",
    "sync",
    "undo",
    "write_notebook",
    "write_workflow",
]

# Imported on first use: pandas alone takes longer than a hook may.
_MODULES = {
    **dict.fromkeys(("demo", "load"), "api.loading"),
    **dict.fromkeys(("build", "serve"), "api.publishing"),
    **dict.fromkeys(("set_up_sync", "sync"), "api.syncing"),
    **dict.fromkeys(("init", "undo"), "api.writing"),
    "install_hooks": "integrations.hook_settings",
    "write_notebook": "publish.notebooks",
    "write_workflow": "integrations.github",
    "Analysis": "analysis.tables",
    "BuildResult": "publish.building",
    "Charts": "analysis.charts",
    "Comparison": "analysis.comparison",
    "Context": "tables.context",
    "Ledger": "formats.ostwin.api",
    "Memory": "memory.whole",
    "Plan": "curate.plan",
    "RecordView": "analysis.display",
    "Report": "health.report",
    "Review": "analysis.review",
    "SyncResult": "syncing.result",
    "Tracker": "formats.prd.api",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'memkit' has no attribute {name!r}")
        return getattr(import_module(f"memkit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
