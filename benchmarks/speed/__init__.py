"""One file per area, each with a `rows()` generator of side-by-side timings."""
