"""What one column of a table is: numbers, categories, or no variable at all."""

import datetime
import re
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types as dtypes

from causalorder.errors import InputError

ColumnType = Literal["continuous", "discrete"]

MOST_INFERRED_LEVELS = 10
UNNAMED = re.compile(r"\s*|Unnamed: \d+")
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid|seqn|rownames?)|id[\W_].*)|.*[a-z](ID|Id)")
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}"
DATE = re.compile(
    r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{2,4}"
    rf"|(\d\d? ?{_MONTH} ?|{_MONTH} \d\d?, )\d{{4}})([ T]\d\d?:[\d:.]*+(?P<zone>.*))?\s*"
)


def reason_to_set_aside(name: str, column: pd.Series) -> str | None:
    """Why the column labels rows instead of measuring something, or None."""
    if UNNAMED.fullmatch(name):
        return "an unnamed index"
    if dtypes.is_numeric_dtype(column) and len(column.unique()) <= min(MOST_INFERRED_LEVELS, len(column) - 1):
        return None
    values = pd.Series(column.dropna().unique())
    rows, distinct = int(column.count()), len(values)
    if _holds_dates(values) or (distinct and _is_text(values) and all(DATE.fullmatch(str(v)) for v in values)):
        return "dates"
    if distinct <= MOST_INFERRED_LEVELS and distinct < rows:
        return None
    numbers = _parsed(values).dropna()
    if len(numbers) < distinct / 2:
        many = distinct > max(rows / 2, MOST_INFERRED_LEVELS)
        return "an identifier or free text" if many or _IDENTIFIER.fullmatch(name) else None
    if not distinct or (numbers % 1 != 0).any():
        return None
    # Measurements this closely packed would repeat a value, except with a chance of about exp(-10).
    never_repeats = distinct == rows and rows**2 >= 20 * (numbers.max() - numbers.min() + 1)
    return "an identifier" if never_repeats or _IDENTIFIER.fullmatch(name) else None


def read_column(
    name: str, column: pd.Series, declared: ColumnType | None, infer: bool
) -> tuple[NDArray[np.float64], dict[float, object] | None]:
    """The column as numbers with NaN for a missing cell, and for categories the label of each number."""
    if dtypes.is_object_dtype(column):
        column = column.infer_objects()
    if dtypes.is_complex_dtype(column):
        raise InputError(f"The column {name!r} holds complex numbers; give real ones.")
    if declared != "discrete" and _holds_dates(column):
        column = pd.to_datetime(column.astype(str).where(column.notna()), utc=True, format="mixed")
        column = column - pd.Timestamp(0, tz="UTC")
    if dtypes.is_timedelta64_dtype(column):
        column = column / pd.Timedelta(days=1)
    if dtypes.is_numeric_dtype(column) and not dtypes.is_bool_dtype(column):
        numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
        if declared == "continuous" or (declared is None and not infer):
            return numbers, None
        values = np.unique(numbers)
        values = values[~np.isnan(values)]
        whole = bool((values == np.floor(values)).all())
        few = len(values) <= 2 or (whole and len(values) <= min(MOST_INFERRED_LEVELS, len(numbers) / 3))
        if declared is None and not few:
            return numbers, None
        return numbers, {value: int(value) if value.is_integer() else value for value in values.tolist()}
    return _read_labels(name, column, declared, infer)


def _read_labels(
    name: str, column: pd.Series, declared: ColumnType | None, infer: bool
) -> tuple[NDArray[np.float64], dict[float, object] | None]:
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if dtypes.is_object_dtype(column) and dtypes.infer_dtype(column) not in ("string", "boolean"):
        column = column.map(str, na_action="ignore")
    codes, found = pd.factorize(column, sort=True)
    labels = pd.Series(found.tolist(), dtype=object)
    blank = np.array([isinstance(label, str) and label.strip() in ("", ".") for label in labels], dtype=bool)
    parsed = _parsed(labels)
    mostly_numbers = not is_categorical and parsed.count() > max(MOST_INFERRED_LEVELS, len(labels) / 2)
    if declared == "continuous" or (declared is None and mostly_numbers and (infer or parsed.hasnans)):
        if len(stray := labels[parsed.isna() & ~blank]):
            raise InputError(
                f"The column {name!r} should hold numbers but holds {stray.iloc[0]!r}; "
                "correct or blank such cells, or make the column a category."
            )
        return np.append(parsed.to_numpy(), np.nan)[codes], None
    numbers = np.where(blank, np.nan, np.arange(len(labels)))
    return np.append(numbers, np.nan)[codes], dict(zip(numbers[~blank].tolist(), labels[~blank], strict=True))


def _parsed(values: pd.Series) -> pd.Series:
    if not dtypes.is_numeric_dtype(values):
        values = pd.to_numeric(values.astype(object), errors="coerce")
    return values.astype(np.float64)


def _is_text(values: pd.Series) -> bool:
    return isinstance(values.iloc[0], str)


def _holds_dates(column: pd.Series) -> bool:
    if dtypes.is_datetime64_any_dtype(column) or isinstance(column.dtype, pd.PeriodDtype):
        return True
    return dtypes.is_object_dtype(column) and any(isinstance(cell, datetime.date) for cell in column.dropna().head(1))
