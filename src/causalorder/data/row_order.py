"""An order of the rows that depends only on what they hold, so that folds and resamples do too."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.data.table import DataTable


def order_by_ranks(table: DataTable, leading: Sequence[str] = ()) -> NDArray[np.intp]:
    """An order of the rows by the `leading` columns and then the rest, which no names or units can change."""

    def ranks(name: str) -> NDArray[np.uint64]:
        return np.unique(table.numbers(name), return_inverse=True)[1].astype(np.uint64)

    scramble = pd.util.hash_array
    first = np.zeros(table.n_rows, dtype=np.uint64)
    for name in leading:
        first = first * np.uint64(table.n_rows) + ranks(name)
    if len(pd.unique(first)) == table.n_rows:
        return np.argsort(first)
    rest = [scramble(ranks(name) + np.uint64(1)) for name in table.names if name not in leading]
    # A column's place comes from how its ranks pair with the rows' contents, and so not from its name.
    contents = scramble(sum(rest, first))
    rest.sort(key=lambda column: int((column * contents).sum()))
    digests = np.zeros_like(first)
    for column in rest:
        digests = scramble(digests + column)
    return np.lexsort([digests, first])
