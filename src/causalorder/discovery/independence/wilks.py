"""Wilks' lambda: how much of y is left unexplained by x, once both are regressed on the given variables.

A category enters as an indicator for each level but the first, so its coding does not matter. Cross-products are
summed once over all rows. A test takes out the rows that miss one of its own variables, so it costs what is missing.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.data.encoding import indicators
from causalorder.data.table import COLLINEAR, DataTable
from causalorder.discovery.independence.base import Questions
from causalorder.errors import InputError
from causalorder.runtime.compiled import kernel

MOST_REGRESSORS = 10_000  # their products take 800 MB
_ROWS_IN_A_BLOCK = 8192  # bounds memory, whatever the number of rows


class Regressions:
    """Linear regressions among the variables of `table`, each on the rows that are complete for it."""

    def __init__(self, table: DataTable, as_category: NDArray[np.bool_]) -> None:
        widths = [
            max(len(table.labels[name]) - 1, 1) if category else 1
            for name, category in zip(table.names, as_category, strict=True)
        ]
        self._starts = np.cumsum([1, *widths])
        if self._starts[-1] > MOST_REGRESSORS:
            raise InputError(
                f"The columns have {self._starts[-1]:,} levels in all and the limit is {MOST_REGRESSORS:,}; "
                "merge rare categories."
            )
        self._columns: list[tuple[NDArray[Any], float]] = [
            (table.codes(name).astype(np.int16), 0.0) if category else (values := table.numbers(name), _centre(values))
            for name, category in zip(table.names, as_category, strict=True)
        ]
        self._products = np.zeros((self._starts[-1], self._starts[-1]))
        for start in range(0, table.n_rows, _ROWS_IN_A_BLOCK):
            block = self._design(np.arange(start, min(start + _ROWS_IN_A_BLOCK, table.n_rows)))
            self._products += block @ block.T
        gaps = [np.flatnonzero(np.isnan(table.numbers(name))) for name in table.names]
        incomplete, self._gaps = np.unique(np.concatenate(gaps), return_inverse=True)
        self._incomplete = self._design(incomplete)
        self._gap_starts = np.cumsum([0, *map(len, gaps)])

    def compare(self, questions: Questions) -> NDArray[np.float64]:
        """Four rows: lambda (NaN if x or y is fixed by the given), the ranks of x and y, and the residual freedom."""
        results = np.empty((4, len(questions)))
        widest = 1 + int(np.sort(np.diff(self._starts))[-questions.shape[1] :].sum())
        gaps = self._incomplete, self._gaps, self._gap_starts
        _compare(self._products, self._starts, *gaps, widest, questions, results)
        return results

    def _design(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """The intercept and each regressor on these rows, with 0 for a missing cell."""
        design = np.zeros((self._starts[-1], len(rows)))
        design[0] = 1.0
        for (values, centre), (start, end) in zip(self._columns, pairwise(self._starts.tolist()), strict=True):
            cells = values[rows]
            if cells.dtype == np.int16:
                design[start:end] = indicators(cells, end - start + 1, without_first=True)
            else:
                design[start] = np.where(np.isnan(cells), 0.0, cells - centre)
        return design


def _centre(values: NDArray[np.float64]) -> float:
    present = values[~np.isnan(values)]
    return float(present.mean()) if len(present) else 0.0


@kernel
def _eliminate(block: NDArray[np.float64], floors: NDArray[np.float64], first: int, stop: int, width: int) -> int:
    """Regress the later columns of a lower triangle on columns `first` to `stop`. Gives the rank of those."""
    rank = 0
    for pivot in range(first, stop):
        if block[pivot, pivot] > floors[pivot]:
            rank += 1
            for i in range(pivot + 1, width):
                weight = block[i, pivot] / block[pivot, pivot]
                for j in range(pivot + 1, i + 1):
                    block[i, j] -= weight * block[j, pivot]
    return rank


@kernel
def _compare(
    products: NDArray[np.float64],
    starts: NDArray[np.int64],
    design: NDArray[np.float64],
    gaps: NDArray[np.int64],
    gap_starts: NDArray[np.int64],
    widest: int,
    questions: Questions,
    results: NDArray[np.float64],
) -> None:
    columns, floors, cells = np.zeros(widest, np.int64), np.zeros(widest), np.zeros(widest)
    block, without_x = np.zeros((widest, widest)), np.zeros((widest, widest))
    dropped_in = np.full(design.shape[1], -1)
    count = questions.shape[1]
    for t in range(len(questions)):
        width, x_start, y_start = 1, 0, 0
        for place in range(count):  # the intercept, the given, x, y
            variable = questions[t, (place + 2) % count]
            x_start, y_start = y_start, width
            for column in range(starts[variable], starts[variable + 1]):
                columns[width] = column
                width += 1
        for i in range(width):
            floors[i] = COLLINEAR * products[columns[i], columns[i]]
            for j in range(i + 1):
                block[i, j] = products[columns[i], columns[j]]
        for place in range(count):
            for gap in range(gap_starts[questions[t, place]], gap_starts[questions[t, place] + 1]):
                row = gaps[gap]
                if dropped_in[row] != t:
                    dropped_in[row] = t
                    for i in range(width):
                        cells[i] = design[columns[i], row]
                        for j in range(i + 1):
                            block[i, j] -= cells[i] * cells[j]
        results[3, t] = block[0, 0] - _eliminate(block, floors, columns[0], x_start, width)
        for i in range(y_start, width):
            for j in range(y_start, i + 1):
                without_x[i, j] = block[i, j]
        results[1, t] = _eliminate(block, floors, x_start, y_start, width)
        results[2, t] = _eliminate(without_x, floors, y_start, width, width)
        _eliminate(block, floors, y_start, width, width)
        unexplained = 1.0 if results[1, t] > 0 and results[2, t] > 0 else np.nan
        for i in range(y_start, width):
            if without_x[i, i] > floors[i]:
                unexplained *= block[i, i] / without_x[i, i] if block[i, i] > floors[i] else 0.0
        results[0, t] = unexplained
