"""Files, locks, the cache and the folders that memkit keeps for itself."""
