"""Pull, push and merge. What is shared, and how conflicts end, is each format's policy."""
