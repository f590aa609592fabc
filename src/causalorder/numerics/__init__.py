"""Numerical building blocks that know nothing of variables or causes."""
