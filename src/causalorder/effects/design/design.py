"""The rows and model columns of one analysis. Every adjustment set is fitted on these same rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.design.outcomes import Outcome
from causalorder.effects.design.rows import Rows
from causalorder.effects.design.treatments import Dose, Treatment
from causalorder.effects.measures import Measure
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.runtime.check import Check


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """Complete rows as numbers.

    Attributes:
        covariates: The measured variables that some set adjusts for, sorted.
        columns: One row for each model column: the covariates', the treatment's, then the outcome. All are centred,
            and all but the outcome have unit variance.
        centres, scales: What was taken from each model column, and what it was then divided by.
        terms: The names of the covariates' model columns.
        owner: The covariate that each of those belongs to.
        interacting: Which of those the effect may vary with.
        weights: Sampling weights, with mean 1.
        unmeasured: Variables that precede the treatment in some set, but are not in the data.
        checks: What the analyst should know about how the columns were read.
    """

    treatment: Treatment
    outcome: Outcome
    covariates: tuple[str, ...]
    columns: Floats
    centres: Floats
    scales: Floats
    terms: tuple[str, ...]
    owner: Indices
    interacting: Flags
    weights: Floats
    rows: Rows
    unmeasured: tuple[str, ...]
    checks: tuple[Check, ...]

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
