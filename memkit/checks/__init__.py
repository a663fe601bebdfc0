"""Runs the checks that hold for every format. Each subject has a folder."""
