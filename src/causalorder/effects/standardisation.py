"""Standardisation (the g-formula): model the outcome, then average its predictions under each level of treatment.

The model is linear, or logistic for a binary outcome. Standard errors come from the influence function, which counts
both the fitted model and the sampling of the covariates.
"""

import numpy as np
from numpy.typing import NDArray

from causalorder.effects import models
from causalorder.effects.influence import Fits
from causalorder.effects.sample import Floats, Sample
from causalorder.numerics import logistic


def standardise(sample: Sample, members: NDArray[np.bool_]) -> Fits:
    """Fit one adjustment set."""
    covariates = models.with_intercept(sample.adjusting(members))
    modifiers = models.with_intercept(sample.columns[np.flatnonzero(members[sample.owner] & sample.interacting)])
    y, weights, n = sample.y, sample.weights, sample.n_rows

    def design_at(treated: Floats) -> Floats:
        return np.vstack([covariates, *(column * modifiers for column in treated)])

    design = design_at(sample.columns[sample.treated])
    if sample.event is None:
        coefficients = models.fit_linear(design, sample.columns[-1], weights)
    else:
        coefficients = logistic.fit_logistic(design, y.astype(np.intp), 2, weights).coefficients

    def predict(design: Floats) -> tuple[Floats, Floats]:
        """Predictions, and their weighted slopes against the linear predictor."""
        if sample.event is None:
            return coefficients @ design + sample.centres[-1], weights
        risks = logistic.probabilities(coefficients, design)[1]
        return risks, weights * risks * (1 - risks)

    information = logistic.gram(design, weights)
    eigenvalues, axes = np.linalg.eigh(information)
    undetermined = axes[:, eigenvalues < 1e-11 * eigenvalues[-1]]
    parameters = len(design) - undetermined.shape[1]
    fitted, slopes = predict(design)
    if sample.event is not None:
        information = logistic.gram(design, slopes)
    predictions, gradients = [], []
    for treated in _interventions(sample):
        changed = design_at(treated)
        if parameters >= n or np.abs(sample.mean(changed) @ undetermined).max(initial=0) > 1e-6:
            return Fits.failed(sample)
        predicted, slopes = predict(changed)
        predictions.append(predicted)
        gradients.append(changed @ slopes / n)
    means = sample.mean(np.array(predictions))
    through_model = np.array(gradients) @ np.linalg.pinv(information, rcond=1e-12, hermitian=True) @ design
    influence = weights * ((predictions - means[:, None]) / n + through_model * (y - fitted))
    return Fits.from_means(sample, means, influence, parameters)


def _interventions(sample: Sample) -> list[Floats]:
    """The treatment's model columns under each level; if continuous, as observed and one unit higher."""
    centres, scales = sample.centres[sample.treated], sample.scales[sample.treated]
    if not sample.levels:
        return [sample.columns[sample.treated] + step / scales for step in (0, 1)]
    return [((indicators - centres) / scales)[:, None] for indicators in np.eye(len(sample.levels))[:, 1:]]
