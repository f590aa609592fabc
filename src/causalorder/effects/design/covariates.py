"""Covariates as model terms: indicators for categories, and squares."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalorder.data.encoding import indicators
from causalorder.data.schema import Schema
from causalorder.data.table import DataTable
from causalorder.data.text import MOST_CODES
from causalorder.errors import InputError

MOST_TERMS = 3000
"""One fit takes the cube of this in steps, which is some seconds."""


class Term(NamedTuple):
    """One model column of a covariate."""

    variable: str
    label: str
    values: NDArray[Any]
    squared: bool = False


def covariate_terms(schema: Schema, table: DataTable, names: Sequence[str], squares: Collection[str]) -> list[Term]:
    """The terms of `names`. A constant gives none, and a category one for each level but the first."""
    terms: list[Term] = []
    for name in names:
        if name in table.labels:
            terms += _category_terms(table, name, schema[name].is_numeric, name in squares, MOST_TERMS - len(terms))
        elif (values := table.numbers(name)).min() < values.max():
            terms.append(Term(name, name, values))
            if name in squares:
                terms.append(Term(name, f"{name} squared", (values - values.mean()) ** 2, squared=True))
    return terms


def check_covariates(schema: Schema, names: Sequence[str], squares: Collection[str]) -> None:
    """Refuse a column that could not be adjusted for, should some order want it. One with blanks may be left out."""
    if names:
        table = DataTable.of(schema, columns=names)
        covariate_terms(schema, table, [name for name in names if name not in table.missing], squares)


def _category_terms(table: DataTable, name: str, is_numeric: bool, squared: bool, room: int) -> list[Term]:
    levels = table.levels(name)
    if squared and not is_numeric:
        raise InputError(f"The covariate {name!r} is a category and has no square; leave it out of squares.")
    if len(levels) > min(max(table.n_rows / 2, MOST_CODES), room):
        raise InputError(
            f"The covariate {name!r} has {len(levels):,} categories in {table.n_rows:,} rows (the limits are "
            f"half the rows, and {MOST_TERMS:,} in all); group them, or leave it out."
        )
    labels = [name] if is_numeric and len(levels) == 2 else [f"{name} = {level}" for level in levels[1:]]
    columns = indicators(table.codes(name), len(levels), without_first=True)
    return [Term(name, label, column) for label, column in zip(labels, columns, strict=True)]


def treatment_products(table: DataTable, treatment: str, numeric: Sequence[str]) -> dict[str, str]:
    """Covariates that are exactly the treatment times another covariate, each with that other."""
    numbers = {name: table.numbers(name) for name in (treatment, *numeric)}
    dose = numbers[treatment]
    # Equal columns have equal sums under any weights, so only pairs with equal sums are compared in full.
    probe = np.sqrt(np.arange(2.0, table.n_rows + 2))
    weighted = probe * dose
    own, times = (np.array([numbers[name] @ weights for name in numeric]) for weights in (probe, weighted))
    products = {}
    for i, j in np.argwhere(np.isclose(own[:, None], times, rtol=1e-5, atol=0)):
        product, other = numbers[numeric[i]], numbers[numeric[j]]
        if np.allclose(product, dose * other, atol=0) and not np.allclose(product, other, atol=0):
            products[numeric[i]] = numeric[j]
    return products
