"""Covariates as model terms: indicators for categories, and squares."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from causalorder.data.encoding import indicators
from causalorder.data.table import DataTable
from causalorder.data.text import MOST_CODES
from causalorder.effects.design.sample import Sample
from causalorder.errors import InputError

MOST_TERMS = 3000
"""One fit takes the cube of this in steps, which is some seconds."""
MOST_CELLS = 250_000_000
"""Rows times the indicators of one category: 2 GB, of which a fit holds a few copies."""
MANY_LEVELS = 50
"""An estimator that can do without indicators does so beyond this many levels."""


class CovariateTerm(NamedTuple):
    """One model column of a covariate."""

    variable: str
    label: str
    values: NDArray[Any]
    squared: bool = False


def covariate_terms(sample: Sample, names: Sequence[str], squares: Collection[str]) -> list[CovariateTerm]:
    """The terms of `names`. A constant gives none, and a category one for each level but the first."""
    terms: list[CovariateTerm] = []
    for name in names:
        if name in sample.table.labels:
            terms += _category_terms(sample, name, MOST_TERMS - len(terms))
        elif (values := sample.table.numbers(name)).min() < values.max():
            terms.append(CovariateTerm(name, name, values))
            if name in squares:
                terms.append(CovariateTerm(name, f"{name} squared", (values - values.mean()) ** 2, squared=True))
    return terms


def check_categories(
    table: DataTable, names: Iterable[str], numeric: Collection[str], squares: Collection[str]
) -> None:
    """Refuse a category that no estimator could adjust for."""
    for name in names:
        if name in table.labels and name not in numeric:
            if name in squares:
                raise InputError(f"The covariate {name!r} is a category and has no square; leave it out of squares.")
            if (levels := len(table.levels(name))) > max(table.n_rows / 2, MOST_CODES):
                raise InputError(
                    f"The covariate {name!r} has {levels:,} categories in {table.n_rows:,} rows, and the limit is half "
                    "the rows; group them, or leave it out."
                )


def _category_terms(sample: Sample, name: str, room: int) -> list[CovariateTerm]:
    levels, rows = sample.table.levels(name), sample.table.n_rows
    if len(levels) > room or len(levels) * rows > MOST_CELLS:
        raise InputError(
            f"The covariate {name!r} has {len(levels):,} categories in {rows:,} rows, which is too many indicators for "
            "this estimator; use the default estimator, or group them."
        )
    labels = [name] if name in sample.numeric and len(levels) == 2 else [f"{name} = {level}" for level in levels[1:]]
    columns = indicators(sample.table.codes(name), len(levels), without_first=True)
    return [CovariateTerm(name, label, column) for label, column in zip(labels, columns, strict=True)]
