"""The public names. Each is imported on first use, since pandas alone takes longer than a hook may."""

from .analysis.charts import Charts as Charts
from .analysis.comparison import Comparison as Comparison
from .analysis.display import RecordView as RecordView
from .analysis.review import Review as Review
from .analysis.tables import Analysis as Analysis
from .api.loading import demo as demo
from .api.loading import load as load
from .api.publishing import build as build
from .api.publishing import serve as serve
from .api.syncing import set_up_sync as set_up_sync
from .api.syncing import sync as sync
from .api.writing import init as init
from .api.writing import undo as undo
from .audit.audit import Audit as Audit
from .audit.packets import Packet as Packet
from .audit.recording import Recorded as Recorded
from .curate.plan import Plan as Plan
from .errors import ChangedError as ChangedError
from .errors import MemkitError as MemkitError
from .errors import RefusedError as RefusedError
from .errors import SourceError as SourceError
from .formats.ostwin.api import Ledger as Ledger
from .formats.prd.api import Tracker as Tracker
from .integrations.github import write_workflow as write_workflow
from .integrations.hooks.settings import install_hooks as install_hooks
from .integrations.skill import write_skill as write_skill
from .memory.whole import Memory as Memory
from .publish.build.folder import BuildResult as BuildResult
from .publish.notebooks.bundled import write_notebook as write_notebook
from .reports.report import Report as Report
from .syncing.result import SyncResult as SyncResult
from .tables.context import Context as Context

__version__: str
