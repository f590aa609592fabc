"""Whether the score's model fits each variable: a function of the parents, plus noise that is independent of them.

Where it does not, one direction scores better than the other by mere misfit, and by more the more rows there are. Noise
that grows with the mean, as in counts and most amounts, is the usual cause.
"""

import numpy as np
from scipy.special import chdtrc

from causalorder.numerics.arrays import Flags, Floats
from causalorder.numerics.linear import fit_linear, with_intercept
from causalorder.scoring.continuous import Model

MISFITS = 0.002
"""A variable misfits below this p-value, so that a graph of 20 that fit mostly passes whole."""
FITS_PLAINLY = 0.03
"""Only above this may its family go against the scores."""
_LEAST_SHARE = 0.01
"""Of the residuals' variation. Less than this is left even by a spline through a true curve."""
_FARTHEST = 3.0
"""In standard deviations. Values are cut there, so that one outlier neither makes nor hides a pattern."""


def misfit_p_values(model: Model, terms: Flags) -> Floats:
    """For each variable, the p-value of its residuals' dependence on its parents, in mean or in spread.

    It is 1 for a category, and where the dependence is too slight to matter.
    """
    p_values, widths = np.ones(len(terms)), np.diff(model.starts)
    if not model.values.size:
        return p_values
    values = model.values
    for child in np.flatnonzero(terms.any(axis=1) & ~model.discrete):
        features, own = with_intercept(values[np.repeat(terms[child], widths)]), values[model.starts[child]]
        fitted = fit_linear(features, own, np.ones(len(own))) @ features
        residuals, fitted = _tame(own - fitted), _tame(fitted)
        parents = _tame(values[model.starts[np.unique(model.owners[terms[child]])]])
        bends = np.vstack([fitted**2, fitted**3])
        spreads = np.vstack([fitted, fitted**2, parents, parents**2])
        p_values[child] = min(_dependence(residuals, bends), _dependence(np.abs(residuals), spreads))
    return p_values


def _tame(values: Floats) -> Floats:
    return np.clip(values / np.maximum(values.std(axis=-1, keepdims=True), 1e-12), -_FARTHEST, _FARTHEST)


def _dependence(response: Floats, predictors: Floats) -> float:
    """The Lagrange multiplier test, as in those of Ramsey and of Breusch and Pagan."""
    rows, centred = len(response), response - response.mean()
    predictors = with_intercept(predictors)
    explained = fit_linear(predictors, centred, np.ones(rows)) @ predictors
    share, freedom = float(explained @ explained) / max(float(centred @ centred), 1e-300), len(predictors) - 1
    return float(chdtrc(freedom, rows * share)) if share > _LEAST_SHARE + freedom / rows else 1.0
