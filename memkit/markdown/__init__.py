"""The one model of a markdown text, and its frontmatter."""
