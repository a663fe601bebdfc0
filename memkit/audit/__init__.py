"""The audit: packets for a judge, and the verification of its answers."""
