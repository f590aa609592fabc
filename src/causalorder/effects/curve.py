"""The dose-response curve: the mean outcome if everyone had each dose, mixed over the sets like any estimate."""

import numpy as np
import pandas as pd

from causalorder.effects.fitted import FittedSets
from causalorder.effects.fitting import Fitter
from causalorder.effects.measures import MEAN_DIFFERENCE
from causalorder.effects.mixture import Estimates


def dose_response(fitter: Fitter, sets: FittedSets) -> pd.DataFrame:
    """A row for each dose, with the `mean` and its 95% interval. A risk's or a count's is found on the link's scale."""
    doses, link = fitter.estimator.curve_doses, fitter.design.outcome.family.link
    fitted = sets.stands_for > 0
    points = slice(-len(doses), None)
    _, variances, covariances, freedom = sets.curves
    means = sets.curves.means[:, points]
    variance = (variances[:, :1] + 2 * covariances[:, points] + variances[:, points]) / np.maximum(
        link.slope(means), 1e-12
    ) ** 2
    estimates = Estimates.with_variance(MEAN_DIFFERENCE, link.of(means), variance, freedom)
    estimates = estimates.with_draws(estimates.values[sets.draws_among(fitted)], sets.draw_weight)
    mixed = [estimates.mixed(column, sets.stands_for[fitted]) for column in range(len(doses))]
    return pd.DataFrame(np.column_stack([doses, link.mean(np.array(mixed))]), columns=["dose", "mean", "low", "high"])
