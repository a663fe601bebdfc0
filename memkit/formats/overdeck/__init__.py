"""Overdeck: one fact a file, for a project, an operator or a machine, and extracted observations."""
