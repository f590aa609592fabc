"""Local scores: what a variable gains from the set that precedes it, by the answers and by the data."""
