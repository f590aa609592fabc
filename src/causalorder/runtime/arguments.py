"""Checks on settings."""

import functools
import inspect
import math
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

from causalorder.errors import InputError
from causalorder.runtime.names import require_known


def suggests_keywords[**Parameters, Result](function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Answer a misspelt keyword with the nearest one. The function's signature stays as it is."""
    known = list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters)

    @functools.wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        require_known(keywords, known, "The option", f"those of {function.__name__}")
        return function(*arguments, **keywords)

    return checked


def settings_among[Result](arguments: Mapping[str, Any], kind: type[Result]) -> Result:
    """The dataclass `kind`, from a function's `arguments`, among which is each of its fields."""
    return kind(**{field.name: arguments[field.name] for field in fields(kind)})  # type: ignore[arg-type]


def checked_number(name: str, value: Any, low: float, high: float = math.inf, *, inclusive: bool = True) -> float:
    """A setting as a float, refused unless it lies between `low` and `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and (low <= value <= high if inclusive else low < value < high or value == high == math.inf):
        return float(value)
    rule = f"between {low:g} and {high:g}" if high < math.inf else f"{'at least' if inclusive else 'above'} {low:g}"
    raise InputError(f"{name} must be a number {rule}, not {value!r}.")


def checked_whole(name: str, value: Any, low: float, high: float = math.inf) -> int:
    """A setting as an int, refused unless it is a whole number from `low` to `high`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    rule = f"from {low:,} to {high:,}" if high < math.inf else f"of at least {low:,}"
    raise InputError(f"{name} must be a whole number {rule}, not {value!r}.")


def checked_workers(n_jobs: Any) -> int:
    """A number of workers. -1 is all cores, -2 all but one, and so on."""
    if isinstance(n_jobs, Integral) and n_jobs != 0:
        return int(n_jobs)
    raise InputError(f"The number of workers (n_jobs) must be a positive whole number, or -1 for all, not {n_jobs!r}.")


def seconds_allowed(time_limit: float | None) -> float:
    """A time limit as seconds. None is no limit."""
    return math.inf if time_limit is None else checked_number("time_limit", time_limit, 0, inclusive=False)
