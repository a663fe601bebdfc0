"""Arranges what has passed the gate for the pages."""
