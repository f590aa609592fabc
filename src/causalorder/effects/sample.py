"""The rows and model columns of one analysis. Every adjustment set is fitted on these same rows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.data.table import DataTable, as_frame
from causalorder.effects import encoding
from causalorder.effects.check import Check
from causalorder.effects.method import Method
from causalorder.effects.predecessors import Predecessors
from causalorder.effects.rows import TAIL, not_worth_their_blanks, selection_checks, usable_rows
from causalorder.errors import InputError
from causalorder.runtime.names import checked_names, listed, require_known

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Complete rows as numbers.

    Attributes:
        covariates: The measured variables that some set adjusts for, sorted.
        columns: One row for each model column: the covariates', the treatment's, then the outcome. All are centred,
            and all but the outcome have unit variance.
        centres, scales: What was taken from each model column, and what it was then divided by.
        terms: The names of the covariates' model columns.
        owner: The covariate that each of those belongs to.
        interacting: Which of those the effect may vary with.
        levels: The treatment's categories, reference first. Empty for a continuous treatment.
        arms: Each row's position in `levels`.
        event: For a binary outcome, the level whose risk is estimated.
        target: The outcome, with its event if that is not obvious: "death = survived".
        weights: Sampling weights, with mean 1.
        cluster_starts: The first row of each cluster; a cluster's rows lie together.
        blanks: Missing cells by column, among the columns that cost rows.
        unmeasured: Variables that precede the treatment in some set, but are not in the data.
        notes: What the analyst should know about how the columns were read.
    """

    treatment: str
    outcome: str
    covariates: tuple[str, ...]
    columns: Floats
    centres: Floats
    scales: Floats
    terms: tuple[str, ...]
    owner: NDArray[np.intp]
    interacting: NDArray[np.bool_]
    levels: tuple[str, ...]
    arms: NDArray[np.intp]
    event: str | None
    target: str
    weights: Floats
    cluster_starts: NDArray[np.intp] | None
    rows_given: int
    blanks: Mapping[str, int]
    unmeasured: tuple[str, ...]
    notes: tuple[Check, ...]

    @property
    def n_rows(self) -> int:
        """The number of rows used."""
        return self.columns.shape[1]

    @property
    def contrasts(self) -> tuple[str, ...]:
        """The name of each comparison."""
        return tuple(f"{level} vs {self.levels[0]}" for level in self.levels[1:]) or ("per unit",)

    @property
    def treated(self) -> slice:
        """Where the treatment is in `columns`."""
        return slice(len(self.terms), -1)

    @property
    def y(self) -> Floats:
        """The outcome in its own units."""
        y = self.columns[-1] + self.centres[-1]
        return y if self.event is None else np.round(y)

    def adjusting(self, members: NDArray[np.bool_]) -> Floats:
        """The model columns of one adjustment set."""
        return self.columns[np.flatnonzero(members[self.owner])]

    def mean(self, values: Floats) -> Any:
        """The weighted mean over rows, which are the last axis."""
        return values @ self.weights / self.n_rows


