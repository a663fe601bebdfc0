"""The root object, and its views for readers outside."""
