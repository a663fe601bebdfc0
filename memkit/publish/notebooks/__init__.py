"""Writes and runs notebooks."""
