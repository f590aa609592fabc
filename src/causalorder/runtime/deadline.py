"""The clock that every engine looks at."""

import math
import time

from causalorder.runtime.arguments import seconds_allowed


class OutOfBudget(Exception):
    """A phase ran out of time or room. The caller falls back on what it has."""


class Deadline:
    """A moment `seconds` from now; by default, never."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._moment = time.monotonic() + seconds

    @classmethod
    def after(cls, time_limit: float | None) -> Deadline:
        """The deadline for a user's `time_limit`, which is checked. None is no limit."""
        return cls(seconds_allowed(time_limit))

    @property
    def passed(self) -> bool:
        """Whether the moment has come."""
        return self.left <= 0

    @property
    def left(self) -> float:
        """Seconds to go; negative once the moment has passed."""
        return self._moment - time.monotonic()

    def share(self, fraction: float) -> Deadline:
        """A deadline for a phase that may use this part of the time that is left."""
        return Deadline(self.left * fraction)

    def check(self) -> None:
        """Raise `OutOfBudget` once the moment has passed."""
        if self.passed:
            raise OutOfBudget
