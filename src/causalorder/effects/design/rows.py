"""Which rows an analysis keeps, what their blanks cost, and the order they are put in."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.data.schema import Schema
from causalorder.data.table import DataTable
from causalorder.effects.design.outcomes import outcome_of
from causalorder.effects.measures import TAIL
from causalorder.effects.method import Method
from causalorder.errors import InputError
from causalorder.numerics.arrays import Indices
from causalorder.runtime.check import Check

NEGLIGIBLE = 0.001
"""A column with blanks is left out, rather than cost rows, when it is adjusted for with less weight than this."""
FEW_ROWS = 0.05
"""Losing this share of the rows seldom biases an estimate. Columns with under `TAIL` may together cost no more."""
_CLEARLY = 3.5
"""Standard errors. Chance gives this once in 2,000, so testing every column raises few false alarms."""
_FEWEST_TO_MATTER = 0.01
"""Blanks in a smaller share of the rows cannot move the estimate much, whatever they depend on."""


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of an analysis.

    Attributes:
        given: How many the table had.
        blanks: Missing cells by column, among the columns that cost rows.
        cluster_starts: The first row of each cluster; a cluster's rows lie together.
    """

    given: int
    blanks: Mapping[str, int]
    cluster_starts: Indices | None


def _blank(table: DataTable, names: Iterable[str]) -> NDArray[np.bool_]:
    """True for each row with a blank in any of `names`."""
    blank = np.zeros(table.n_rows, dtype=bool)
    for name in table.missing.keys() & names:
        blank |= np.isnan(table.numbers(name))
    return blank


def not_worth_their_blanks(table: DataTable, shares: Mapping[str, float]) -> list[str]:
    """The covariates that have too little weight for the rows they would cost. Heavier ones are kept first."""
    light = [name for name in table.missing if shares.get(name, 1.0) < TAIL]
    lost = _blank(table, table.missing.keys() - light)
    most = lost.sum() + FEW_ROWS * (~lost).sum()
    skipped = []
    for name in sorted(light, key=lambda name: (-round(shares[name], 9), table.missing[name], name)):
        if shares[name] >= NEGLIGIBLE and (more := lost | _blank(table, [name])).sum() <= most:
            lost = more
        else:
            skipped.append(name)
    return sorted(skipped)


def selection_checks(
    table: DataTable,
    treatment: str,
    outcome: str,
    covariates: Sequence[str],
    shares: Mapping[str, float],
    event: object,
) -> Iterator[Check]:
    """A warning if the rows that the covariates' blanks cost clearly differ from the rest in the outcome."""
    if not (gapped := [name for name in covariates if name in table.missing]):
        return
    rows = np.flatnonzero(~_blank(table, [treatment, outcome]))
    if len(rows) < 3:
        return
    y = outcome_of(table.select([outcome]).take(rows), outcome, event).values
    deviations = y - y.mean()

    def differs(blank: NDArray[np.bool_]) -> bool:
        share = blank.mean()
        error = math.sqrt(deviations @ deviations * share * (1 - share))
        return bool(_FEWEST_TO_MATTER < share < 1 and abs(deviations @ blank) > _CLEARLY * error)

    if related := [name for name in gapped if differs(_blank(table, [name])[rows])]:
        lost = _blank(table, related)[rows]
        if lost.all():
            return
        doubtful = [name for name in related if shares[name] < 1 - TAIL]
        about = {"treatment": treatment, "outcome": outcome, "columns": related, "doubtful": doubtful}
        yield Check("selection", True, {"dropped": float(y[lost].mean()), "kept": float(y[~lost].mean())}, about)


def usable_rows(table: DataTable, schema: Schema, method: Method, sorted_by: Sequence[str]) -> tuple[DataTable, Rows]:
    """The rows without a blank or a weight of zero. If `sorted_by` some columns, their values set the order."""
    blanks = dict(table.missing)
    usable = ~_blank(table, blanks)
    if method.weights is not None:
        if (table.numbers(method.weights) < 0).any():
            raise InputError(f"The sampling weights {method.weights!r} include a negative number; correct it.")
        usable &= table.numbers(method.weights) > 0
    if method.cluster is not None:
        clusters = pd.factorize(schema.cells(method.cluster), sort=True)[0]
        if unassigned := int((clusters < 0).sum()):
            blanks[method.cluster] = unassigned
        usable &= clusters >= 0
    rows = np.flatnonzero(usable)
    if len(rows) < 3:
        fix = f"{max(blanks, key=blanks.__getitem__)!r} has the most blanks" if blanks else "give more rows"
        raise InputError(f"Only {len(rows)} of {table.n_rows:,} rows can be used; {fix}.")
    if sorted_by:
        rows = rows[_order_by_ranks(table, rows, sorted_by)]
    elif method.cluster is None and usable.all():
        return table, Rows(table.n_rows, blanks, None)
    if method.cluster is None:
        return table.take(rows), Rows(table.n_rows, blanks, None)
    rows = rows[np.argsort(clusters[rows], kind="stable")]
    starts = np.flatnonzero(np.diff(clusters[rows], prepend=-1))
    if len(starts) < 2:
        raise InputError(f"All rows are in one cluster of {method.cluster!r}; clustered errors need many.")
    return table.take(rows), Rows(table.n_rows, blanks, starts)


def _order_by_ranks(table: DataTable, rows: NDArray[np.intp], leading: Sequence[str]) -> NDArray[np.intp]:
    """An order of `rows` by the `leading` columns and then the rest, which no names or units can change."""

    def ranks(name: str) -> NDArray[np.uint64]:
        return np.unique(table.numbers(name)[rows], return_inverse=True)[1].astype(np.uint64)

    scramble = pd.util.hash_array
    first = np.zeros(len(rows), dtype=np.uint64)
    for name in leading:
        first = first * np.uint64(len(rows)) + ranks(name)
    if len(pd.unique(first)) == len(rows):
        return np.argsort(first)
    rest = [scramble(ranks(name) + np.uint64(1)) for name in table.names if name not in leading]
    # A column's place comes from how its ranks pair with the rows' contents, and so not from its name.
    contents = scramble(sum(rest, first))
    rest.sort(key=lambda column: int((column * contents).sum()))
    digests = np.zeros_like(first)
    for column in rest:
        digests = scramble(digests + column)
    return np.lexsort([digests, first])
