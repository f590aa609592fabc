"""The linear, product, spline and boosted models as one, weighted by how well they predict rows that they never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from causalorder.effects.models.boosting import boosted
from causalorder.effects.models.features import Features
from causalorder.effects.models.ridge import cross_fit
from causalorder.effects.models.selection import select
from causalorder.effects.models.target import Prediction, Target, Term
from causalorder.numerics.arrays import Floats
from causalorder.numerics.links import LOGIT, Link

_NO_TREATMENT = np.zeros((0, 1))


@dataclass(frozen=True, eq=False)
class Stack:
    """Cross-fitted predictions of one variable.

    Attributes:
        models: The predictions of each model that has any weight, with that weight.
        terms: The curves, steps and products that were selected.
        smoothness: The penalty under which the splines predict best, in rows. Infinite if they do not help.
    """

    link: Link
    models: Sequence[tuple[float, Prediction]]
    terms: Sequence[Term]
    bounds: tuple[float, float]
    smoothness: float

    @classmethod
    def fit(cls, features: Features, target: Target) -> Stack:
        """Fit every model, and weigh them by non-negative least squares."""
        low, high = float(target.values.min()), float(target.values.max())
        if target.link != LOGIT:  # room for another treatment's effect, though not for a wild extrapolation
            low, high = low - (high - low), high + (high - low)
        selection = select(features, target)
        fits = cross_fit(features, target, selection)
        predictions = [fit.held_out(target) for fit in fits]
        best = min(range(len(fits)), key=lambda i: fits[i].loss)
        if (trees := boosted(features, target, fits[best], predictions[best])) is not None:
            predictions.append(trees)
        means = np.clip([target.link.mean(one.at(target.treatment)) for one in predictions], low, high)
        # The weights that sum to 1 and leave the least error are those that best cancel the models' misses.
        misses = (means - target.values) * np.sqrt(target.weights)
        triangle = np.asarray(np.linalg.qr(misses.T, mode="r")) / (np.linalg.norm(misses[best]) or 1.0)
        weights = nnls(np.vstack([triangle, np.ones(len(means))]), np.append(np.zeros(len(triangle)), 1.0))[0]
        models = [(weight, one) for weight, one in zip(weights / weights.sum(), predictions, strict=True) if weight]
        return cls(
            target.link, models, selection.terms, (low, high), fits[-1].penalty if best == len(fits) - 1 else np.inf
        )

    def predict(self, treatment: Floats = _NO_TREATMENT) -> Floats:
        """Each row's mean under this treatment: a column for each row, or one for all."""
        parts = [weight * np.clip(self.link.mean(one.at(treatment)), *self.bounds) for weight, one in self.models]
        return np.sum(parts, axis=0)
