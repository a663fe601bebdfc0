"""OACP: an organisation's events and curated files, and four files for each project."""
