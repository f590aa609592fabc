"""The estimates that papers show side by side: crude, regression, weighted, and the default."""

from collections.abc import Iterator
from dataclasses import replace

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.design.treatments import Treatment
from causalorder.effects.method import Method
from causalorder.effects.mixture import Summary


def rivals(method: Method, source: AdjustmentSets) -> Iterator[tuple[str, Method, AdjustmentSets]]:
    """Each one's name, options and sets. It keeps whichever of the analyst's options it takes."""
    plain = replace(method, by=None, errors="auto", outcome_model="linear", treatment_model="linear")
    linear = replace(plain, contrast=None, interactions=())
    nothing = AdjustmentSets.from_names((), source.treatment, source.outcome)
    yield "crude", replace(linear, estimator="regression", population="all"), nothing
    yield "regression", replace(linear, estimator="regression"), source
    yield "ipw", replace(linear, estimator="ipw"), source
    yield "auto", replace(plain, estimator="auto"), source


def alike(summary: Summary, own: Treatment, shown: Treatment) -> tuple[str, float, float, float]:
    """A rival's contrast, estimate and interval. A difference per unit is extended to the doses that are `shown`."""
    if own.ends is not None or shown.ends is None or shown.per_unit or summary.is_ratio:
        return summary.contrast, summary.estimate, summary.low, summary.high
    span = shown.ends[1] - shown.ends[0]
    low, high = sorted([summary.low * span, summary.high * span])
    return shown.contrasts[0], summary.estimate * span, low, high
