"""Tells where memkit runs."""

import os


def in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")
