"""Which arrows come back when the rows are resampled. Each resample's search starts from the order that was found."""

from collections.abc import Callable

import numpy as np

from causalorder.data.row_order import order_by_ranks
from causalorder.data.table import DataTable
from causalorder.numerics.arrays import Flags
from causalorder.runtime import progress
from causalorder.runtime.deadline import Deadline
from causalorder.scoring.features import SAMPLE_ROWS

_RESAMPLES = 12
"""An arrow that comes back four times in five is then lost about once in fifty."""


def unstable(
    arrows: Flags, table: DataTable, graph_of: Callable[[DataTable], Flags], seed: int, deadline: Deadline
) -> Flags:
    """The `arrows` that point the same way in no more than half of the resamples that join their ends.

    With more rows than `SAMPLE_ROWS` none are tried, since chance then decides next to nothing.
    """
    same, joined = np.zeros((2, *arrows.shape))
    if not arrows.any() or table.n_rows > SAMPLE_ROWS:
        return np.zeros_like(arrows)
    table, rng = table.take(order_by_ranks(table)), np.random.default_rng(seed)
    with progress.task("Resampling", _RESAMPLES) as advance:
        for _ in range(_RESAMPLES):
            with progress.watching(None):
                graph = graph_of(table.take(np.sort(rng.integers(table.n_rows, size=table.n_rows))))
            if deadline.passed:
                break
            same += graph & ~graph.T
            joined += graph | graph.T
            advance(1)
    return arrows & (2 * same <= joined)
