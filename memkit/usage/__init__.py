"""Which memory is really used, as the agents' own transcripts tell.

Transcripts hold prompts, code and secrets. `transcripts/` turns each into a `Tally` of counts, times and hashes, and
no text gets past it. Everything else here matches those hashes with the records that are loaded.
"""
