"""Derived tables, their charts, and notebook display."""
