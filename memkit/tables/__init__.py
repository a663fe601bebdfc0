"""A snapshot as dataframes, and the questions that can be asked of it."""
