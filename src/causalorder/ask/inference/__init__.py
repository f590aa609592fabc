"""Models that run in this process. PyTorch is loaded only when a question is not in the store."""
