"""Columns that label rows instead of measuring something: indexes, identifiers, dates and free text."""

import datetime
import re

import numpy as np
import pandas as pd
from pandas.api import types as dtypes

from causalorder.data.text import DATE, MOST_CODES

UNNAMED = re.compile(r"\s*|Unnamed: \d+")
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid|seqn|rownames?)|id[\W_].*)|.*[a-z](ID|Id)")


def reason_to_set_aside(name: str, column: pd.Series) -> str | None:
    """Why the column labels rows instead of measuring something, or None."""
    if UNNAMED.fullmatch(name):
        return "an unnamed index"
    if dtypes.is_numeric_dtype(column) and len(column.unique()) <= min(MOST_CODES, len(column) - 1):
        return None
    values = pd.Series((column if holds_dates(column) else as_labels(column)).dropna().unique())
    rows, distinct = int(column.count()), len(values)
    if holds_dates(values) or (distinct and _is_text(values) and all(DATE.fullmatch(str(v)) for v in values)):
        return "dates"
    if distinct <= MOST_CODES and distinct < rows:
        return None
    numbers = _parsed(values).dropna()
    if len(numbers) < distinct / 2:
        many = distinct > max(rows / 2, MOST_CODES)
        return "an identifier or free text" if many or _IDENTIFIER.fullmatch(name) else None
    if not distinct or (numbers % 1 != 0).any():
        return None
    # Measurements this closely packed would repeat a value, except with a chance of about exp(-10).
    never_repeats = distinct == rows and rows**2 >= 20 * (numbers.max() - numbers.min() + 1)
    return "an identifier" if never_repeats or _IDENTIFIER.fullmatch(name) else None


def as_labels(column: pd.Series) -> pd.Series:
    """The column, with a mixture of Python objects as their text."""
    if dtypes.is_object_dtype(column) and dtypes.infer_dtype(column) not in ("string", "boolean"):
        return column.map(str, na_action="ignore")
    return column


def _parsed(values: pd.Series) -> pd.Series:
    if not dtypes.is_numeric_dtype(values):
        values = pd.to_numeric(values.astype(object), errors="coerce")
    return values.astype(np.float64)


def _is_text(values: pd.Series) -> bool:
    return isinstance(values.iloc[0], str)


def holds_dates(column: pd.Series) -> bool:
    """Whether the cells are dates or times already, rather than text."""
    if dtypes.is_datetime64_any_dtype(column) or isinstance(column.dtype, pd.PeriodDtype):
        return True
    return dtypes.is_object_dtype(column) and any(isinstance(cell, datetime.date) for cell in column.dropna().head(1))
