"""The one place where a column gets its type.

A column is *discrete* if it is text, categorical or boolean, has two values, or has a few whole numbers with three or
more rows for each on average. Any other is *continuous*. A declared type overrides both.
"""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, cast, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types as dtypes

from causalorder.data.frames import as_frame
from causalorder.data.numbers import Notation, parse_numbers
from causalorder.data.row_labels import UNNAMED, as_labels, holds_dates
from causalorder.data.text import MOST_CODES
from causalorder.errors import InputError
from causalorder.numerics.arrays import Floats
from causalorder.runtime.names import checked_names, require_known

ColumnType = Literal["continuous", "discrete"]
ColumnTypes = Mapping[str, str] | str | None
"""Declared types: by name, or one for all columns."""

_FIRST_ROWS = 256
"""These show most continuous columns for what they are, without a pass over the rest."""


@dataclass(frozen=True, eq=False)
class Column:
    """One typed column.

    Attributes:
        numbers: A number for each row, and NaN for a blank. A category that was a number keeps its value, and any
            other counts from 0.
        labels: For a discrete column, what its numbers stand for.
        is_numeric: Whether the numbers are amounts, or could be: they were given as numbers, and not declared discrete.
    """

    numbers: Floats
    labels: Mapping[float, object] | None = None
    is_numeric: bool = True

    @property
    def is_coded(self) -> bool:
        """Whether it is discrete only because it holds a few whole numbers, which may be codes or small counts."""
        return self.is_numeric and len(self.labels or ()) > 2


class Schema:
    """A table's columns with their types, levels and blanks, for every engine that reads it.

    A column is typed once, when it is first wanted, so a fault in one that nothing uses does not matter.

    Args:
        data: Anything that `as_frame` takes.
        unread: Further columns of the data's file, which are known only by name.
    """

    def __init__(self, data: Any, unread: Sequence[str] = ()) -> None:
        self.frame = as_frame(data)
        self.names: tuple[str, ...] = (*self.frame.columns.tolist(), *unread)
        self.declared: Mapping[str, ColumnType] = {}
        self._typed: dict[tuple[str, ColumnType | None], Column] = {}

    @classmethod
    def of(cls, data: Any) -> Schema:
        """The schema of a table. A schema passes through."""
        return data if isinstance(data, Schema) else cls(data)

    def declaring(self, column_types: ColumnTypes) -> Schema:
        """The same table with these types. What has been typed already is shared."""
        changed = copy(self)
        changed.declared = {**self.declared, **_declared_types(column_types, self.names)}
        return changed

    def blanking(self, codes: Mapping[str, Any]) -> Schema:
        """The same table, in which these values of these columns are blanks. Case and the spelling of numbers aside."""
        require_known(codes, self.names, "The column", "the data")
        changed = copy(self)
        for name, values in codes.items():
            cells = self.cells(name)
            numbers = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce").dropna()
            coded = cells.isin([*values, *map(str, values), *numbers, *numbers.astype(np.float32)])
            if not dtypes.is_numeric_dtype(cells):
                coded |= cells.astype(str).str.casefold().isin([str(value).casefold() for value in values])
            if coded.any():
                changed.frame = changed.frame.assign(**{name: cells.mask(coded)})
                changed._typed = {key: column for key, column in changed._typed.items() if key[0] != name}
                vars(changed).pop("_fractional", None)
        return changed

    def select(self, names: Collection[str]) -> Schema:
        """These columns alone, with the same types."""
        changed = copy(self)
        changed.frame = self.frame.loc[:, self.frame.columns.isin(list(names))]
        changed.names = tuple(changed.frame.columns.tolist())
        return changed

    def undeclared(self) -> Schema:
        """The same table as its values alone would type it."""
        changed = copy(self)
        changed.declared = {}
        return changed

    def cells(self, name: str) -> pd.Series:
        """A column as it was given."""
        if isinstance(cells := self.frame[name], pd.DataFrame):
            checked_names(cells.columns, "the data")
        return cells

    def __getitem__(self, name: str) -> Column:
        key = name, self.declared.get(name)
        if key not in self._typed:
            self._typed[key] = _typed(name, self.cells(name), self.declared.get(name))
        return self._typed[key]

    def is_plainly_continuous(self, name: str) -> bool:
        """Whether the column can be used as it is. This is found for all at once, as pandas is slow to find each."""
        return name in self._fractional and self.declared.get(name) != "discrete" and not UNNAMED.fullmatch(name)

    def is_coded(self, name: str) -> bool:
        """`Column.is_coded`, without typing a column that plainly is not."""
        return not self.is_plainly_continuous(name) and self[name].is_coded

    @cached_property
    def _fractional(self) -> frozenset[str]:
        return frozenset(self.frame.columns[_plainly_continuous(self.frame)].tolist())


