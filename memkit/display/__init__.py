"""Prepares text for a terminal, a log or an HTML template."""
