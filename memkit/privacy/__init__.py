"""What is private, and why. `decision.why_private` decides; the other modules gather its facts."""
