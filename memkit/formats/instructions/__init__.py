"""Instruction files, such as CLAUDE.md, AGENTS.md and rule folders, and what each tool makes of them."""
