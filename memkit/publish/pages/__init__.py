"""Draws the site's pages and its files for programs."""
