"""Cross-fitted doubly robust estimation: right if either the outcome's model or the treatment's is.

Each row is predicted by models that never saw it. For categories this is augmented inverse probability weighting,
with an outcome model for each arm. For a continuous treatment it is the partially linear model, which assumes a
straight-line effect: the outcome's model is fitted to both outcome and dose, and the slope between those residuals is
found with the treatment model's residual as the instrument.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.data.encoding import indicators
from causalorder.effects.design.design import Design
from causalorder.effects.design.folds import folds_of
from causalorder.effects.design.treatments import Arms
from causalorder.effects.estimators.protocol import OneSetAtATime, SetFit
from causalorder.effects.estimators.weighting import slope_fit
from causalorder.effects.method import Learner, Method
from causalorder.numerics import logistic
from causalorder.numerics.arrays import Flags, Floats
from causalorder.numerics.linear import fit_linear, with_intercept
from causalorder.runtime.workers import each, one_thread

LARGEST_WEIGHT = 100
"""A row's probability of its own arm is raised to at least the arm's share of the rows, divided by this.

Otherwise one row that a model thought impossible would carry the whole estimate.
"""
_MOST_SETS_WITH_LEARNERS = 30
"""Each takes about a second."""


class DoublyRobust(OneSetAtATime):
    """With plain models, or the learners that the analyst chooses."""

    leans_on = "either"
    takes_learners = True
    draws_folds = True
    packages = ("scikit-learn",)

    def __init__(self, design: Design, method: Method) -> None:
        self.design, self.method = design, method
        self._in_fold = indicators(folds_of(design, method.folds, method.random_state), method.folds)
        self._outcome_gives_chances = False
        if method.uses_learners:
            from causalorder.effects.estimators import learners

            weighted = method.sampling_weights is not None
            learners.check_suits(method.outcome_model, design.outcome.is_binary, weighted)
            learners.check_suits(method.treatment_model, isinstance(design.treatment, Arms), weighted)
            self._outcome_gives_chances = learners.is_classifier(method.outcome_model)

    def description(self) -> str:
        models = self.method.outcome_model, self.method.treatment_model
        outcome, treatment = (model if isinstance(model, str) else type(model).__name__ for model in models)
        return (
            f"Doubly robust estimation, cross-fitted in {self.method.folds} folds "
            f"(outcome model: {outcome}; treatment model: {treatment})"
        )

    def most_sets(self) -> int:
        return _MOST_SETS_WITH_LEARNERS if self.method.uses_learners else super().most_sets()

    def fit_set(self, members: Flags) -> SetFit:
        features, treatment = self.design.adjusting(members), self.design.treatment
        return self._of_arms(features, treatment) if isinstance(treatment, Arms) else self._of_dose(features)

    def _of_dose(self, features: Floats) -> SetFit:
        design, method, y = self.design, self.method, self.design.outcome.values
        instrument = left = design.dose - self._held_out(method.treatment_model, features, design.dose, 0)[0]
        if method.outcome_model != method.treatment_model and not self._outcome_gives_chances:
            left = design.dose - self._held_out(method.outcome_model, features, design.dose, 0)[0]
        expected = self._held_out(method.outcome_model, features, y, 2 if self._outcome_gives_chances else 0)[-1]
        return slope_fit(design, left, y - expected, design.weights * instrument)

    def _of_arms(self, features: Floats, arms: Arms) -> SetFit:
        design, method = self.design, self.method
        y, weights, inside, is_binary = design.outcome.values, design.weights, arms.inside, design.outcome.is_binary
        chances = self._held_out(method.treatment_model, features, arms.codes, len(inside))
        chances = np.maximum(chances, 1e-12)
        belongs = self.population.membership(chances, arms)
        belongs /= design.mean(belongs)
        inverse = inside * np.minimum(
            self.population.weights(chances, arms), LARGEST_WEIGHT / design.mean(inside)[:, None]
        )
        inverse /= design.mean(inverse)[:, None]
        classes = 2 if is_binary else 0
        outcome = np.array([self._held_out(method.outcome_model, features, y, classes, arm)[-1] for arm in inside])
        modelled, correction = design.mean(belongs * outcome)[:, None], design.mean(inverse * (y - outcome))[:, None]
        influence = belongs * (outcome - modelled) + inverse * (y - outcome - correction)
        # Imbalance that a wrong treatment model leaves is bridged by the outcome's model, whose error then counts too.
        terms = with_intercept(features)
        for arm, predicted in enumerate(outcome):
            slopes = weights * np.abs(predicted * (1 - predicted)) if is_binary else weights
            information = logistic.gram(terms, slopes * inside[arm]) + np.eye(len(terms))
            bridge = np.linalg.solve(information, terms @ (slopes * (belongs - inverse[arm]))) @ terms
            influence[arm] += inside[arm] * bridge * (y - predicted)
        return SetFit((modelled + correction).ravel(), weights * influence / design.n_rows)

    def _held_out(
        self, model: str | Learner, features: Floats, target: NDArray[Any], classes: int, among: Flags | bool = True
    ) -> Floats:
        """Each row's prediction by the other folds' rows, of those that are `among` the ones to learn from."""
        weights, method = self.design.weights, self.method
        jobs = [(model, features, target, classes, weights, ~held & among, held, method) for held in self._in_fold]
        predictions = np.empty((classes or 1, len(target)))
        parts = each(_predictions, jobs, method.n_jobs if method.uses_learners else 1)
        for held, part in zip(self._in_fold, parts, strict=True):
            predictions[:, held] = part
        return predictions


def _predictions(
    model: str | Learner,
    features: Floats,
    target: NDArray[Any],
    classes: int,
    weights: Floats,
    training: NDArray[np.bool_],
    held: NDArray[np.bool_],
    method: Method,
) -> Floats:
    """For the rows `held` out: a row of probabilities for each of `classes`, or one of amounts if `classes` is 0."""
    seen, unseen = features.compress(training, axis=1), features.compress(held, axis=1)
    target, weights = target[training], weights[training]
    if not len(seen) or target.min() == target.max():
        values = indicators(target.astype(np.intp), classes) if classes else target[None]
        return np.repeat((values @ weights / weights.sum())[:, None], unseen.shape[1], axis=1)
    if model != "linear":
        from causalorder.effects.estimators.learners import learner_predictions

        sampling = None if method.sampling_weights is None else weights
        with one_thread():  # again, now that scikit-learn's libraries are loaded
            return learner_predictions(model, seen.T, target, classes, sampling, unseen.T, method.random_state)
    seen, unseen = with_intercept(seen), with_intercept(unseen)
    if classes:  # a mild ridge, since a rare category often separates within a fold
        fit = logistic.fit_logistic(seen, target.astype(np.intp), classes, weights, 1.0)
        return logistic.probabilities(fit.coefficients, unseen)
    centre = target.mean()
    return (fit_linear(seen, target - centre, weights) @ unseen + centre)[None]
