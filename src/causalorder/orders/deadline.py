"""The clock that every phase of a search looks at."""

import math
import time
from numbers import Real

from causalorder.errors import InputError


class OutOfBudget(Exception):
    """A phase ran out of time or room. The caller falls back on what it has."""


class Deadline:
    """A moment `seconds` from now; None is never."""

    def __init__(self, seconds: float | None = None) -> None:
        self._moment = math.inf if seconds is None else time.monotonic() + seconds

    @classmethod
    def of(cls, time_limit: float | None) -> "Deadline":
        """Start the clock on a user's time limit."""
        if time_limit is not None and not (isinstance(time_limit, Real) and time_limit > 0):
            raise InputError(f"The time limit must be a positive number of seconds, not {time_limit!r}.")
        return cls(time_limit)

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
