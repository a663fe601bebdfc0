"""Plain folders of markdown, such as Cline's and Serena's. Read-only."""
