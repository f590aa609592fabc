"""The checked data table that every learner and estimator reads.

Columns of floats are never copied whole: moments are summed over blocks of rows that fit the processor's cache.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.data import encoding
from causalorder.data.row_labels import reason_to_set_aside
from causalorder.data.schema import ColumnType, Schema
from causalorder.errors import InputError
from causalorder.runtime.names import checked_names, listed, require_known

COLLINEAR = 1e-11
"""A column is a linear function of others when they leave less than this share of its variance."""

_LARGEST = 1e100
"""Products of three such values still fit in a float."""
_CELLS_IN_A_BLOCK = 1 << 18  # two megabytes, which stay in the processor's cache


@dataclass(frozen=True, eq=False, repr=False)
class DataTable:
    """Variables as numbers, each continuous or discrete. Build one with `of`. Arrays follow `names`.

    Attributes:
        frame: Floats, in the caller's column order, with NaN for a missing cell. A category that was a number keeps
            its value, and any other counts from 0.
        labels: For each discrete column, what its numbers stand for.
        set_aside: Columns that are not variables, each with what it was taken for.
    """

    frame: pd.DataFrame
    labels: Mapping[str, Mapping[float, object]]
    set_aside: Mapping[str, str]

    @classmethod
    def of(cls, data: Any, *, columns: Sequence[str] | None = None, keep: Collection[str] = ()) -> DataTable:
        """The variables of `data`, as its schema types them.

        Args:
            data: A `Schema`, or anything that one can be made of.
            columns: Use exactly these. By default, all but index, identifier and date columns.
            keep: Columns that are never set aside.
        """
        schema = Schema.of(data)
        frame = schema.frame
        if columns is not None:
            require_known(columns, frame.columns.tolist(), "The variable", "the data")
            frame = frame.loc[:, frame.columns.isin(columns)]
        names = checked_names(frame.columns.tolist(), "the data")
        if len(frame) == 0:
            raise InputError("The data have no rows; give a table with one row for each observation.")
        kept = {*keep, *(columns or ())}
        typed, set_aside = {}, {}
        for name in names:
            if schema.is_plainly_continuous(name):
                continue
            if name not in kept and (reason := reason_to_set_aside(name, frame[name])):
                set_aside[name] = reason
            else:
                typed[name] = schema[name]
        if typed or set_aside:
            used = (name for name in names if name not in set_aside)
            cells = {name: typed[name].numbers if name in typed else frame[name].to_numpy() for name in used}
            frame = pd.DataFrame(cells, index=pd.RangeIndex(len(frame)), copy=False)
        labels = {name: column.labels for name, column in typed.items() if column.labels is not None}
        return cls(frame, labels, dict(sorted(set_aside.items())))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The variables in the caller's order."""
        return tuple(self.frame.columns.tolist())

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The variables, sorted."""
        return tuple(sorted(self.columns))

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.frame)

    @cached_property
    def types(self) -> dict[str, ColumnType]:
        """The type of each variable."""
        return {name: "discrete" if name in self.labels else "continuous" for name in self.names}

    @cached_property
    def discrete(self) -> NDArray[np.bool_]:
        """True for each discrete variable."""
        return np.array([name in self.labels for name in self.names], dtype=bool)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """One column, with NaN for a missing cell. Do not write to it."""
        if name not in self._numbers:
            self._numbers[name] = self.frame[name].to_numpy(dtype=np.float64)
        return self._numbers[name]

    def codes(self, name: str) -> NDArray[np.intp]:
        """For a discrete column, each row's position in `levels`, or -1 for a missing cell."""
        return encoding.codes_of(self.numbers(name))[0]

    def levels(self, name: str) -> tuple[object, ...]:
        """The categories that occur in a discrete column: in a categorical's own order, and otherwise sorted."""
        return tuple(self.labels[name][value] for value in encoding.codes_of(self.numbers(name))[1].tolist())

    def matrix(self) -> NDArray[np.float64]:
        """A new array of all `numbers`, rows by variables, in which each column is contiguous."""
        return self.frame.to_numpy(dtype=np.float64).T[self._by_name].T

    @cached_property
    def missing(self) -> dict[str, int]:
        """The number of missing cells in each column that has any. An infinite cell is an error."""
        counts = np.zeros(len(self.names), dtype=np.int64)
        for block in self._blocks():
            if not -_LARGEST < block.min(initial=0) <= block.max(initial=0) < _LARGEST:
                if huge := [self.columns[j] for j in np.flatnonzero((np.abs(block) >= _LARGEST).any(axis=0))]:
                    raise InputError(
                        f"The column {min(huge)!r} holds an infinite value, or one beyond {_LARGEST:g}; "
                        "correct or blank it."
                    )
                counts += np.isnan(block).sum(axis=0)
        return {name: count for name, count in zip(self.names, counts[self._by_name].tolist(), strict=True) if count}

    def take(self, rows: NDArray[Any]) -> DataTable:
        """The rows at these positions, or where this mask is True. Types stay as they are."""
        return replace(self, frame=self.frame.iloc[rows])

    def by_column(self) -> DataTable:
        """The same table, laid out so that each column is contiguous and quick to find."""
        matrix = self.matrix()
        table = replace(self, frame=pd.DataFrame(matrix, columns=list(self.names), copy=False))
        table._numbers.update(zip(self.names, matrix.T, strict=True))
        return table

    def in_standard_order(self) -> DataTable:
        """The rows sorted by their values, so that what is drawn from them does not depend on how they came."""
        return self.take(np.lexsort(self.matrix().T))

    def select(self, names: Collection[str]) -> DataTable:
        """These variables alone."""
        labels = {name: meanings for name, meanings in self.labels.items() if name in names}
        return replace(self, frame=self.frame.loc[:, self.frame.columns.isin(list(names))], labels=labels)

    def complete(self) -> DataTable:
        """The rows without a missing cell."""
        return self.take(self.frame[list(self.missing)].notna().all(axis=1).to_numpy()) if self.missing else self

    @cached_property
    def covariance(self) -> NDArray[np.float64]:
        """The covariance of `numbers`, dividing by the number of rows. NaN for a column with missing cells."""
        size = len(self.names)
        sums, products, centre = np.zeros(size), np.zeros((size, size)), None
        with np.errstate(over="ignore", invalid="ignore"):
            for block in self._blocks():
                if centre is None:  # an actual cell near the middle, so that a constant column gives exactly zero
                    centre = np.sort(block[:: 1 + len(block) // 16], axis=0)[min(len(block), 16) // 4]
                centred = block - centre
                sums += np.ones(len(block)) @ centred
                products += centred.T @ centred
            means = sums / self.n_rows
            return (products / self.n_rows - np.outer(means, means))[self._by_name][:, self._by_name]

    @cached_property
    def correlation(self) -> NDArray[np.float64]:
        """The correlation of `numbers`. A constant column is correlated with no other."""
        spread = np.sqrt(np.maximum(np.diag(self.covariance), 0.0))
        spread[spread == 0] = 1.0
        correlation = self.covariance / np.outer(spread, spread)
        np.fill_diagonal(correlation, 1.0)
        return correlation

    def constant_columns(self) -> list[str]:
        """The variables with fewer than two different values."""
        varies = np.fmax.reduce(self._head, initial=-np.inf) > np.fmin.reduce(self._head, initial=np.inf)
        return sorted(name for j in np.flatnonzero(~varies) if not _varies(self.numbers(name := self.columns[j])))

    def collinear_columns(self) -> list[str]:
        """One group of variables in which any is an exact function of the rest, or nothing.

        Continuous columns count if the function is linear, and discrete ones if one only renames another. Where the
        rows are too few to tell, only pairs are examined.
        """
        suspects = sorted(self.labels)
        for rows in (256, self.n_rows):
            alike: dict[bytes, list[str]] = {}
            for name in suspects:
                alike.setdefault(pd.factorize(self.numbers(name)[:rows])[0].tobytes(), []).append(name)
            twins = [group for group in alike.values() if len(group) > 1]
            suspects = [name for group in twins for name in group]
        if twins:
            return min(twins)
        if len(continuous := set(self.names) - set(self.labels)) < 2:
            return []
        table = (self.select(continuous) if self.labels else self).complete()
        if table.n_rows < 5:
            return []
        return [table.names[j] for j in _dependent_group(table.correlation, table.n_rows)]

    def check_informative(self) -> None:
        """Refuse constant and exactly collinear columns, naming them."""
        if constant := self.constant_columns():
            shown = listed(map(repr, constant))
            raise InputError(f"There is no variation in {shown}, so nothing can be learned there; leave that out.")
        for j in np.flatnonzero(~(np.abs(self._head) > 1 / _LARGEST).any(axis=0)):
            if np.nanmax(np.abs(self.numbers(self.columns[j]))) <= 1 / _LARGEST:
                raise InputError(f"The values of {self.columns[j]!r} are too small to square; use other units.")
        if group := self.collinear_columns():
            raise InputError(
                f"The columns {listed(map(repr, group))} are exactly collinear (one is a function of the rest); "
                "leave one of them out."
            )

    def __repr__(self) -> str:
        return f"DataTable of {self.n_rows:,} rows and {len(self.names):,} variables"

    @cached_property
    def _head(self) -> NDArray[np.float64]:
        """The first rows, which clear most columns of any suspicion."""
        return self.frame.iloc[:16].to_numpy(dtype=np.float64)

    @cached_property
    def _numbers(self) -> dict[str, NDArray[np.float64]]:
        """Views of the columns, kept because pandas is slow to find one."""
        return {}

    @cached_property
    def _by_name(self) -> NDArray[np.intp]:
        return np.array(sorted(range(len(self.columns)), key=self.columns.__getitem__), dtype=np.intp)

    def _blocks(self) -> Iterator[NDArray[np.float64]]:
        step = max(_CELLS_IN_A_BLOCK // max(len(self.names), 1), 4096)
        for start in range(0, self.n_rows, step):
            yield self.frame.iloc[start : start + step].to_numpy(dtype=np.float64)


def _varies(numbers: NDArray[np.float64]) -> bool:
    return bool(np.fmax.reduce(numbers, initial=-np.inf) > np.fmin.reduce(numbers, initial=np.inf))


def _dependent_group(correlation: NDArray[np.float64], rows: int) -> list[int]:
    """The first column that earlier ones determine, with those that it needs."""
    if len(pairs := np.argwhere(np.triu(correlation**2 > 1 - COLLINEAR, 1))):
        return pairs[0].tolist()
    size = len(correlation)
    if rows < size + 5:
        return []
    ridged = correlation + np.eye(size) * COLLINEAR / 100
    try:
        if (np.diag(np.linalg.cholesky(ridged)) ** 2 > COLLINEAR).all():
            return []
    except np.linalg.LinAlgError:
        pass
    factor = np.zeros((size, size))
    for j in range(size):
        column = correlation[j:, j] - factor[j:, :j] @ factor[j, :j]
        if column[0] <= COLLINEAR:
            weights = np.linalg.solve(correlation[:j, :j], correlation[:j, j])
            return [*np.flatnonzero(np.abs(weights) > 1e-6).tolist(), j]
        factor[j:, j] = column / np.sqrt(column[0])
    return []
