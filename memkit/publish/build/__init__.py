"""Puts pages into their frames and writes the site. Only `material` and `standalone` know MkDocs."""
