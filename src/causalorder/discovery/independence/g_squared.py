"""The G-squared test on tables of counts.

Each stratum of the given variables has ``(rows - 1) * (columns - 1)`` degrees of freedom, counting the non-empty rows
and columns of its table. With no degree of freedom at all the data say nothing, and there is no p-value.

Rows are sorted into groups by x and then by one given variable at a time, and the groups are kept while the next
question shares them. Counting skips the rows with a variable's commonest value, whose counts are what is left over. So
a test costs less than one pass over the rows. A missing cell is one more value, which the statistic leaves out.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from causalorder.data.table import DataTable
from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.runtime.compiled import kernel

Counts = NDArray[np.uint32]

MOST_LEVELS = 255  # a code and the mark for a blank fit one byte


class GSquared(IndependenceTest):
    """For discrete columns of at most `MOST_LEVELS` levels."""

    name = "g-squared"

    def __init__(self, table: DataTable) -> None:
        count, rows = len(table.names), table.n_rows
        self.first_batch = 1 + 20_000_000 // rows
        self._codes, self._rows = np.empty((count, rows), dtype=np.uint8), np.empty((count, rows), dtype=np.uint32)
        self._starts = np.zeros((count, MOST_LEVELS + 2), dtype=np.int64)
        self._levels, self._widths, self._commonest = np.empty((3, count), dtype=np.int64)
        for j, name in enumerate(table.names):
            codes = table.codes(name)
            levels = codes.max() + 1
            self._codes[j] = np.where(codes < 0, levels, codes)
            self._rows[j] = np.argsort(self._codes[j], kind="stable")
            sizes = np.bincount(self._codes[j])
            self._starts[j, 1 : len(sizes) + 1] = np.cumsum(sizes)
            self._levels[j], self._widths[j], self._commonest[j] = levels, len(sizes), sizes.argmax()
        counts = np.arange(rows + 1.0)
        self._n_log_n = counts * np.log(np.maximum(counts, 1.0))

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """P-values."""
        statistic, freedom = results = np.zeros((2, len(questions)))
        columns = self._codes, self._rows, self._starts, self._levels, self._widths, self._commonest
        _statistics(*columns, self._n_log_n, questions, results)
        return np.where(freedom > 0, chdtrc(freedom, np.maximum(statistic, 0.0)), np.nan)


@kernel
def _cross(
    groups: Counts, sizes: Counts, rows: Counts, starts: NDArray[np.int64], width: int, commonest: int
) -> Counts:
    """Count the rows of each group, for each value in turn of the variable that `rows` and `starts` describe."""
    count = len(sizes)
    table = np.zeros(width * count, np.uint32)
    rest = table[commonest * count :]
    for group in range(count):
        rest[group] = sizes[group]
    for value in range(width):
        if value != commonest:
            line, holders = table[value * count :], rows[starts[value] : starts[value + 1]]
            for i in range(len(holders)):
                line[groups[holders[i]]] += 1
            for group in range(count):
                rest[group] -= line[group]
    return table


@kernel
def _usable_strata(coarser: Counts, levels: int, sizes: Counts, x_width: int) -> Counts:
    """1 for each stratum that has no missing cell and in which x varies. No other adds anything to a test."""
    usable = np.zeros(len(sizes) // x_width, np.uint32)
    for value in range(levels):
        for parent in range(len(coarser)):
            if coarser[parent]:
                stratum, seen = value * len(coarser) + parent, 0
                for x_value in range(x_width):
                    seen += sizes[stratum * x_width + x_value] > 0
                usable[stratum] = seen > 1
    return usable


@kernel
def _drop_empty_strata(groups: Counts, sizes: Counts, usable: Counts, x_width: int) -> int:
    """Renumber in place. A stratum is `x_width` groups in a row. Gives the number of strata left."""
    numbers, kept = np.zeros(len(sizes), np.uint32), 0
    for stratum in range(len(usable)):
        filled = False
        for value in range(x_width):
            group = stratum * x_width + value
            numbers[group], sizes[kept * x_width + value] = kept * x_width + value, sizes[group]
            filled |= sizes[group] > 0
        usable[kept] = usable[stratum]
        kept += filled
    for i in range(len(groups)):
        groups[i] = numbers[groups[i]]
    return kept


@kernel
def _statistic(
    table: Counts, count: int, usable: Counts, x_width: int, x_levels: int, y_levels: int, n_log_n: NDArray[np.float64]
) -> tuple[float, int]:
    """G-squared and its degrees of freedom, from `count` groups' cells for each value of y."""
    half, freedom, x_sums = 0.0, 0, np.zeros(x_levels, np.uint32)
    for stratum in range(len(usable)):
        if not usable[stratum]:
            continue
        total = x_seen = y_seen = 0
        for y_value in range(y_levels):
            y_sum, cells_part, start = 0, 0.0, np.uint64(y_value * count + stratum * x_width)
            for x_value in range(x_levels):
                cell = table[start + np.uint64(x_value)]
                x_sums[x_value] += cell
                y_sum += cell
                cells_part += n_log_n[cell]
            half += cells_part - n_log_n[y_sum]
            total += y_sum
            y_seen += y_sum > 0
        for x_value in range(x_levels):
            half -= n_log_n[x_sums[x_value]]
            x_seen += x_sums[x_value] > 0
            x_sums[x_value] = 0
        half += n_log_n[total]
        freedom += (x_seen - 1) * (y_seen - 1) if total else 0
    return 2 * half, freedom


