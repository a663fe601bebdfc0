"""What Claude Code and octo share: a `MEMORY.md` index beside topic files."""
