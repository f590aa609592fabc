"""Benchmarks. `python -m benchmarks` times every feature; `benchmarks.accuracy` holds the studies of quality."""
