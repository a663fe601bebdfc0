"""Checks that compare records with each other."""