def _typed(name: str, cells: pd.Series, declared: ColumnType | None) -> Column:
    if dtypes.is_object_dtype(cells):
        cells = cells.infer_objects()
    if dtypes.is_complex_dtype(cells):
        raise InputError(f"The column {name!r} holds complex numbers; give real ones.")
    if declared != "discrete" and holds_dates(cells):
        cells = pd.to_datetime(cells.astype(str).where(cells.notna()), utc=True, format="mixed")
        cells = cells - pd.Timestamp(0, tz="UTC")
    if dtypes.is_timedelta64_dtype(cells):
        cells = cells / pd.Timedelta(days=1)
    if dtypes.is_numeric_dtype(cells) and not dtypes.is_bool_dtype(cells):
        return _from_numbers(cells.to_numpy(dtype=np.float64, na_value=np.nan), declared)
    return _from_labels(name, cells, declared)


def _from_numbers(numbers: Floats, declared: ColumnType | None) -> Column:
    if declared == "continuous" or (declared is None and len(pd.unique(numbers[:_FIRST_ROWS])) > MOST_CODES + 1):
        return Column(numbers)
    values = np.unique(numbers)
    values = values[~np.isnan(values)]
    whole = bool((values == np.floor(values)).all())
    few = len(values) <= 2 or (whole and len(values) <= min(MOST_CODES, len(numbers) / 3))
    if declared is None and not few:
        return Column(numbers)
    labels = {value: int(value) if value.is_integer() else value for value in values.tolist()}
    return Column(numbers, labels, is_numeric=declared is None)


def _from_labels(name: str, cells: pd.Series, declared: ColumnType | None) -> Column:
    may_be_numbers = declared is None and not isinstance(cells.dtype, pd.CategoricalDtype)
    codes, found = pd.factorize(as_labels(cells), sort=True)
    labels = found.tolist()
    if declared == "continuous" or (may_be_numbers and len(labels) > MOST_CODES):
        texts = [str(int(label) if isinstance(label, bool) else label).strip() for label in labels]
        values, words = parse_numbers(texts, lambda _: f"in the column {name!r}", Notation())
        if declared == "continuous" or _are_measurements(values):
            if words:
                raise InputError(
                    f"The column {name!r} should hold numbers but holds {labels[words[0]]!r}; "
                    "correct or blank such cells, or make the column a category."
                )
            return Column(np.append(values, np.nan)[codes])
    kept = {float(code): label for code, label in enumerate(labels) if str(label).strip() not in ("", ".")}
    numbers = [code if code in kept else np.nan for code in range(len(labels))]
    return Column(np.array([*numbers, np.nan])[codes], kept, is_numeric=False)


def _are_measurements(values: Floats) -> bool:
    """Whether distinct texts are mostly numbers, unless all are whole: only codes are made text for no reason."""
    numbers = values[~np.isnan(values)]
    if len(numbers) <= max(MOST_CODES, len(values) / 2):
        return False
    return len(numbers) < len(values) or bool((numbers != np.floor(numbers)).any())


def _declared_types(column_types: ColumnTypes, names: Sequence[str]) -> dict[str, ColumnType]:
    if isinstance(column_types, str):
        column_types = dict.fromkeys(names, column_types)
    if not isinstance(column_types, Mapping | None):
        raise InputError(f'column_types must be a dict such as {{"sex": "discrete"}}, not {column_types!r}.')
    declared = {str(name): kind for name, kind in (column_types or {}).items()}
    require_known(declared, names, "The column", "the data")
    for name, kind in declared.items():
        if kind not in get_args(ColumnType):
            raise InputError(f'The type of {name!r} is {kind!r}; give "continuous" or "discrete".')
    return cast(dict[str, ColumnType], declared)


def _plainly_continuous(frame: pd.DataFrame) -> NDArray[np.bool_]:
    """True for columns of floats whose first rows already hold a fraction and three different values."""
    plain = np.array([isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in frame.dtypes], dtype=bool)
    head = np.sort(frame.iloc[:32].iloc[:, plain].to_numpy(dtype=np.float64), axis=0)
    plain[plain] = (head > np.floor(head)).any(axis=0) & ((head[1:] > head[:-1]).sum(axis=0) >= 2)
    return plain
