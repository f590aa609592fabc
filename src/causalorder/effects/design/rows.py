"""Which rows an analysis keeps, what their blanks cost, and the order they are put in."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from causalorder.data.table import DataTable
from causalorder.effects.design.outcomes import outcome_of
from causalorder.effects.method import Method
from causalorder.errors import InputError
from causalorder.numerics.arrays import Floats, Indices
from causalorder.numerics.intervals import TAIL
from causalorder.runtime.check import Check

NEGLIGIBLE = 0.001
"""A column with blanks is left out, rather than cost rows, when it is adjusted for with less weight than this."""
FEW_ROWS = 0.05
"""Losing this share of the rows seldom biases an estimate. Columns with under `TAIL` may together cost no more."""
_CLEARLY = 3.5
"""Standard errors. Chance gives this once in 2,000, so testing every column raises few false alarms."""
_FEWEST_TO_MATTER = 0.01
"""Blanks in a smaller share of the rows cannot move the estimate much, whatever they depend on."""


_MOST_PEOPLE = 20_000_000
"""Frequency weights repeat rows, and more than this would not fit in memory."""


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


def usable_rows(table: DataTable, clusters: Indices | None, method: Method) -> tuple[Indices, dict[str, int]]:
    """The rows without a blank or a weight of zero, and the number of blanks in each column that has any."""
    blanks = dict(table.missing)
    usable = ~_blank(table, blanks)
    if method.weights is not None:
        if (table.numbers(method.weights) < 0).any():
            raise InputError(f"The weights {method.weights!r} include a negative number; correct it.")
        usable &= table.numbers(method.weights) > 0
    if clusters is not None and (clusters < 0).any():
        blanks[str(method.cluster)] = int((clusters < 0).sum())
        usable &= clusters >= 0
    rows = np.flatnonzero(usable)
    if len(rows) < 3:
        fix = f"{max(blanks, key=blanks.__getitem__)!r} has the most blanks" if blanks else "give more rows"
        raise InputError(f"Only {len(rows)} of {table.n_rows:,} rows can be used; {fix}.")
    return rows, blanks


def repeated(rows: Indices, counts: Floats, name: str) -> Indices:
    """Each row as often as its frequency weight says."""
    if (counts != np.floor(counts)).any():
        raise InputError(
            f"The frequency weights {name!r} are not all whole numbers; correct them, or use them as sampling weights."
        )
    if counts.sum() > _MOST_PEOPLE:
        raise InputError(
            f"The frequency weights {name!r} count {counts.sum():,.0f} people and the limit is "
            f"{_MOST_PEOPLE:,}; analyse a part."
        )
    return np.repeat(rows, counts.astype(np.int64))
