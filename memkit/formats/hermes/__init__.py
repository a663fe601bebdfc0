"""Hermes Agent: two short lists of entries, of its own notes and about its user. Read-only."""
