"""What the formats share: the base classes that each one fills in, and their helpers."""
