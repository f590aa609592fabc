"""How comparable the treated and the untreated are under one adjustment set, before and after weighting."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causalorder.effects.design.design import Design
from causalorder.effects.design.treatments import Arms, Dose
from causalorder.effects.estimators.assignment import Assignment
from causalorder.effects.support import effective_size
from causalorder.numerics.arrays import Flags, Floats

_QUANTILES = {"minimum": 0.0, "5%": 0.05, "25%": 0.25, "median": 0.5, "75%": 0.75, "95%": 0.95, "maximum": 1.0}


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics:
    """The weights are the estimator's own, or a plain model's if it has none."""

    design: Design
    members: Flags
    assignment: Assignment

    @cached_property
    def arms(self) -> pd.DataFrame:
        """A row for each arm: its `rows`, their `effective_size` once weighted, and quantiles of their propensity.

        The propensity is the chance of any level but the reference. A dose has no arms.
        """
        treatment, chances, rows = self.design.treatment, self.assignment.chances, []
        if isinstance(treatment, Arms) and chances is not None:
            for level, inside in zip(treatment.levels, treatment.inside, strict=True):
                quantiles = np.quantile(1 - chances[0, inside], list(_QUANTILES.values())).tolist()
                rows.append([level, int(inside.sum()), effective_size(self.assignment.weights[inside]), *quantiles])
        return pd.DataFrame(rows, columns=["level", "rows", "effective_size", *_QUANTILES]).set_index("level")

    @cached_property
    def balance(self) -> pd.DataFrame:
        """A row for each term of the covariates, with its imbalance `before` and `after` weighting.

        For arms that is a difference of means over the arms' pooled standard deviation before weighting: the other
        arm's less the reference's, or with more arms the largest. For a dose it is the correlation.
        """
        terms = np.flatnonzero(self.members[self.design.owner])
        covariates = self.design.columns[terms]
        spread = self._pooled_spread(covariates)
        columns = {"before": self.design.weights, "after": self.assignment.weights}
        index = pd.Index([self.design.terms[term] for term in terms], name="term")
        return pd.DataFrame(
            {name: self._gaps(covariates, weights) / spread for name, weights in columns.items()}, index
        )

    def to_dict(self) -> dict[str, Any]:
        """Both tables as JSON values."""
        return {
            "arms": self.arms.reset_index().to_dict("records"),
            "balance": self.balance.reset_index().to_dict("records"),
        }

    def __repr__(self) -> str:
        return "\n\n".join(table.round(3).to_string() for table in (self.arms, self.balance) if len(table))

    def _gaps(self, covariates: Floats, weights: Floats) -> Floats:
        design = self.design
        if isinstance(design.treatment, Dose):
            shares = weights / weights.sum()
            return covariates @ (shares * (design.dose - shares @ design.dose))
        means = covariates @ _shares(design.treatment, weights).T
        return means[:, 1] - means[:, 0] if means.shape[1] == 2 else np.ptp(means, axis=1)

    def _pooled_spread(self, covariates: Floats) -> Floats | float:
        if isinstance(self.design.treatment, Dose):
            return 1.0
        shares = _shares(self.design.treatment, self.design.weights)
        variances = np.einsum("tr,tr,ar->ta", covariates, covariates, shares) - (covariates @ shares.T) ** 2
        unbiased = variances / np.maximum(1 - np.vecdot(shares, shares), 1e-12)
        return np.sqrt(np.maximum(unbiased.mean(axis=1), 1e-12))


def _shares(arms: Arms, weights: Floats) -> Floats:
    """The weights within each arm, summing to 1."""
    shares = arms.inside * weights
    return shares / shares.sum(axis=1, keepdims=True)
