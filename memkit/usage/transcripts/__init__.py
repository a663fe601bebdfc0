"""A reader for each tool's transcripts, and what they share."""
