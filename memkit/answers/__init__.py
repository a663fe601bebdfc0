"""Questions that take the whole memory to answer, asked by its owner or through the gate."""
