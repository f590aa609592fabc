"""The columns that flexible models make of a covariate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.data.encoding import indicators
from causalorder.numerics.arrays import Floats, Indices
from causalorder.numerics.splines import natural_spline

Singles = NDArray[np.float32]

_MOST_POSSIBLE_CODES = 30
"""Whole numbers with up to this many values may be codes, so each value also gets an indicator."""
FEWEST_ROWS_IN_A_LEVEL = 5
"""An indicator or a step with fewer rows on one side would only fit their noise."""
_FARTHEST = 4.0
"""In standard deviations. Powers and products stop growing there, so that one outlier cannot lead them."""
_SPLINE_KNOTS = np.linspace(0, 1, 5)
_BENDS = (0.25, 0.5, 0.75)
_STEPS = np.arange(1, 16) / 16
_PRIOR_ROWS = 2.0
"""A group's mean is drawn towards the overall mean as if it had this many more rows there."""


class Shape(IntEnum):
    """How a factor depends on its covariate, the plainest first."""

    LINE = 0
    CURVE = 1
    LOCAL = 2


@dataclass(frozen=True, eq=False)
class Factor:
    """A function of one covariate. Terms are factors and products of them."""

    column: Singles
    shape: Shape
    function: Callable[[Singles], NDArray[Any]]
    is_step: bool = False

    @classmethod
    def step(cls, column: Singles, above: float) -> Factor:
        """1 where `column` is `above` some value, and otherwise 0."""
        return cls(column, Shape.LOCAL, partial(np.less, above), is_step=True)

    def values(self, rows: Indices | slice = slice(None)) -> Singles:
        """Its values, not yet standardised."""
        return self.function(self.column[rows]).astype(np.float32, copy=False)


@dataclass(frozen=True, eq=False)
class Features:
    """The columns of some covariates, a row of each array for each column.

    Attributes:
        lines: Standardised numbers, and indicators of categories. Trees read these too.
        curves: Squares and splines of the numbers, and indicators of numbers that may be codes.
        factors: What `selection` chooses among.
        levels: Further indicators, which only the weights see.
        groups: The codes of each category that has too many levels for indicators.
    """

    lines: Sequence[Singles] = ()
    curves: Sequence[Singles] = ()
    factors: Sequence[Factor] = ()
    levels: Sequence[Singles] = ()
    groups: Sequence[Indices] = ()

    @classmethod
    def joined(cls, parts: Sequence[Features]) -> Features:
        """The columns of all `parts`."""
        return cls(
            [column for part in parts for column in part.lines],
            [column for part in parts for column in part.curves],
            [factor for part in parts for factor in part.factors],
            [column for part in parts for column in part.levels],
            [codes for part in parts for codes in part.groups],
        )

    @classmethod
    def of_category(cls, codes: Indices) -> Features:
        """An indicator for each level; of two, for one."""
        count = int(codes.max()) + 1
        lines = [standardised(level) for level in indicators(codes, count, without_first=count <= 2)]
        return cls(lines, factors=[Factor(line, Shape.LINE, _itself) for line in lines])

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Features:
        """A line, and curves if there are more than two values."""
        values, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
        if len(values) <= 2:
            return cls.of_category(codes)
        line, n = standardised(numbers), len(numbers)
        below = np.cumsum(counts)
        ranks = ((below - counts / 2) / n).astype(np.float32)[codes]
        factors = [
            Factor(line, Shape.LINE, _itself),
            Factor(line, Shape.CURVE, partial(_power, 2)),
            Factor(line, Shape.LOCAL, partial(_power, 3)),
            Factor(ranks, Shape.LOCAL, _itself),
        ]
        roomy = np.flatnonzero(np.minimum(below, n - below) >= FEWEST_ROWS_IN_A_LEVEL)

        def cuts(shares: Sequence[float] | Floats) -> list[int]:
            return np.intersect1d(np.searchsorted(below, np.multiply(shares, n)), roomy).tolist()

        first_rows = np.argsort(codes, kind="stable")[below - counts]
        factors += [Factor.step(ranks, ranks[first_rows[cut]]) for cut in cuts(_STEPS)]
        factors += [Factor(line, Shape.LOCAL, partial(_bend, line[first_rows[cut]])) for cut in cuts(_BENDS)]
        curves = [standardised(_power(2, line))]
        if len(values) <= _MOST_POSSIBLE_CODES and (values == np.floor(values)).all():
            common = np.flatnonzero(counts >= FEWEST_ROWS_IN_A_LEVEL)
            curves += list((indicators(codes, len(values))[common] * np.float32(2)).astype(np.float32))
            factors += [
                Factor(ranks, Shape.LOCAL, partial(np.equal, ranks[first_rows[level]]))
                for level in common
                if counts[level] * _MOST_POSSIBLE_CODES >= n
            ]
        else:
            spline = natural_spline((below - counts / 2) / n, _SPLINE_KNOTS).astype(np.float32)
            curves += [standardised(row[codes]) for row in spline]
        return cls([line], curves, factors)

    @classmethod
    def of_codes(cls, codes: Indices, numbers: Floats) -> Features:
        """A category of numbers. The models may use their order, and the weights balance each level all the same."""
        ordered = cls.of_numbers(numbers)
        return replace(ordered, levels=cls.of_category(codes).lines[1:]) if ordered.curves else ordered

    @classmethod
    def of_groups(cls, codes: Indices, targets: Sequence[Floats], folds: Indices) -> Features:
        """A category of many levels, as the mean of each of `targets` in the group's rows in the other folds."""
        count, cells = int(codes.max()) + 1, codes * (int(folds.max()) + 1) + folds
        others = np.bincount(codes, minlength=count)[codes] - np.bincount(cells)[cells]
        parts = []
        for target in (target - target.mean() for target in targets):
            sums = np.bincount(codes, target, count)[codes] - np.bincount(cells, target)[cells]
            parts.append(cls.of_numbers(sums / (others + _PRIOR_ROWS)))
        return replace(cls.joined(parts), groups=[codes])


def standardised(values: NDArray[Any]) -> Singles:
    """With mean 0 and variance 1, unless it is constant."""
    centred = values - values.mean(dtype=np.float64)
    return (centred / (np.sqrt(centred @ centred / len(centred)) or 1.0)).astype(np.float32)


def _itself(column: Singles) -> Singles:
    return column


def _power(exponent: int, line: Singles) -> Singles:
    near = np.clip(line, -_FARTHEST, _FARTHEST)
    return near * near if exponent == 2 else near * near * near


def _bend(at: float, line: Singles) -> Singles:
    return np.clip(line, at, max(at, _FARTHEST))
