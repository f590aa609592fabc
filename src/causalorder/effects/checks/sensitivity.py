"""E-values: how strong a hidden confounder must be to explain an estimate away (VanderWeele and Ding 2017)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from causalorder.effects.design.treatments import Dose, Treatment
from causalorder.effects.fitted import FittedSets
from causalorder.effects.fitting import Fitter
from causalorder.effects.inference import Moments
from causalorder.effects.measures import MEAN_DIFFERENCE, RISK_RATIO
from causalorder.effects.mixture import Estimates, Summary
from causalorder.runtime.check import Check

_LOG_RATIO_PER_DEVIATION = 0.91
"""Their approximation of the log risk ratio that a difference of one standard deviation stands for."""


def e_value(ratio: float) -> float:
    """The risk ratio with both treatment and outcome that a hidden confounder needs to explain away `ratio`.

    >>> round(e_value(3.9), 2)
    7.26
    """
    ratio = max(ratio, 1 / ratio)
    return ratio + math.sqrt(ratio * (ratio - 1))


def e_values(fitter: Fitter, sets: FittedSets, summaries: Sequence[Summary]) -> Iterator[Check]:
    """One for each contrast. That of an effect per unit is for the whole contrast, or else one standard deviation."""
    design = fitter.design
    treatment = design.treatment
    is_dose = isinstance(treatment, Dose) and treatment.ends is None
    if is_dose and design.outcome.is_binary:
        summaries = _ratio_per_deviation(fitter, sets)
    for summary in summaries:
        ends = np.array([summary.estimate, summary.low, summary.high])
        if summary.measure == MEAN_DIFFERENCE.name:
            step = design.dose_spread if is_dose else treatment.units
            logs = _LOG_RATIO_PER_DEVIATION * step * ends / math.sqrt(design.mean(design.response**2))
        elif summary.measure == RISK_RATIO.name:
            logs = treatment.units * np.log(np.maximum(ends, 1e-300))
        else:
            continue
        point, low, high = np.clip(logs, -50, 50)
        limit = 1.0 if low <= 0 <= high else e_value(math.exp(min(abs(low), abs(high))))
        about = {
            "treatment": design.treatment.name,
            "outcome": design.outcome.name,
            "contrast": None if is_dose else _whole(treatment, summary.contrast),
            "approximate": not summary.is_ratio,
        }
        yield Check("e-value", False, {"estimate": e_value(math.exp(point)), "limit": limit}, about)


def _whole(treatment: Treatment, contrast: str) -> str:
    return replace(treatment, per_unit=False).contrasts[0] if isinstance(treatment, Dose) else contrast


def _ratio_per_deviation(fitter: Fitter, sets: FittedSets) -> list[Summary]:
    """The risk ratio for one more standard deviation of a dose, if its risks are in range.

    A ratio per unit does not compound, so it cannot be raised to a power: straight lines are extended, and other
    models are asked again.
    """
    values, variances, covariances, freedom = sets.moments
    steps = np.array([1.0, fitter.design.dose_spread])
    moments = Moments(values * steps, variances * steps**2, covariances * steps, freedom.copy())
    if not fitter.estimator.is_linear_in_dose:
        again = type(fitter.estimator)(fitter.design.per_deviation(), fitter.method)
        for whole, part in zip(moments, fitter.moments(sets.members[sets.estimated], again), strict=True):
            whole[sets.estimated] = part
    ratios = Estimates.of(moments, RISK_RATIO)
    return [ratios.summary(0, "per standard deviation", sets)] if ratios.holds_for(sets) else []
