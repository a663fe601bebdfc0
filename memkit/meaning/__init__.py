"""Texts as vectors, so that a search finds a note that uses other words. It needs the extra `meaning`."""
