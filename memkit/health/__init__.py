"""Checks across formats, and what CI needs around them."""
