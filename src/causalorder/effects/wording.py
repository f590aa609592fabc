"""Numbers, the estimand and the method as words."""

import math

from causalorder.effects.method import Method
from causalorder.effects.sample import Sample
from causalorder.runtime.names import listed


def numbers(*values: float) -> list[str]:
    """The values with the same decimals: three figures of the largest, and enough to tell them apart."""
    finite = [value for value in values if math.isfinite(value)]
    largest = max(map(abs, finite), default=0.0)
    if largest == 0:
        return [f"{value:g}" for value in values]
    spread = max(finite) - min(finite)
    decimals = 2 - math.floor(math.log10(largest))
    if spread > largest * 1e-6:
        decimals = max(decimals, 1 - math.floor(math.log10(spread)))
    if decimals > 8 or largest >= 1e12:
        return [f"{value:.3g}" for value in values]
    return [f"{value:z,.{max(decimals, 0)}f}" for value in values]


def figure(estimate: float, low: float, high: float, label: str = "") -> str:
    """An estimate with its interval.

    >>> figure(3.4626, 2.6024, 4.3228)
    '3.46 (2.60 to 4.32)'
    """
    if math.isnan(estimate):
        return "not estimable"
    return "{0} ({3}{1} to {2})".format(*numbers(estimate, low, high), label)


def percent(share: float) -> str:
    """A share, never rounded to all or nothing unless it is."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def estimand(sample: Sample, method: Method, measure: str) -> str:
    """What is being estimated."""
    treatment, levels = sample.treatment, sample.levels
    quantity = f"the mean of {sample.outcome}"
    if sample.event is not None:
        quantity = f"the {'odds' if measure == 'odds ratio' else 'risk'} of {sample.outcome} = {sample.event}"
    if not levels:
        change = f"if everyone's {treatment} were one unit higher"
    else:
        level = f"{treatment} = {levels[1]}" if len(levels) == 2 else f"the named level of {treatment}"
        change = f"if everyone had {level} rather than {levels[0]}"
    rows = "rows used" if method.weights is None else f"rows used, weighted by {method.weights},"
    verb = f"The {'factor' if measure.endswith('ratio') else 'amount'} by which {quantity} would change"
    return f"{verb} {change}: the total effect, in the population that the {rows} represent."


def methods(sample: Sample, method: Method) -> str:
    """How it is estimated."""
    chance = "logistic" if sample.levels else "normal"
    model = "linear" if sample.event is None else "logistic"
    learners = [m if isinstance(m, str) else type(m).__name__ for m in (method.outcome_model, method.treatment_model)]
    text = {
        "regression": "Linear regression without interactions, which takes the effect to be the same for everyone",
        "standardisation": f"Standardisation over a {model} model of the outcome",
        "ipw": f"Inverse probability weighting by a {chance} model of the treatment",
        "doubly-robust": f"Doubly robust estimation, cross-fitted in {method.folds} folds "
        f"(outcome model: {learners[0]}; treatment model: {learners[1]})",
    }[method.estimator]
    if modifiers := sorted({sample.covariates[i] for i in sample.owner[sample.interacting]}):
        text += f", in which the effect varies with {listed(modifiers)}" * (method.estimator == "standardisation")
    if method.squares:
        text += f", with squares of {listed(method.squares)}"
    if sample.cluster_starts is not None:
        return f"{text}; standard errors clustered by {method.cluster} ({len(sample.cluster_starts):,} clusters)."
    return f"{text}; {method.errors} standard errors."
