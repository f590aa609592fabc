"""Tests of conditional independence, a file each. All answer a batch of questions at once."""
