"""Serves a site on this machine and keeps it up to date."""
