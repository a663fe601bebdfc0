"""Finds and masks credentials and home folders in text."""
