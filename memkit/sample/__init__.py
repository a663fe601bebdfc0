"""Fernway, a fictional bike-share operator, and six months of its agents' memory."""
