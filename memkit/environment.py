"""Tells where memkit runs."""

import os
import time

IMPORT_TIME = time.time_ns()
"""When memkit was imported. A file of the package that changes later may not be what this process runs."""


def in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")
