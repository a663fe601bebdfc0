"""What every format is read into: stores, files, records, passages, links and findings."""
