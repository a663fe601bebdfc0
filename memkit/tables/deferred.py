"""Gives pandas, imported when it is first used. That would take a tenth of a rebuild, which makes no table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["pd"]


class _Pandas:
    """Unlike a lazy module, it is not in `sys.modules`, where rapidfuzz would look for pandas and so import it."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("pandas"), name)


if TYPE_CHECKING:
    import pandas as pd
else:
    pd = _Pandas()
