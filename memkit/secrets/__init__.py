"""Finds what should not stand in text: credentials, home folders and invisible characters."""
