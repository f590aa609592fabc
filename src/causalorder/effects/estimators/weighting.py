"""Inverse probability weighting: weight the rows so that the treatment is unrelated to the adjustment set.

Each row's influence includes what it does to the fitted weights, and through them to the estimate.
"""

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.design.treatments import Arms
from causalorder.effects.estimators.assignment import Assignment
from causalorder.effects.estimators.protocol import OneSetAtATime, SetFit
from causalorder.numerics import logistic
from causalorder.numerics.arrays import Flags, Floats
from causalorder.numerics.linear import fit_linear, with_intercept


class Weighting(OneSetAtATime):
    """Weights from a plain model of the treatment, normalised within each arm."""

    leans_on = "treatment"

    def description(self) -> str:
        model = "logistic" if isinstance(self.design.treatment, Arms) else "normal"
        return f"Inverse probability weighting by a {model} model of the treatment"

    def fit_set(self, members: Flags) -> SetFit | None:
        model, treatment = self.assignment(members), self.design.treatment
        if model.determined:
            return None
        terms = with_intercept(self.design.adjusting(members))
        return self._of_arms(model, terms, treatment) if isinstance(treatment, Arms) else self._of_dose(model, terms)

    def _of_arms(self, model: Assignment, terms: Floats, arms: Arms) -> SetFit:
        design, y, chances = self.design, self.design.outcome.values, model.chances
        assert chances is not None
        shares = arms.inside * model.weights
        shares /= shares.sum(axis=1, keepdims=True)
        means = shares @ y
        influence = shares * (y - means[:, None])
        surprises = (arms.inside - chances)[1:]
        # How the log of each row's weight moves with the log odds of each arm.
        moves = (chances * (self.population.slopes(chances) / self.population.tilt(chances) - 1))[1:] - surprises
        pulls = np.hstack([(influence * move) @ terms.T for move in moves])
        information = logistic.information(terms, chances[1:], design.weights)
        through = np.linalg.solve(information + logistic.RIDGE * design.n_rows * np.eye(len(information)), pulls.T).T
        for part, surprise in zip(np.hsplit(through, len(surprises)), surprises, strict=True):
            influence += part @ terms * (design.weights * surprise)
        return SetFit(means, influence)

    def _of_dose(self, model: Assignment, terms: Floats) -> SetFit:
        design, dose, weights = self.design, self.design.dose, self.design.weights
        shares = model.weights / model.weights.sum()
        centred, y = dose - shares @ dose, design.outcome.values
        means, influence, *_ = slope_fit(design, centred, y - shares @ y, shares * centred)
        own = influence[1] - influence[0]
        residual, left = dose - fit_linear(terms, dose, weights) @ terms, 1 - model.explained
        # Through the coefficients and the residual variance, then the dose's own mean and variance.
        through = -(fit_linear(terms, own * residual / left / weights, weights) @ terms) * residual * design.n_rows
        through -= own @ residual**2 / (2 * left**2) * (residual**2 - left)
        through += own @ dose * dose + own @ dose**2 / 2 * (dose**2 - 1)
        influence[1] += weights * through / design.n_rows
        return SetFit(means, influence)


def slope_fit(design: Design, dose: Floats, response: Floats, instrument: Floats) -> SetFit:
    """The effect of one more unit: the slope on a standardised dose that leaves residuals unrelated to `instrument`."""
    dose = dose * design.dose_spread
    leverage = instrument / (instrument @ dose)
    slope = leverage @ response
    base = design.weights * design.response / design.n_rows
    influence = np.array([base, base + leverage * (response - slope * dose)])
    return SetFit(design.centres[-1] + np.array([0, slope]), influence)
