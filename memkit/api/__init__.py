"""The public functions. They are apart so that a first `load` imports nothing that only the others need."""
