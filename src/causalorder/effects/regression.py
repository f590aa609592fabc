"""Linear regression on many adjustment sets at once.

The rows are read once, into the Gram matrix of all model columns. Each set then costs a Cholesky factor of its own
columns, of which it reuses the part shared with the set before; sorted sets share most. A column that earlier ones
determine is skipped. Classical errors need nothing more. Robust errors need each set's residuals, which are matrix
products over blocks of rows that stay in the processor's cache.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from causalorder.data.table import COLLINEAR
from causalorder.effects.influence import Fits, moments, small_sample
from causalorder.effects.sample import Floats, Sample

_ROWS_IN_A_BLOCK = 512
_steps_before_compiling = 300_000


class Regression:
    """The least-squares fits of one sample."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._scaled = sample.columns if (sample.weights == 1).all() else sample.columns * np.sqrt(sample.weights)
        self._gram = self._scaled @ self._scaled.T / sample.n_rows

    def fit(self, members: NDArray[np.bool_], robust: bool) -> Fits:
        """Fit the sets in the rows of `members`. One that leaves the treatment no variation gives NaN."""
        sample = self._sample
        n, scales = sample.n_rows, sample.scales[sample.treated]
        included = np.ascontiguousarray(members[:, sample.owner])
        directions = np.zeros((len(members), len(scales) + 1, len(self._gram)))
        ranks = np.zeros(len(members), dtype=np.int64)
        _solver(len(members), len(self._gram))(self._gram, included, directions, ranks)
        estimable = (ranks > 0) & (ranks + 1 < n)
        freedom = np.where(estimable, n - ranks - 1, 1)
        projections = directions @ self._gram[-1]
        differences = projections[:, 1:] / scales
        offsets = sample.centres[sample.treated] if sample.levels else np.zeros(1)
        values = np.column_stack([sample.centres[-1] - differences @ offsets, differences])
        variances, covariances = np.zeros_like(values), np.zeros_like(values)
        if robust:
            directions[:, 1:] /= scales[:, None] * n
            for influence, starts in self._influences(directions, differences, offsets):
                squares, products = moments(influence, starts)
                variances[:, -squares.shape[1] :] += squares
                covariances[:, -squares.shape[1] :] += products
            factor, freedom = small_sample(sample, freedom)
            variances, covariances = variances * factor[:, None], covariances * factor[:, None]
        else:
            inverse = np.diagonal(directions[:, 1:, sample.treated], axis1=1, axis2=2)
            variances[:, 1:] = inverse / scales**2 * (np.maximum(projections[:, 0], 0) / freedom)[:, None]
        values[~estimable] = np.nan
        return Fits(values, variances, covariances, freedom)

    def _influences(
        self, directions: Floats, differences: Floats, offsets: Floats
    ) -> Iterator[tuple[Floats, NDArray[np.intp] | None]]:
        """Each block of rows' influence on the differences and, before them for a binary outcome, the base risk."""
        sample = self._sample
        flat = directions.reshape(-1, directions.shape[-1])
        for rows, starts in _blocks(sample):
            block = self._scaled[:, rows]
            projected = (flat @ block).reshape(*directions.shape[:2], -1)
            influence = projected[:, 1:]
            influence *= projected[:, :1]
            if sample.event is not None:
                base = np.broadcast_to(block[-1], projected[:, 0].shape)
                if sample.levels:
                    base = base - (differences * sample.scales[sample.treated]) @ block[sample.treated]
                projected[:, 0] = base * (np.sqrt(sample.weights[rows]) / sample.n_rows) - offsets @ influence
                influence = projected
            yield influence, starts


def _blocks(sample: Sample) -> Iterator[tuple[slice, NDArray[np.intp] | None]]:
    """Blocks of rows that split no cluster, with where the clusters start in each."""
    if (starts := sample.cluster_starts) is None:
        yield from ((slice(row, row + _ROWS_IN_A_BLOCK), None) for row in range(0, sample.n_rows, _ROWS_IN_A_BLOCK))
        return
    edges = np.append(starts, sample.n_rows)
    firsts = np.flatnonzero(np.diff(starts // _ROWS_IN_A_BLOCK, prepend=-1)).tolist()
    for first, end in pairwise([*firsts, len(starts)]):
        yield slice(edges[first], edges[end]), starts[first:end] - starts[first]


def _solver(sets: int, columns: int) -> Callable[..., None]:
    """`_solve` as plain Python until it has cost a fraction of what loading numba does. The digits are the same."""
    global _steps_before_compiling
    _steps_before_compiling -= sets * columns**2 + columns**3 // 3
    return _solve if _steps_before_compiling > 0 else _compiled()


@cache
def _compiled() -> Callable[..., None]:
    from causalorder.runtime.compiled import kernel

    return kernel(_solve)


def _solve(gram: Floats, included: NDArray[np.bool_], directions: Floats, ranks: NDArray[np.int64]) -> None:
    """For each set, the combination of columns that is its residual, then the treatment's rows of its inverse Gram.

    `ranks` gets the number of independent columns, and stays 0 where the treatment's are not among them.
    """
    size, terms, width = len(gram), included.shape[1], directions.shape[1]
    factor = np.zeros((size, size))
    kept = np.zeros(size, dtype=np.int64)
    solution = np.zeros(size)
    rank = 0
    for s in range(len(included)):
        shared = 0
        while s > 0 and shared < terms and included[s, shared] == included[s - 1, shared]:
            shared += 1
        while rank > 0 and kept[rank - 1] >= shared:
            rank -= 1
        for column in range(shared, size):
            if column < terms and not included[s, column]:
                continue
            left = gram[column, column]
            for i in range(rank):
                entry = gram[column, kept[i]]
                for j in range(i):
                    entry -= factor[rank, j] * factor[i, j]
                factor[rank, i] = entry / factor[i, i]
                left -= factor[rank, i] * factor[rank, i]
            if column < size - 1 and left > COLLINEAR:
                factor[rank, rank] = np.sqrt(left)
                kept[rank] = column
                rank += 1
        first = rank - width + 1
        if first < 0 or kept[first] != terms:
            continue
        ranks[s] = rank
        directions[s, 0, size - 1] = 1.0
        for d in range(width):
            for i in range(rank):
                entry = -factor[rank, i] if d == 0 else 1.0 * (i == first + d - 1)
                if d > 0 and i >= first:
                    for j in range(first, i):
                        entry -= factor[i, j] * solution[j]
                    entry /= factor[i, i]
                solution[i] = entry
            for i in range(rank - 1, -1, -1):
                entry = solution[i] / factor[i, i]
                directions[s, d, kept[i]] = entry
                for j in range(i):
                    solution[j] -= factor[i, j] * entry
