"""Findings turned into steps. Each module has the steps of one subject, and `suggester.py` their order."""
