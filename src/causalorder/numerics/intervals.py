"""The level of every interval, for the code that computes one and the code that words it."""

TAIL = 0.025
"""The weight beyond each end of a 95% interval. Less weight than this cannot move an end far."""
