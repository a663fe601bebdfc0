"""Splits text into words, and finds texts that are alike or that disagree."""
