"""OSTwin: an append-only ledger that war-rooms share, and each room's channel."""
