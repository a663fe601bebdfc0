"""The PRD plugin: JSON state in a repository. Its own shapes are not public, so reading is tolerant."""
