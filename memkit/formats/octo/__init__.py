"""octo: an index with always-apply and triggered rules, in a home scope and one for each project."""
