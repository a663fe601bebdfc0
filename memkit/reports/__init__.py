"""Presents findings to people and to CI."""
