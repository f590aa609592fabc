"""Making the design for a question: which columns are read, as what, and on which rows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.data.schema import Schema
from causalorder.data.table import DataTable
from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.design.covariates import covariate_terms, treatment_products
from causalorder.effects.design.design import Design
from causalorder.effects.design.outcomes import outcome_of
from causalorder.effects.design.rows import not_worth_their_blanks, selection_checks, usable_rows
from causalorder.effects.design.treatments import Dose, treatment_of
from causalorder.effects.measures import TAIL
from causalorder.effects.method import Method
from causalorder.errors import InputError
from causalorder.numerics.arrays import Floats
from causalorder.runtime.check import Check
from causalorder.runtime.names import require_known

_ALIKE = 0.8
"""The share of matching letters from which two names are taken for one: a slip in a name of five letters."""
_NINES = tuple(10**digits - 1 for digits in range(1, 11))


@dataclass(frozen=True)
class Roles:
    """The parts that variables play. `adjusted` has the weight with which each is adjusted for, if it ever is."""

    treatment: str
    outcome: str
    names: frozenset[str]
    adjusted: Mapping[str, float]

    @classmethod
    def of(cls, answers: Sequence[AdjustmentSets]) -> Roles:
        """All that any of several answers to one question needs."""
        adjusted: dict[str, float] = {}
        for answer in answers:
            adjusted |= {name: max(share, adjusted.get(name, 0.0)) for name, share in answer.adjusted.items()}
        names = frozenset(name for answer in answers for name in answer.names)
        return cls(answers[0].treatment, answers[0].outcome, names, adjusted)


def declared_for(data: object, treatment: str, outcome: str, method: Method) -> Schema:
    """The schema with the types that a question declares.

    A few whole numbers are amounts as the treatment or the outcome, and where they are to be squared or interact.
    """
    schema = Schema.of(data)
    require_known([treatment], schema.names, "The treatment", "the data")
    require_known([outcome], schema.names, "The outcome", "the data")
    require_known(method.design_columns, schema.names, "The column", "the data")
    schema = schema.declaring(method.column_types)
    named = [
        treatment,
        outcome,
        *method.squares,
        *(() if isinstance(method.interactions, bool) else method.interactions),
    ]
    return schema.declaring({name: "continuous" for name in named if name in schema.frame and schema.is_coded(name)})


def design_of(data: object, roles: Roles, method: Method, *, in_standard_order: bool) -> Design:
    """Keep the rows that are complete in every column that is needed, and encode them."""
    treatment, outcome, adjusted = roles.treatment, roles.outcome, roles.adjusted
    schema = declared_for(data, treatment, outcome, method)
    measured = sorted(adjusted.keys() & schema.names)
    read = [treatment, outcome, *measured, *([] if method.weights is None else [method.weights])]
    table = DataTable.of(schema, columns=read)
    skipped = not_worth_their_blanks(
        table, {name: adjusted[name] for name in measured if name not in method.design_columns}
    )
    covariates = tuple(name for name in measured if name not in skipped)
    table = table.select(set(read) - set(skipped)) if skipped else table
    checks = list(selection_checks(table, treatment, outcome, covariates, adjusted, method.event))
    table, rows = usable_rows(table, schema, method, (outcome, treatment) if in_standard_order else ())
    table = table.by_column()
    for role, name in (("treatment", treatment), ("outcome", outcome)):
        if np.ptp(table.numbers(name)) == 0:
            raise InputError(f"The {role} {name!r} has one value in all {table.n_rows:,} usable rows; it must vary.")

    modifiers = set(covariates if method.interactions is True else method.interactions or ())
    others = roles.names - {treatment, outcome}
    require_known([*method.squares, *sorted(modifiers)], others, "The covariate", "the variables being ordered")
    numeric = [name for name in table.names if name not in table.labels or schema[name].is_numeric]
    products = treatment_products(table, treatment, [name for name in covariates if name in numeric])
    modifiers |= set(products.values())
    terms = covariate_terms(schema, table, [name for name in covariates if name not in products], method.squares)
    treated, result = treatment_of(table, treatment, method.reference), outcome_of(table, outcome, method.event)
    weights = np.ones(table.n_rows) if method.weights is None else table.numbers(method.weights)
    weights = weights / weights.mean()
    columns, centres, scales = _standardised([*(term.values for term in terms), *treated.terms, result.values], weights)

    checks += _missing_codes(table, numeric)
    for product, other in products.items():
        checks.append(Check("reading/product", about={"column": product, "treatment": treatment, "other": other}))
    checks += _unused_columns(roles.names, set(schema.names) - set(method.design_columns))
    if skipped:
        checks.append(Check("reading/blanks", figures={"weight": TAIL}, about={"columns": skipped}))
    if coded := [name for name in covariates if name in table.labels and schema[name].is_coded]:
        checks.append(Check("reading/as categories", about={"columns": coded}))
    if isinstance(treated, Dose) and treatment not in method.continuous and schema.undeclared().is_coded(treatment):
        checks.append(Check("reading/as a dose", True, about={"treatment": treatment}))
    return Design(
        treatment=treated,
        outcome=result,
        covariates=covariates,
        columns=columns,
        centres=centres,
        scales=scales,
        terms=tuple(term.label for term in terms),
        owner=np.searchsorted(np.array(covariates, dtype=object), [term.variable for term in terms]),
        interacting=np.array([term.variable in modifiers and not term.squared for term in terms], dtype=bool),
        weights=weights,
        rows=rows,
        unmeasured=tuple(sorted(adjusted.keys() - set(measured))),
        checks=tuple(checks),
    )


def _missing_codes(table: DataTable, names: Sequence[str]) -> Iterator[Check]:
    for name in names:
        if (code := _missing_code(table.numbers(name))) is not None:
            figures = {"code": code, "rows": int((table.numbers(name) == code).sum())}
            yield Check("missing code", True, figures, {"column": name})


def _missing_code(values: NDArray[np.float64]) -> float | None:
    """A repeated number such as -99 or 999 that is far outside the other values, or the only negative one."""
    for end in (values.min(), values.max()):
        if abs(end) in _NINES and (values == end).sum() > 1:
            rest = values[~np.isin(np.abs(values), _NINES)]
            low, high = rest.min(initial=np.inf), rest.max(initial=-np.inf)
            if low < high and (max(low - end, end - high) > high - low or (end < -9 and low >= 0)):
                return float(end)
    return None


def _unused_columns(ordered: frozenset[str], present: set[str]) -> Iterator[Check]:
    for name, column in lookalikes(ordered, present).items():
        yield Check("reading/lookalike", True, about={"name": name, "column": column})
    if others := sorted(present - ordered):
        yield Check("reading/unused", about={"columns": others})


def lookalikes(names: Collection[str], columns: Collection[str]) -> dict[str, str]:
    """The names that are not columns but nearly match an unused one, each with that column."""
    unused = {column.casefold(): column for column in sorted(set(columns) - set(names))}
    matches = {
        name: get_close_matches(name.casefold(), unused, 1, _ALIKE) for name in sorted(set(names) - set(columns))
    }
    return {name: unused[found[0]] for name, found in matches.items() if found}


def _standardised(values: Sequence[NDArray[Any]], weights: Floats) -> tuple[Floats, Floats, Floats]:
    columns = np.empty((len(values), len(weights)))
    centres, scales = np.empty(len(values)), np.ones(len(values))
    for j, column in enumerate(columns):
        column[:] = values[j]
        centres[j] = column @ weights / len(weights)
        column -= centres[j]
        if j < len(values) - 1:
            scales[j] = np.sqrt((column * weights) @ column / len(weights))
            column /= scales[j]
    return columns, centres, scales
