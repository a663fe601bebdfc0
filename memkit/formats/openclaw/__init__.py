"""OpenClaw: a workspace of files that load at start, and daily notes. Read-only."""
