"""Defines every command and flag, by job. It is argparse because `--help` must not wait for heavier imports."""