@kernel
def _statistics(
    codes: NDArray[np.uint8],
    rows: Counts,
    starts: NDArray[np.int64],
    levels: NDArray[np.int64],
    widths: NDArray[np.int64],
    commonest: NDArray[np.int64],
    n_log_n: NDArray[np.float64],
    questions: Questions,
    results: NDArray[np.float64],
) -> None:
    size, n_rows = questions.shape[1] - 2, codes.shape[1]
    most_cells = min(64 * n_rows + (1 << 20), 1 << 30)  # beyond this nearly every cell would be empty
    # Entry k describes the groups by the first k of (x, *given): each row's, their sizes, and the usable strata.
    groups, held = np.zeros((size + 2, n_rows), np.uint32), np.full(size + 1, -1)
    sizes = [np.zeros(1, np.uint32) for _ in range(size + 2)]
    usable = sizes.copy()
    sizes[0][0], usable[1] = n_rows, np.zeros(1, np.uint32)
    usable[1][0] = 1
    for t in range(len(questions)):
        x, y, changed, fits = questions[t, 0], questions[t, 1], False, True
        for k in range(size + 1):
            z = questions[t, k + 1] if k else x
            if changed or z != held[k]:
                fits = len(sizes[k]) * widths[z] <= most_cells
                changed, held[k] = True, z if fits else -1
                if not fits:
                    break
                before, after, values, step = groups[k], groups[k + 1], codes[z], np.uint32(len(sizes[k]))
                sizes[k + 1] = _cross(before, sizes[k], rows[z], starts[z], widths[z], commonest[z])
                for i in range(n_rows):
                    after[i] = before[i] + step * values[i]
                if k:
                    usable[k + 1] = _usable_strata(usable[k], levels[z], sizes[k + 1], widths[x])
                    if 8 * len(sizes[k + 1]) > n_rows:
                        kept = _drop_empty_strata(after, sizes[k + 1], usable[k + 1], widths[x])
                        sizes[k + 1], usable[k + 1] = sizes[k + 1][: kept * widths[x]], usable[k + 1][:kept]
        count, strata = len(sizes[size + 1]), usable[size + 1]
        if not fits or count * widths[y] > most_cells:
            continue
        table = _cross(groups[size + 1], sizes[size + 1], rows[y], starts[y], widths[y], commonest[y])
        results[0, t], results[1, t] = _statistic(table, count, strata, widths[x], levels[x], levels[y], n_log_n)
