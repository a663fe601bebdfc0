"""Every list of words by which memkit guesses at meaning. Keep them short: meaning is for a judge."""
