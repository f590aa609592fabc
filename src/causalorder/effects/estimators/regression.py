"""Linear regression on many adjustment sets at once.

The rows are read once, into the Gram matrix of all model columns. Each set then costs a Cholesky factor of its own
columns, of which it reuses the part shared with the set before; sorted sets share most. A column that earlier ones
determine is skipped. Classical errors need nothing more. Influences need each set's residuals, which are matrix
products over blocks of rows that stay in the processor's cache.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from causalorder.data.table import COLLINEAR
from causalorder.effects.design.design import Design
from causalorder.effects.design.treatments import Arms
from causalorder.effects.estimators.protocol import Estimator, Fit, Influence
from causalorder.effects.method import Method
from causalorder.numerics.arrays import Flags, Floats

_STEPS_WORTH_COMPILING = 100_000
"""Plain Python takes about a tenth of a second for this many, which is less than loading numba does."""


class Regression(Estimator):
    """Least squares, with one effect for everyone."""

    leans_on = "outcome"
    takes_interactions = True
    has_classical_errors = True

    def __init__(self, design: Design, method: Method) -> None:
        self.design, self.method = design, method
        self._scaled = design.columns if (design.weights == 1).all() else design.columns * np.sqrt(design.weights)
        self._gram = self._scaled @ self._scaled.T / design.n_rows

    @classmethod
    def stand_in(cls, design: Design, method: Method) -> Method | None:
        """With interactions no one coefficient is the effect, and without them all populations would be alike."""
        if method.population != "all":
            return replace(method, estimator="standardisation", interactions=method.interactions or True)
        return replace(method, estimator="standardisation") if design.interacting.any() else None

    def description(self) -> str:
        return "Linear regression without interactions, which takes the effect to be the same for everyone"

    def most_sets(self) -> int:
        """A set takes up to the cube of the columns in steps."""
        return max(200, int(1e11 / len(self._gram) ** 3))

    def fit(self, members: Flags) -> Fit:
        """One that leaves the treatment no variation gives NaN."""
        design, size = self.design, len(self._gram)
        n, scales = design.n_rows, design.scales[design.treated]
        included = np.ascontiguousarray(members[:, design.owner])
        directions = np.zeros((len(members), len(scales) + 1, size))
        ranks = np.zeros(len(members), dtype=np.int64)
        solve = _solve if len(members) * size**2 + size**3 // 3 < _STEPS_WORTH_COMPILING else _compiled_solve()
        solve(self._gram, included, directions, ranks)
        projections = directions @ self._gram[-1]
        differences = projections[:, 1:] / scales
        offsets = design.centres[design.treated] if isinstance(design.treatment, Arms) else np.zeros(1)
        values = np.column_stack([design.centres[-1] - differences @ offsets, differences])
        values[(ranks == 0) | (ranks + 1 >= n)] = np.nan
        inverse = np.diagonal(directions[:, 1:, design.treated], axis1=1, axis2=2)
        classical = inverse / scales**2 * (np.maximum(projections[:, 0], 0) / np.maximum(n - ranks - 1, 1))[:, None]
        directions[:, 1:] /= scales[:, None] * n
        return Fit(values, ranks + 1, partial(self._influence, directions, differences, offsets), classical)

    def _influence(self, directions: Floats, differences: Floats, offsets: Floats, rows: slice) -> Influence:
        design, block = self.design, self._scaled[:, rows]
        projected = (directions.reshape(-1, len(block)) @ block).reshape(*directions.shape[:2], -1)
        on_differences = projected[:, 1:]
        on_differences *= projected[:, :1]
        if not design.outcome.family.has_ratios:
            return Influence(None, on_differences)
        untreated = block[-1:]
        if isinstance(design.treatment, Arms):
            untreated = untreated - (differences * design.scales[design.treated]) @ block[design.treated]
        on_reference = untreated * (np.sqrt(design.weights[rows]) / design.n_rows) - offsets @ on_differences
        return Influence(on_reference[:, None], on_differences)


@cache
def _compiled_solve() -> Callable[..., None]:
    """It gives the same digits."""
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
