"""Load, check, curate and publish the memory that AI coding agents keep in files.

The names in `__init__.pyi` are the public interface. The modules behind them are private.
"""

import lazy_loader

from memkit import environment  # noqa: F401  It notes the time of this import.

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
