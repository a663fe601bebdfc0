"""Checks that compare what memory cites with the code."""
