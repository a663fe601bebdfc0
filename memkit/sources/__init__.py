"""From settings and arguments to a snapshot of every store."""
