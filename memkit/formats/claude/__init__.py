"""Claude Code: an index and topic files, for a project or a subagent."""
