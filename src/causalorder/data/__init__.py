"""A table of observations: the one place where its columns get their types, and are encoded as numbers."""
