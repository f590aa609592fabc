"""The outcome as a target for flexible models, with the treatment's own columns and the settings to compare."""

import math
from dataclasses import dataclass

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.design.treatments import Arms
from causalorder.effects.models.doses import dose_basis
from causalorder.effects.models.target import Target
from causalorder.numerics.arrays import Floats, Indices
from causalorder.numerics.linear import fit_linear, with_intercept
from causalorder.numerics.links import IDENTITY

_NEWTON_STEPS = 12
"""Of at most 1 on the link's scale, which reaches a risk of one in 100,000."""


@dataclass(frozen=True, eq=False)
class OutcomeTarget:
    """What the outcome's stack predicts.

    Attributes:
        settings: The treatment's columns under each treatment to compare: every arm, or some doses.
        centre, scale: What turns the target's values back into the outcome's.
    """

    target: Target
    settings: Floats
    centre: float
    scale: float

    @classmethod
    def of(cls, design: Design, folds: Indices, doses: Floats) -> OutcomeTarget:
        """`doses` are the settings, unless the treatment has arms."""
        treatment, link = design.treatment, design.outcome.family.link
        if isinstance(treatment, Arms):
            observed, settings = treatment.terms.astype(np.float64), np.eye(len(treatment.levels))[:, 1:]
        else:
            basis = dose_basis(design)
            observed, settings = basis(treatment.values), basis(doses).T
        centres, scales = observed.mean(axis=1), observed.std(axis=1)
        observed, settings = (observed - centres[:, None]) / scales[:, None], (settings - centres) / scales
        centre, scale = 0.0, 1.0
        if link == IDENTITY:
            centre, scale = float(design.centres[-1]), math.sqrt(design.mean(design.response**2))
        given = (design.outcome.values - centre) / scale, link, design.weights, folds, observed, design.cluster_starts
        target = Target(*given, len(observed), settings) if isinstance(treatment, Arms) else Target(*given, 1)
        return cls(target, settings, centre, scale)

    def unadjusted(self) -> tuple[Floats, Floats]:
        """By the treatment alone: each row's mean under each setting, and under its own treatment."""
        target, link = self.target, self.target.link
        terms = with_intercept(target.treatment)
        coefficients = np.zeros(len(terms))
        coefficients[0] = link.of(np.average(target.values, weights=target.weights))
        for _ in range(1 if link == IDENTITY else _NEWTON_STEPS):
            means = link.mean(coefficients @ terms)
            slopes = link.slope(means)
            step = fit_linear(terms, (target.values - means) / np.maximum(slopes, 1e-12), target.weights * slopes)
            coefficients += step if link == IDENTITY else step / max(np.abs(step).max(), 1)
        means = link.mean(coefficients @ with_intercept(self.settings.T))
        return np.tile(means[:, None], len(target.values)), link.mean(coefficients @ terms)

    def shifted(self, predictions: Floats, weights: Floats) -> Floats:
        """Each arm's predictions, moved along the link's scale until their weighted residuals sum to zero."""
        target, link = self.target, self.target.link
        scaled, weights = link.of(predictions), weights * target.weights
        for _ in range(1 if link == IDENTITY else _NEWTON_STEPS):
            step = np.vecdot(weights, target.values - predictions) / np.vecdot(weights, link.slope(predictions))
            if np.abs(step).max() < 1e-6:
                break
            scaled = scaled + (step if link == IDENTITY else np.clip(step, -1, 1))[:, None]
            predictions = link.mean(scaled)
        return predictions

    def corrected(self, means: Floats, corrections: Floats) -> Floats:
        """The outcome's means. They are corrected on the link's scale, where no risk can leave its range."""
        link = self.target.link
        steps = corrections / np.maximum(link.slope(means), 1e-300)
        # A longer step comes from an arm with next to no events, where the slope says nothing.
        return self.centre + self.scale * link.mean(
            link.of(means) + (steps if link == IDENTITY else np.clip(steps, -2, 2))
        )
