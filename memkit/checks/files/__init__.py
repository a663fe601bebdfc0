"""Checks on files: their text, their links and their place."""
