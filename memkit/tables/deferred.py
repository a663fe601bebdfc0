"""Gives pandas, imported when it is first used. That would take a tenth of a rebuild, which makes no table."""

from typing import TYPE_CHECKING

import lazy_loader

__all__ = ["pd"]

if TYPE_CHECKING:
    import pandas as pd
else:
    pd = lazy_loader.load("pandas")
