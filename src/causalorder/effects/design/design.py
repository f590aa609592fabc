"""A sample as the numbers that estimators fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.effects.design.covariates import MANY_LEVELS, check_categories, covariate_terms
from causalorder.effects.design.outcomes import Outcome, outcome_of
from causalorder.effects.design.sample import Sample
from causalorder.effects.design.treatments import Dose, Treatment, treatment_of
from causalorder.effects.measures import Measure
from causalorder.effects.method import Method
from causalorder.errors import InputError
from causalorder.numerics.arrays import Flags, Floats, Indices


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """Complete rows as numbers.

    Attributes:
        many_levels: Categories that have no terms, because the estimator does without indicators for so many levels.
        columns: One row for each model column: the covariates', the treatment's, then the outcome. All are centred,
            and all but the outcome have unit variance.
        centres, scales: What was taken from each model column, and what it was then divided by.
        terms: The names of the covariates' model columns.
        owner: The covariate that each of those belongs to.
        interacting: Which of those the effect may vary with.
        weights: Sampling weights, with mean 1.
        cluster_starts: The first row of each cluster; a cluster's rows lie together.
    """

    sample: Sample
    treatment: Treatment
    outcome: Outcome
    many_levels: tuple[str, ...]
    columns: Floats
    centres: Floats
    scales: Floats
    terms: tuple[str, ...]
    owner: Indices
    interacting: Flags
    weights: Floats
    cluster_starts: Indices | None

    @classmethod
    def of(cls, sample: Sample, method: Method, *, takes_many_levels: bool) -> Design:
        """Encode the sample, with each cluster's rows together, in an order that its label does not affect."""
        starts = None
        if sample.clusters is not None:
            sample = sample.take(np.argsort(pd.factorize(sample.clusters)[0], kind="stable"))
            starts = np.flatnonzero(np.diff(np.asarray(sample.clusters), prepend=-1))
            if len(starts) < 2:
                raise InputError(f"All rows are in one cluster of {method.cluster!r}; clustered errors need many.")
        table = sample.table
        for role, name in (("treatment", sample.treatment), ("outcome", sample.outcome)):
            if np.ptp(table.numbers(name)) == 0:
                raise InputError(
                    f"The {role} {name!r} has one value in all {table.n_rows:,} usable rows; it must vary."
                )
        check_categories(table, sample.covariates, sample.numeric, method.squares)
        many = [
            name for name in sample.covariates if takes_many_levels and len(table.labels.get(name, ())) > MANY_LEVELS
        ]
        terms = covariate_terms(sample, [name for name in sample.covariates if name not in many], method.squares)
        modifiers = sample.covariates if method.interactions is True else method.interactions or ()
        treatment = treatment_of(table, sample.treatment, method.reference)
        outcome = outcome_of(table, sample.outcome, method.event)
        weights = np.ones(table.n_rows) if method.sampling_weights is None else table.numbers(method.sampling_weights)
        weights = weights / weights.mean()
        columns, centres, scales = _standardised(
            [*(term.values for term in terms), *treatment.terms, outcome.values], weights
        )
        return cls(
            sample=sample,
            treatment=treatment,
            outcome=outcome,
            many_levels=tuple(many),
            columns=columns,
            centres=centres,
            scales=scales,
            terms=tuple(term.label for term in terms),
            owner=np.searchsorted(np.array(sample.covariates, dtype=object), [term.variable for term in terms]),
            interacting=np.array([term.variable in modifiers and not term.squared for term in terms], dtype=bool),
            weights=weights,
            cluster_starts=starts,
        )

    @property
    def covariates(self) -> tuple[str, ...]:
        """The measured variables that some set adjusts for, sorted."""
        return self.sample.covariates

    @property
    def n_rows(self) -> int:
        """The number of rows used."""
        return len(self.weights)

    @property
    def treated(self) -> slice:
        """Where the treatment is in `columns`."""
        return slice(len(self.terms), -1)

    @property
    def dose(self) -> Floats:
        """A dose in standard deviations from its mean."""
        return self.columns[-2]

    @property
    def dose_spread(self) -> float:
        """A dose's standard deviation."""
        return float(self.scales[-2])

    @property
    def response(self) -> Floats:
        """The outcome less its mean."""
        return self.columns[-1]

    def has_groups_for(self, measure: Measure) -> bool:
        """False for a ratio if some arm has no events. A model's near-zero risk there would look precise."""
        if isinstance(self.treatment, Dose) or not measure.is_ratio:
            return True
        codes = self.treatment.codes
        return measure.exists_for(np.bincount(codes, self.outcome.values) / np.bincount(codes))

    def per_deviation(self) -> Design:
        """The same design, in which a dose's unit is its standard deviation."""
        return replace(self, scales=np.ones_like(self.scales))

    def adjusting(self, members: Flags) -> Floats:
        """The model columns of one adjustment set."""
        return self.columns[np.flatnonzero(members[self.owner])]

    def mean(self, values: NDArray[Any]) -> Any:
        """The weighted mean over rows, which are the last axis."""
        return values @ self.weights / self.n_rows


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
