"""What a flexible model is to predict, and what it predicts under any treatment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalorder.numerics.arrays import Floats, Indices
from causalorder.numerics.links import Link

_MOST_MODIFIED = 200
"""As many more columns double the time of a wide table's fit."""


@dataclass(frozen=True, eq=False)
class Target:
    """One variable to predict from the covariates.

    Attributes:
        values: With unit variance, if the link is the identity.
        folds: Each row's fold. A row's prediction comes from the other folds.
        treatment: For the outcome, the treatment's own columns, standardised. Otherwise it has no rows.
        cluster_starts: The first row of each cluster, if there are any.
        modifiable: How many of those columns, from the first, are multiplied by every covariate: all of the arms', or
            a dose's line. Selection may multiply any.
        settings: For arms, the treatment's columns in each arm, a row for each. Trees then read the treatment too.
    """

    values: Floats
    link: Link
    weights: Floats
    folds: Indices
    treatment: Floats
    cluster_starts: Indices | None
    modifiable: int = 0
    settings: Floats | None = None

    @property
    def n_folds(self) -> int:
        """The number of folds."""
        return int(self.folds.max()) + 1


class Term(NamedTuple):
    """A model column: `base`, times the treatment's column number `times` unless that is None."""

    base: NDArray[np.floating]
    times: int | None = None

    def at(self, treatment: Floats, rows: Indices | slice) -> NDArray[np.floating]:
        """Its values in these rows."""
        return self.base[rows] if self.times is None else self.base[rows] * treatment[self.times, rows]


def matrix(terms: Sequence[Term], treatment: Floats, rows: Indices | slice) -> Floats:
    """The terms' values in these rows."""
    return np.array([term.at(treatment, rows) for term in terms], dtype=np.float64)


def always(target: Target) -> list[Term]:
    """The terms of every model: the intercept and the treatment."""
    ones = np.ones(len(target.values), dtype=np.float32)
    return [Term(ones), *(Term(ones, column) for column in range(len(target.treatment)))]


def modified(columns: int, bases: Sequence[NDArray[np.floating]]) -> list[Term]:
    """Each of `bases` times each of the treatment's first `columns`, unless those are too many to afford."""
    if columns * len(bases) > _MOST_MODIFIED:
        return []
    return [Term(base, column) for column in range(columns) for base in bases]


def blocks(rows: Indices, columns: int) -> Iterator[Indices]:
    """The rows in runs whose model columns take some tens of megabytes, whatever their number."""
    step = max((1 << 21) // columns, 1024)
    return (rows[start : start + step] for start in range(0, len(rows), step))


class Prediction(NamedTuple):
    """Each row's prediction on the link's scale, which is straight in the treatment's columns."""

    at_zero: Floats
    slopes: Floats

    def at(self, treatment: Floats) -> Floats:
        """Under this treatment: a column for each row, or one for all."""
        return self.at_zero + (self.slopes * treatment).sum(axis=0)
