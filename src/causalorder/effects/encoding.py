"""Columns of the data as model terms: indicators for categories, squares, the treatment's arms, a binary outcome."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.data.columns import MOST_INFERRED_LEVELS
from causalorder.data.table import DataTable
from causalorder.errors import InputError
from causalorder.runtime.names import listed, require_known

MOST_TERMS = 3000
MOST_TREATMENT_LEVELS = 30
_ROWS_TO_GLANCE_AT = 100
_NINES = tuple(10**digits - 1 for digits in range(1, 11))

Numbers = Mapping[str, NDArray[np.float64]]


class Term(NamedTuple):
    """One model column of a covariate."""

    variable: str
    label: str
    values: NDArray[Any]
    squared: bool = False


def covariate_terms(table: DataTable, numbers: Numbers, names: Sequence[str], squares: Collection[str]) -> list[Term]:
    """The terms of `names`. A constant gives none, and a category one for each level but the first."""
    terms: list[Term] = []
    for name in names:
        if name in table.labels:
            codes, levels = table.codes(name), table.levels(name)
            if name in squares:
                raise InputError(f"The covariate {name!r} is a category and has no square; leave it out of squares.")
            if len(levels) > max(table.n_rows / 2, MOST_INFERRED_LEVELS) or len(terms) + len(levels) > MOST_TERMS:
                raise InputError(
                    f"The covariate {name!r} has {len(levels):,} categories in {table.n_rows:,} rows (the limits are "
                    f"half the rows, and {MOST_TERMS:,} in all); group them, or leave it out."
                )
            terms += [Term(name, f"{name} = {level}", codes == code) for code, level in enumerate(levels) if code]
        elif (values := numbers[name]).min() < values.max():
            terms.append(Term(name, name, values))
            if name in squares and _two_values(values) is None:
                terms.append(Term(name, f"{name} squared", (values - values.mean()) ** 2, squared=True))
    return terms


def treatment_arms(table: DataTable, name: str, reference: object) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """The treatment's levels, reference first, and each row's position among them. No levels if it is continuous."""
    levels, codes = _categories(table, name, "treatment", reference)
    if len(levels) > MOST_TREATMENT_LEVELS:
        raise InputError(
            f"The treatment {name!r} has {len(levels):,} categories and the limit is {MOST_TREATMENT_LEVELS}; "
            "group them."
        )
    first = 0 if reference is None else _position(reference, levels, f"The reference of {name!r}")
    arms = np.where(codes == first, 0, codes + (codes < first))
    return (*levels[first : first + 1], *levels[:first], *levels[first + 1 :]), arms


def outcome_values(table: DataTable, name: str, event: object) -> tuple[str | None, NDArray[Any]]:
    """The event and whether each row had it; for a continuous outcome, None and its values."""
    levels, codes = _categories(table, name, "outcome", event)
    if not levels:
        return None, table.numbers(name)
    if event is None and len(levels) > 2:
        raise InputError(
            f"The outcome {name!r} has the categories {listed(levels)}; name one as the event, or give numbers."
        )
    chosen = 1 if event is None else _position(event, levels, f"The event of {name!r}")
    return levels[chosen], codes == chosen


def outcome_label(table: DataTable, name: str, event: str | None) -> str:
    """The outcome with its event, unless that is the 1 of 0 and 1 or the true of a boolean."""
    levels = _categories(table, name, "outcome", None)[0]
    plain = levels in (("0", "1"), ("0.0", "1.0"), ("False", "True")) and event == levels[1]
    return name if event is None or plain else f"{name} = {event}"


def missing_code(values: NDArray[np.float64]) -> float | None:
    """A repeated number such as -99 or 999 that is far outside the other values, or the only negative one."""
    for end in (values.min(), values.max()):
        if abs(end) in _NINES and (values == end).sum() > 1:
            rest = values[~np.isin(np.abs(values), _NINES)]
            low, high = rest.min(initial=np.inf), rest.max(initial=-np.inf)
            if low < high and (max(low - end, end - high) > high - low or (end < -9 and low >= 0)):
                return float(end)
    return None


def treatment_products(table: DataTable, numbers: Numbers, treatment: str, names: Sequence[str]) -> dict[str, str]:
    """Covariates that are exactly the treatment times another covariate, each with that other."""
    numeric = [name for name in names if name not in table.labels]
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


def looks_coded(values: NDArray[np.float64]) -> bool:
    """Whether a column holds only a handful of whole numbers, but more than two."""
    if (values[:_ROWS_TO_GLANCE_AT] % 1).any():
        return False
    return 2 < len(pd.unique(values)) <= min(MOST_INFERRED_LEVELS, len(values) / 3)


def _categories(table: DataTable, name: str, role: str, chosen: object) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    if name in table.labels:
        return tuple(map(str, table.levels(name))), table.codes(name)
    if (pair := _two_values(values := table.numbers(name))) is not None:
        return tuple(f"{value:.15g}" for value in pair), (values == pair[1]).astype(np.intp)
    if chosen is not None:
        raise InputError(f"The {role} {name!r} is read as an amount and has no level {chosen!r}; make it categorical.")
    return (), np.zeros(0, dtype=np.intp)


def _two_values(values: NDArray[np.float64]) -> tuple[float, float] | None:
    low, high = values.min(), values.max()
    return (low, high) if ((values == low) | (values == high)).all() else None


def _position(level: object, levels: Sequence[str], role: str) -> int:
    text = str(level)
    if text not in levels:
        text = text.removesuffix(".0")
        require_known([text], levels, f"{role},", "its levels")
    return levels.index(text)
