"""Cross-fitted doubly robust estimation: right if either the outcome's model or the treatment's is.

Each row is predicted by models that never saw it. For categories this is augmented inverse probability weighting,
with an outcome model for each arm. For a continuous treatment it is the partially linear model, which assumes a
straight-line effect: the outcome's model is fitted to both outcome and dose, and the slope between those residuals is
found with the treatment model's residual as the instrument.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.effects import models
from causalorder.effects.influence import Fits
from causalorder.effects.method import Method
from causalorder.effects.sample import Floats, Sample
from causalorder.effects.weighting import slope_fit
from causalorder.effects.workers import each
from causalorder.errors import InputError
from causalorder.numerics import logistic

LARGEST_WEIGHT = 100
"""A row's probability of its own arm is raised to at least the arm's share of the rows, divided by this."""


def cross_fit(sample: Sample, members: NDArray[np.bool_], method: Method) -> Fits:
    """Fit one adjustment set."""
    features, y, weights, n = sample.adjusting(members), sample.y, sample.weights, sample.n_rows
    folds, count, events = _folds(sample, method), len(sample.levels), 0 if sample.event is None else 2
    in_fold = folds == np.arange(method.folds)[:, None]

    def held_out(model: Any, target: NDArray[Any], classes: int, among: NDArray[np.bool_] | bool = True) -> Floats:
        jobs = [(model, features, target, classes, weights, ~held & among, held, method) for held in in_fold]
        predictions = np.empty((classes or 1, n))
        for held, part in zip(in_fold, each(_predictions, jobs, method), strict=True):
            predictions[:, held] = part
        return predictions

    if not count:
        dose = sample.columns[-2]
        instrument = left = dose - held_out(method.treatment_model, dose, 0)[0]
        if method.outcome_model != method.treatment_model and not hasattr(method.outcome_model, "predict_proba"):
            left = dose - held_out(method.outcome_model, dose, 0)[0]
        classes = events if hasattr(method.outcome_model, "predict_proba") else 0
        return slope_fit(sample, left, y - held_out(method.outcome_model, y, classes)[-1], weights * instrument)
    inside = sample.arms == np.arange(count)[:, None]
    if any(np.ptp(folds[arm]) == 0 for arm in inside):
        raise InputError(
            f"A level of {sample.treatment!r} has too few rows or clusters to cross-fit; "
            "group rare levels, or choose another estimator."
        )
    floor = sample.mean(inside)[:, None] / LARGEST_WEIGHT
    inverse = inside / np.maximum(held_out(method.treatment_model, sample.arms, count), floor)
    inverse /= sample.mean(inverse)[:, None]
    outcome = np.array([held_out(method.outcome_model, y, events, arm)[-1] for arm in inside])
    modelled, correction = sample.mean(outcome)[:, None], sample.mean(inverse * (y - outcome))[:, None]
    influence = outcome - modelled + inverse * (y - outcome - correction)
    # Imbalance that a wrong treatment model leaves is bridged by the outcome's model, whose error then counts too.
    design = models.with_intercept(features)
    for arm, predicted in enumerate(outcome):
        slopes = weights * np.abs(predicted * (1 - predicted)) if events else weights
        information = logistic.gram(design, slopes * inside[arm]) + np.eye(len(design))
        bridge = np.linalg.solve(information, design @ (slopes * (1 - inverse[arm]))) @ design
        influence[arm] += inside[arm] * bridge * (y - predicted)
    return Fits.from_means(sample, (modelled + correction).ravel(), weights * influence / n)


def _folds(sample: Sample, method: Method) -> NDArray[np.intp]:
    """Each row's fold. Clusters stay whole; without them, each arm is spread evenly."""
    starts = sample.cluster_starts
    units = sample.n_rows if starts is None else len(starts)
    if units < method.folds:
        raise InputError(f"There are {method.folds} folds for {units} rows or clusters; choose fewer folds.")
    shuffled = np.random.default_rng(method.random_state).permutation(units)
    if starts is None and sample.levels:
        shuffled = shuffled[np.argsort(sample.arms[shuffled], kind="stable")]
    folds = np.empty(units, dtype=np.intp)
    folds[shuffled] = np.arange(units) % method.folds
    return folds if starts is None else np.repeat(folds, np.diff(starts, append=sample.n_rows))


def _predictions(
    model: Any,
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
        values = target == np.arange(classes)[:, None] if classes else target[None]
        return np.repeat((values @ weights / weights.sum())[:, None], unseen.shape[1], axis=1)
    if not (isinstance(model, str) and model == "linear"):
        from causalorder.effects.learners import learner_predictions

        sampling = None if method.weights is None else weights
        return learner_predictions(model, seen.T, target, classes, sampling, unseen.T, method.random_state)
    seen, unseen = models.with_intercept(seen), models.with_intercept(unseen)
    if classes:  # a mild ridge, since a rare category often separates within a fold
        fit = logistic.fit_logistic(seen, target.astype(np.intp), classes, weights, 1.0)
        return logistic.probabilities(fit.coefficients, unseen)
    centre = target.mean()
    return (models.fit_linear(seen, target - centre, weights) @ unseen + centre)[None]
