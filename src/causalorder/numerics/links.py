"""The scales on which a model of a mean is additive."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

_LARGEST_LOG = 30.0
"""Beyond this a chance is 0 or 1 to rounding error, and no count is this large."""


@dataclass(frozen=True)
class Link:
    """A canonical link.

    Attributes:
        of: From a mean to the additive scale.
        mean: Back again.
        slope: Of `mean`, as a function of the mean. It is also the variance that the scale expects there.
    """

    name: Literal["identity", "logit", "log"]
    of: Callable[[Any], Any]
    mean: Callable[[Any], Any]
    slope: Callable[[Any], Any]


def _same(values: Any) -> Any:
    return values


def _log(means: Any) -> Any:
    return np.log(np.maximum(means, math.exp(-_LARGEST_LOG)))


def _exp(logs: Any) -> Any:
    return np.exp(np.clip(logs, -_LARGEST_LOG, _LARGEST_LOG))


def _logit(chances: Any) -> Any:
    return _log(chances) - _log(1 - chances)


def _chance(logits: Any) -> Any:
    return 1 / (1 + _exp(-logits))


def _binomial_variance(chances: Any) -> Any:
    return chances * (1 - chances)


IDENTITY = Link("identity", _same, _same, np.ones_like)
LOGIT = Link("logit", _logit, _chance, _binomial_variance)
LOG = Link("log", _log, _exp, _same)
