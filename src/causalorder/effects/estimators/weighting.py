"""Inverse probability weighting: weight the rows so that the treatment is unrelated to the adjustment set.

Standard errors treat the weights as known, as a weighted regression's robust errors do. That errs on the wide side.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.design.treatments import Arms
from causalorder.effects.estimators.protocol import OneSetAtATime, SetFit
from causalorder.numerics import logistic
from causalorder.numerics.arrays import Flags, Floats
from causalorder.numerics.linear import fit_linear, with_intercept


class Assignment(NamedTuple):
    """A model of the treatment.

    Attributes:
        weights: Stabilised inverse probability weights, times the sampling weights.
        rarest: For categories, each row's probability of its least likely level.
        explained: For a continuous treatment, the share of its variance that the covariates explain.
    """

    weights: Floats
    rarest: Floats | None = None
    explained: float = 0.0

    @property
    def determined(self) -> bool:
        """Whether the covariates all but fix the treatment, to rounding error, so that no comparable rows differ."""
        return self.explained > 1 - 1e-9 or (self.rarest is not None and float(np.median(self.rarest)) < 1e-7)


def assignment(design: Design, members: Flags) -> Assignment:
    """Model the treatment on one adjustment set: logistic for arms, and normal for a dose."""
    terms, treatment = with_intercept(design.adjusting(members)), design.treatment
    if isinstance(treatment, Arms):
        fit = logistic.fit_logistic(terms, treatment.codes, len(treatment.levels), design.weights)
        chances = logistic.probabilities(fit.coefficients, terms)
        shares = np.bincount(treatment.codes, design.weights) / design.n_rows
        own = chances[treatment.codes, np.arange(design.n_rows)]
        return Assignment(design.weights * shares[treatment.codes] / own, chances.min(axis=0))
    residual = design.dose - fit_linear(terms, design.dose, design.weights) @ terms
    left = max(design.mean(residual**2), 1e-300)
    logs = (residual**2 / left - design.dose**2) / 2
    return Assignment(design.weights * np.exp(logs - logs.max()), explained=float(1 - left))


class Weighting(OneSetAtATime):
    """Stabilised weights, normalised within each arm."""

    leans_on = "treatment"

    def description(self) -> str:
        model = "logistic" if isinstance(self.design.treatment, Arms) else "normal"
        return f"Inverse probability weighting by a {model} model of the treatment"

    def fit_set(self, members: Flags) -> SetFit | None:
        design, y = self.design, self.design.outcome.values
        model = assignment(design, members)
        if model.determined:
            return None
        if isinstance(design.treatment, Arms):
            shares = design.treatment.inside * model.weights
            shares /= shares.sum(axis=1, keepdims=True)
            means = shares @ y
            return SetFit(means, shares * (y - means[:, None]))
        shares = model.weights / model.weights.sum()
        dose = design.dose - shares @ design.dose
        return slope_fit(design, dose, y - shares @ y, shares * dose)


def slope_fit(design: Design, dose: Floats, response: Floats, instrument: Floats) -> SetFit:
    """The effect of one more unit: the slope on a standardised dose that leaves residuals unrelated to `instrument`."""
    dose = dose * design.dose_spread
    leverage = instrument / (instrument @ dose)
    slope = leverage @ response
    base = design.weights * design.response / design.n_rows
    influence = np.array([base, base + leverage * (response - slope * dose)])
    return SetFit(design.centres[-1] + np.array([0, slope]), influence)
