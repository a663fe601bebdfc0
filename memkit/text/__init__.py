"""Text as people and tools really save it. Knows no memory format."""
