"""Thin layers that bring memkit to other programs: hooks, MCP, MkDocs and GitHub Actions."""
