"""Groups passages into topics for a judge, and keeps the verdicts."""
