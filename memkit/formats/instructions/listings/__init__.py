"""How each tool lists skills, subagents and commands to its model. There is one module for each tool."""
