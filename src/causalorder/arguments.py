"""Checks on numerical settings."""

import math
from numbers import Real
from typing import Any

from causalorder.errors import InputError


def checked_number(name: str, value: Any, low: float, high: float = math.inf, *, inclusive: bool = True) -> float:
    """A setting as a float, refused unless it lies between `low` and `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and (low <= value <= high if inclusive else low < value < high or value == high == math.inf):
        return float(value)
    rule = f"between {low:g} and {high:g}" if high < math.inf else f"{'at least' if inclusive else 'above'} {low:g}"
    raise InputError(f"{name} must be a number {rule}, not {value!r}.")


def seconds_allowed(time_limit: float | None) -> float:
    """A time limit as seconds. None is no limit."""
    return math.inf if time_limit is None else checked_number("time_limit", time_limit, 0, inclusive=False)
