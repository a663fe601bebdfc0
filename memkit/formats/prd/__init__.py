"""The PRD plugin: JSON state in a repository. Its shapes were not available to us, so reading is tolerant."""