def prepare(data: Any, answers: Sequence[Predecessors], method: Method) -> Sample:
    """Keep the rows that are complete in every column that any of `answers` needs, and encode them."""
    treatment, outcome = answers[0].treatment, answers[0].outcome
    frame = as_frame(data)
    present = frame.columns.tolist()
    design = [name for name in (method.weights, method.cluster) if name is not None]
    require_known([treatment], present, "The treatment", "the data")
    require_known([outcome], present, "The outcome", "the data")
    require_known([*design, *method.categorical], present, "The column", "the data")
    checked_names([name for name in present if name in design], "the data")
    wanted: dict[str, float] = {}
    for answer in answers:
        wanted |= {name: max(share, wanted.get(name, 0.0)) for name, share in answer.adjusted.items()}
    measured = sorted(wanted.keys() & present)
    sampling = [] if method.weights is None else [method.weights]
    kinds = dict.fromkeys(method.categorical, "discrete") | dict.fromkeys(sampling, "continuous")
    read = [treatment, outcome, *measured, *sampling]
    table = DataTable.of(frame, columns=read, column_types=kinds, infer=False)
    skipped = not_worth_their_blanks(table, {name: wanted[name] for name in measured if name not in design})
    covariates = tuple(name for name in measured if name not in skipped)
    table = table.select(set(read) - set(skipped)) if skipped else table
    selection = list(selection_checks(table, treatment, outcome, covariates, wanted, method.event))
    table, blanks, cluster_starts = usable_rows(table, frame, method, (outcome, treatment))
    numbers = dict(zip(table.names, table.matrix().T, strict=True))
    for role, name in (("treatment", treatment), ("outcome", outcome)):
        if numbers[name].min() == numbers[name].max():
            raise InputError(f"The {role} {name!r} has one value in all {table.n_rows:,} usable rows; it must vary.")

    known = {name for answer in answers for name in answer.names} - {treatment, outcome}
    modifiers = set(covariates if method.interactions is True else method.interactions or ())
    require_known([*method.squares, *sorted(modifiers)], known, "The covariate", "the variables being ordered")
    products = encoding.treatment_products(table, numbers, treatment, covariates)
    modifiers |= set(products.values())
    terms = encoding.covariate_terms(
        table, numbers, [name for name in covariates if name not in products], method.squares
    )
    levels, arms = encoding.treatment_arms(table, treatment, method.reference)
    event, y = encoding.outcome_values(table, outcome, method.event)
    treated = [arms == level for level in range(1, len(levels))] or [numbers[treatment]]
    weights = np.ones(table.n_rows) if method.weights is None else numbers[method.weights]
    weights = weights / weights.mean()
    columns, centres, scales = _standardised([*(term.values for term in terms), *treated, y], weights)

    amounts = (name for name in (treatment, *covariates) if name not in table.labels and name not in method.squares)
    coded = [name for name in amounts if encoding.looks_coded(numbers[name])]
    notes = _notes(treatment, {*known, treatment, outcome}, set(present) - set(design), products, skipped, coded)
    return Sample(
        treatment,
        outcome,
        covariates,
        columns,
        centres,
        scales,
        tuple(term.label for term in terms),
        np.searchsorted(np.array(covariates, dtype=object), [term.variable for term in terms]),
        np.array([term.variable in modifiers and not term.squared for term in terms], dtype=bool),
        levels,
        arms,
        event,
        encoding.outcome_label(table, outcome, event),
        weights,
        cluster_starts,
        len(frame),
        blanks,
        tuple(sorted(wanted.keys() - set(measured))),
        (*selection, *_missing_codes(table, numbers), *notes),
    )


def _missing_codes(table: DataTable, numbers: encoding.Numbers) -> Iterator[Check]:
    for name in sorted(numbers.keys() - table.labels.keys()):
        if (code := encoding.missing_code(numbers[name])) is not None:
            text = f"{name} is {code:.0f} in {(numbers[name] == code).sum():,} rows, far from its other values"
            yield Check("missing code", f"{text}; if that stands for missing, blank those cells.", True)


def _notes(
    treatment: str,
    ordered: set[str],
    present: set[str],
    products: Mapping[str, str],
    skipped: list[str],
    coded: list[str],
) -> Iterator[Check]:
    for product, other in products.items():
        text = f"The column {product} equals {treatment} times {other}, so it is treated as their interaction."
        yield Check("reading", text)
    for name, column in lookalikes(ordered, present).items():
        yield Check("reading", f"The data lack {name} but have {column}; if they are one, give them one name.", True)
    if others := sorted(present - ordered):
        yield Check("reading", f"Columns with no place in the order were not used: {listed(others, most=5)}.")
    if skipped:
        text = f"Not adjusted for, having blanks that would cost rows and under {TAIL:.1%} of the weight"
        yield Check("reading", f"{text}: {listed(skipped)}.")
    if coded:
        text = f"Read as amounts, though they hold only a few whole numbers: {listed(coded)}."
        yield Check("reading", f"{text} If those are codes, declare them categorical.", treatment in coded)


def lookalikes(names: Collection[str], columns: Collection[str]) -> dict[str, str]:
    """The names that are not columns but nearly match an unused one, each with that column."""
    unused = {column.casefold(): column for column in sorted(set(columns) - set(names))}
    matches = {name: get_close_matches(name.casefold(), unused, 1, 0.8) for name in sorted(set(names) - set(columns))}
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
