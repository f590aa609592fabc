"""The clock that every phase of a search looks at."""

import math
import time


class OutOfBudget(Exception):
    """A phase ran out of time or room. The caller falls back on what it has."""


class Deadline:
    """A moment `seconds` from now; by default, never."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._moment = time.monotonic() + seconds

    @property
    def left(self) -> float:
        """Seconds to go; negative once the moment has passed."""
        return self._moment - time.monotonic()

    def share(self, fraction: float) -> "Deadline":
        """A deadline for a phase that may use this part of the time that is left."""
        return Deadline(self.left * fraction)

    def check(self) -> None:
        """Raise `OutOfBudget` once the moment has passed."""
        if time.monotonic() >= self._moment:
            raise OutOfBudget
