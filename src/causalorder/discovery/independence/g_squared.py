"""The G-squared test on tables of counts.

Each stratum of the given variables has ``(rows - 1) * (columns - 1)`` degrees of freedom, counting the non-empty rows
and columns of its table. With no degree of freedom at all the data say nothing, and there is no p-value.

Strata are numbered one given variable at a time and kept while the next question shares them, so a test costs about
one pass over the rows. Stratum 0 takes the rows with a missing cell.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from causalorder.compiled import kernel
from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.errors import InputError
from causalorder.table import DataTable

MOST_LEVELS = 255
_SPARSE_STRATA = 256


class GSquared(IndependenceTest):
    """For discrete columns."""

    name = "g-squared"
    first_batch = 64

    def __init__(self, table: DataTable) -> None:
        self._codes = np.empty((len(table.names), table.n_rows), dtype=np.uint8)
        self._levels = np.empty(len(table.names), dtype=np.int64)
        for j, name in enumerate(table.names):
            codes = table.codes(name)
            self._levels[j] = levels = max(codes.max() + 1, 1)
            if levels > MOST_LEVELS:
                raise InputError(
                    f"The column {name!r} has {levels:,} categories and the limit is {MOST_LEVELS}; "
                    "merge some, or treat it as continuous."
                )
            self._codes[j] = np.where(codes < 0, levels, codes)
        counts = np.arange(table.n_rows + 1.0)
        self._n_log_n = counts * np.log(np.maximum(counts, 1.0))

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """P-values."""
        statistic, freedom = np.zeros(len(questions)), np.zeros(len(questions))
        _statistics(self._codes, self._levels, self._n_log_n, questions, statistic, freedom)
        return np.where(freedom > 0, chdtrc(freedom, np.maximum(statistic, 0.0)), np.nan)


@kernel
def _refine(
    strata: NDArray[np.uint32], count: int, codes: NDArray[np.uint8], levels: int, out: NDArray[np.uint32]
) -> int:
    """Split each of strata 1 to `count` by `codes`. Gives the new count."""
    step = np.uint32(levels)
    for i in range(len(codes)):
        out[i] = np.uint32((strata[i] - np.uint32(1)) * step + codes[i] + np.uint32(1))
        if strata[i] == 0 or codes[i] == step:
            out[i] = 0
    return count * levels


@kernel
def _renumber(strata: NDArray[np.uint32], count: int) -> int:
    """Number only the strata that have rows. Gives their count."""
    numbers = np.zeros(count + 1, np.uint32)
    for i in range(len(strata)):
        numbers[strata[i]] = 1
    numbers[0] = used = 0
    for stratum in range(1, count + 1):
        used += numbers[stratum]
        numbers[stratum] = used
    for i in range(len(strata)):
        strata[i] = numbers[strata[i]]
    return used


@kernel
def _statistics(
    codes: NDArray[np.uint8],
    levels: NDArray[np.int64],
    n_log_n: NDArray[np.float64],
    questions: Questions,
    statistic: NDArray[np.float64],
    freedom: NDArray[np.float64],
) -> None:
    size, rows = questions.shape[1] - 2, codes.shape[1]
    strata = np.ones((size + 2, rows), np.uint32)  # by the first 0, 1, ... given variables, and last by x as well
    counts, held = np.ones(size + 2, np.int64), np.full(size + 1, -1)
    column_sums = np.zeros(MOST_LEVELS, np.uint32)
    for t in range(len(questions)):
        changed = False
        for k in range(size + 1):
            variable = questions[t, k + 2 if k < size else 0]
            if changed or variable != held[k]:
                changed, held[k] = True, variable
                counts[k + 1] = _refine(strata[k], counts[k], codes[variable], levels[variable], strata[k + 1])
                if k < size and counts[k + 1] > _SPARSE_STRATA:
                    counts[k + 1] = _renumber(strata[k + 1], counts[k + 1])
        x_levels, y_levels = levels[questions[t, 0]], levels[questions[t, 1]]
        if counts[size + 1] * y_levels > 64 * rows + (1 << 20):
            continue  # nearly every cell would be empty
        table = np.zeros((counts[size + 1] + 1, y_levels + 1), np.uint32)
        lines, y = strata[size + 1], codes[questions[t, 1]]
        for i in range(rows):
            table[lines[i], y[i]] += 1
        half, degrees = 0.0, 0
        for stratum in range(counts[size]):
            total = filled_rows = filled_columns = 0
            for line in range(1 + stratum * x_levels, 1 + (stratum + 1) * x_levels):
                row_sum = 0
                for column in range(y_levels):
                    cell = table[line, column]
                    row_sum += cell
                    column_sums[column] += cell
                    half += n_log_n[cell]
                half -= n_log_n[row_sum]
                total += row_sum
                filled_rows += row_sum > 0
            for column in range(y_levels):
                half -= n_log_n[column_sums[column]]
                filled_columns += column_sums[column] > 0
                column_sums[column] = 0
            half += n_log_n[total]
            degrees += (filled_rows - 1) * (filled_columns - 1) if total else 0
        statistic[t], freedom[t] = 2 * half, degrees
