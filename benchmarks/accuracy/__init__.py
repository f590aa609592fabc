"""Studies of quality. Run one as `python -m benchmarks.accuracy.NAME`."""
