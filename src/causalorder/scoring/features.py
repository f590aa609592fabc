"""Columns as regression features, grouped into terms that a child takes or leaves whole.

Variable i's plain term is term i: the standardised column, or the contrasts of a category. A continuous variable may
have a second term, its curve, which is the part of a cubic spline that the plain term does not explain. Each
variable's features are orthonormal, so nothing depends on units or on the coding of categories.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from causalorder.data.encoding import contrasts
from causalorder.data.table import DataTable
from causalorder.errors import InputError
from causalorder.numerics.arrays import Floats, Indices
from causalorder.numerics.splines import Curve

SAMPLE_ROWS = 10_000  # enough for knots and for the shape of noise
MAX_FEATURES = 10_000  # their covariance takes 800 MB
_CELLS_IN_A_BLOCK = 1 << 21  # bounds memory, whatever the number of rows


@dataclass(frozen=True)
class Features:
    """The features of one table.

    Attributes:
        gram: Their covariance, over all rows.
        starts: Term t is the features from ``starts[t]`` up to ``starts[t + 1]``.
        owners: The variable of each term.
        values: Features by rows: all rows of a mixed table, a sample of a continuous one, and none if not wanted.
    """

    gram: Floats
    starts: Indices
    owners: Indices
    values: Floats

    @classmethod
    def linear(cls, table: DataTable) -> Features:
        """Plain terms alone, for a table that is not mixed."""
        size = len(table.names)
        if table.discrete.all():  # this only chooses the first order, which should not depend on names or codes
            codes = {name: table.codes(name) for name in table.names}
            commonest = {name: column == np.bincount(column).argmax() for name, column in codes.items()}
            table = DataTable(pd.DataFrame(commonest, dtype=float), {}, {})
        return cls(np.ascontiguousarray(table.correlation), np.arange(size + 1), np.arange(size), np.empty((size, 0)))

    @classmethod
    def of(cls, table: DataTable, sample: DataTable, curved: Collection[int]) -> Features:
        """Plain terms, and curves for the `curved` variables, with knots at the quantiles of `sample`."""
        size = len(table.names)
        degrees = min(round(table.n_rows**0.2), 8, MAX_FEATURES // size - 1)
        wanted = curved if degrees >= 2 else ()
        splines = {i: Curve.through(sample.numbers(table.names[i]), degrees) for i in sorted(wanted)}
        splines = {i: spline for i, spline in splines.items() if spline.rotation.size}
        widths = [max(len(table.levels(name)) - 1, 1) if name in table.labels else 1 for name in table.names]
        starts = np.cumsum([0, *widths, *(len(spline.rotation) for spline in splines.values())])
        if starts[-1] > 2 * MAX_FEATURES:
            raise InputError(
                f"The columns and their categories make {starts[-1]:,} features and the limit is "
                f"{2 * MAX_FEATURES:,}; merge categories or choose fewer columns."
            )

        def features(rows: DataTable) -> Floats:
            plain = [contrasts(rows.codes(n)) if n in rows.labels else rows.numbers(n)[None] for n in rows.names]
            return np.concatenate([*plain, *(spline(plain[i][0]) for i, spline in splines.items())])

        kept = table if table.discrete.any() else sample
        values = features(kept)
        centre = values[:, :1] + (values - values[:, :1]).mean(axis=1, keepdims=True)  # exact for a constant
        values -= centre
        if kept is table:
            covariance = values @ values.T / table.n_rows
        elif not splines:
            covariance = table.covariance
        else:
            covariance, means = np.zeros((len(values), len(values))), np.zeros(len(values))
            for rows in np.array_split(np.arange(table.n_rows), 1 + table.n_rows * len(values) // _CELLS_IN_A_BLOCK):
                block = features(table.take(rows)) - centre
                covariance += block @ block.T / table.n_rows
                means += block.sum(axis=1) / table.n_rows
            covariance -= np.outer(means, means)
        spread = np.sqrt(np.maximum(np.diag(covariance), 1e-300))
        values /= spread[:, None]
        owners = np.array([*range(size), *splines], dtype=np.int64)
        return cls(covariance / spread / spread[:, None], starts, owners, values)


def most_features(n_rows: int) -> int:
    """The most features that a child may take, so that it cannot fit its rows by chance."""
    return max(n_rows // 4, 1)


def edge_price(size: int) -> float:
    """The prior odds against each edge, in BIC's units: the more variables, the more edges pass by chance."""
    return 2 * math.log(max((size - 1) / 2, 1))


def by_rank(table: DataTable, names: Collection[str]) -> DataTable:
    """The table with these columns as normal scores. Tied cells get the mean score of their ranks."""
    if not names:
        return table
    scores, frame = ndtri((np.arange(table.n_rows) + 0.5) / table.n_rows), table.frame.copy(deep=False)
    for name in names:
        _, level, times = np.unique(table.numbers(name), return_inverse=True, return_counts=True)
        frame[name] = (np.add.reduceat(scores, np.cumsum(times) - times) / times)[level]
    return replace(table, frame=frame)


def sample_of(table: DataTable) -> DataTable:
    """At most `SAMPLE_ROWS` rows, evenly spaced along the sum of the standardised columns, whatever the row order."""
    if table.n_rows <= SAMPLE_ROWS:
        return table
    spreads = dict(zip(table.names, np.sqrt(np.maximum(np.diag(table.covariance), 1e-300)), strict=True))
    weights = [0.0 if name in table.labels else 1 / spreads[name] for name in table.columns]
    key = table.frame.to_numpy(dtype=np.float64) @ np.array(weights)
    for codes in map(table.codes, sorted(table.labels)):
        counts = np.bincount(codes)[codes] + codes / table.n_rows  # so that a category's name only breaks ties
        key += counts / (counts.std() or 1.0)
    ranks = (np.arange(SAMPLE_ROWS) + 0.5) * table.n_rows / SAMPLE_ROWS
    return table.take(np.sort(np.argsort(key)[ranks.astype(np.int64)]))
