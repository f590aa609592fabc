"""Where the solver changes method or gives up. An answer that is given as exact never depends on these."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Tests lower these, to reach with a small matrix what only a large one otherwise would."""

    plain_component: int = 11
    """Up to this size, the recursion in `Ties` solves a strong component sooner than the compiled search loads."""
    efforts: tuple[tuple[int, int], ...] = ((8, 64), (64, 512), (1024, 4096))
    """Sweeps of annealing and width of search for each turn. They grow, so that an easy component costs little."""
    steps_kept: int = 100_000_000
    """Tied steps that one search remembers, which keeps it within about a gigabyte."""
    subsets_before_listing_steps: int = 4000
    """Beyond this many subsets in `Ties`, a second compiled search that lists every step is quicker."""
    sets_to_count: int = 500_000
    """Sets that a count may meet: some seconds, and some hundred megabytes."""
    exactly_weighted: int = 20
    """Variables whose weighted orders are summed exactly, in about a second. Each one more doubles that."""
    exactly_weighted_with_data: int = 16
    """The same with data, which takes some ten such sums."""


USUAL_LIMITS = Limits()
