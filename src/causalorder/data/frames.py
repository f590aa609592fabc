"""The tables that callers bring, as one kind of DataFrame."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from causalorder.errors import InputError


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas or Polars table, a dict of columns or a 2-D array, as a DataFrame whose labels are text.

    An array's columns are called "0", "1" and so on. The caller's table is never changed.
    """
    if isinstance(data, pd.DataFrame):
        frame = data.copy(deep=False)
    elif type(data).__module__.startswith("polars") and type(data).__name__ in ("DataFrame", "LazyFrame"):
        frame = pd.DataFrame({column.name: _from_polars(column) for column in data.lazy().collect()}, copy=False)
    elif type(data).__module__.startswith("scipy.sparse"):
        raise InputError("A sparse matrix is not supported as data; give its toarray().")
    elif isinstance(data, Mapping | list | tuple) or np.ndim(data) == 2:
        try:
            frame = pd.DataFrame(data, copy=False)
        except ValueError as error:
            raise InputError(f"The data do not form a table ({error}); give columns of equal length.") from None
    else:
        raise InputError(f"The data must be a pandas or Polars DataFrame or a 2-D array, not {type(data).__name__}.")
    labels = ["" if label is None or label != label else str(label) for label in frame.columns.tolist()]
    frame.columns = pd.Index([label if label.strip() else f"Unnamed: {i}" for i, label in enumerate(labels)])
    return frame


def _from_polars(column: Any) -> Any:
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return column.to_numpy()
    if type(column.dtype).__name__ == "Enum":
        return pd.Categorical(column.to_list(), categories=column.dtype.categories.to_list())
    return column.to_list()
