"""Causal graphs, and what follows from a graph alone: implied arrows, separation and adjustment."""
