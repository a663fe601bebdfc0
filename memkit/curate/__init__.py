"""Plans: what a person selects, sees as a diff, applies and can undo."""
