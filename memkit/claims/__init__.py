"""Claims: what a judge said of each passage, and whether its evidence still holds."""
