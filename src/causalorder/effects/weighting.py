"""Inverse probability weighting: weight the rows so that the treatment is unrelated to the adjustment set.

Standard errors treat the weights as known, as a weighted regression's robust errors do. That errs on the wide side.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalorder.effects import models
from causalorder.effects.influence import Fits
from causalorder.effects.sample import Floats, Sample
from causalorder.numerics import logistic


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
        """Whether the covariates all but fix the treatment, so that no comparable rows differ in it."""
        return self.explained > 1 - 1e-9 or (self.rarest is not None and float(np.median(self.rarest)) < 1e-7)


def assignment(sample: Sample, members: NDArray[np.bool_]) -> Assignment:
    """Model the treatment on one adjustment set: logistic for categories, and normal for an amount."""
    design = models.with_intercept(sample.adjusting(members))
    if sample.levels:
        chances = logistic.probabilities(
            logistic.fit_logistic(design, sample.arms, len(sample.levels), sample.weights).coefficients, design
        )
        shares = np.bincount(sample.arms, sample.weights) / sample.n_rows
        own = chances[sample.arms, np.arange(sample.n_rows)]
        return Assignment(sample.weights * shares[sample.arms] / own, chances.min(axis=0))
    dose = sample.columns[-2]
    residual = dose - models.fit_linear(design, dose, sample.weights) @ design
    left = max(sample.mean(residual**2), 1e-300)
    logs = (residual**2 / left - dose**2) / 2
    return Assignment(sample.weights * np.exp(logs - logs.max()), explained=float(1 - left))


def weight(sample: Sample, members: NDArray[np.bool_]) -> Fits:
    """Fit one adjustment set."""
    model = assignment(sample, members)
    if model.determined:
        return Fits.failed(sample)
    y = sample.y
    if sample.levels:
        shares = (sample.arms == np.arange(len(sample.levels))[:, None]) * model.weights
        shares /= shares.sum(axis=1, keepdims=True)
        means = shares @ y
        return Fits.from_means(sample, means, shares * (y - means[:, None]))
    shares = model.weights / model.weights.sum()
    dose = sample.columns[-2] - shares @ sample.columns[-2]
    return slope_fit(sample, dose, y - shares @ y, shares * dose)


def slope_fit(sample: Sample, dose: Floats, response: Floats, instrument: Floats) -> Fits:
    """The effect of one more unit: the slope on a standardised dose that leaves residuals unrelated to `instrument`."""
    dose = dose * sample.scales[-2]
    leverage = instrument / (instrument @ dose)
    slope = leverage @ response
    base = sample.weights * sample.columns[-1] / sample.n_rows
    influence = np.array([base, base + leverage * (response - slope * dose)])
    return Fits.from_means(sample, sample.centres[-1] + np.array([0, slope]), influence)
