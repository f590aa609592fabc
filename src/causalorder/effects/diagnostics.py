"""The checks on an estimate: rows, what the orders imply, overlap, balance, curvature and E-values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.check import Check
from causalorder.effects.fitting import FittedSets
from causalorder.effects.influence import Fits
from causalorder.effects.method import Method
from causalorder.effects.mixture import Estimates, Summary
from causalorder.effects.predecessors import Predecessors
from causalorder.effects.rows import FEW_ROWS, NEGLIGIBLE, TAIL
from causalorder.effects.sample import Floats, Sample
from causalorder.effects.standardisation import standardise
from causalorder.effects.weighting import Assignment, assignment
from causalorder.effects.wording import numbers, percent
from causalorder.runtime.names import listed

BALANCED = 0.1
FEW = 30
_CURVED = 3.5
_RARE = 0.05
"""A row has little chance of a level when its probability is under this fraction of the level's share."""


def all_checks(
    sample: Sample, method: Method, source: Predecessors, sets: FittedSets, summaries: Sequence[Summary]
) -> Iterator[Check]:
    """Every check that applies. Overlap and balance are for the heaviest adjustment set."""
    leading = summaries[: len(sample.contrasts)]
    yield from _rows(sample, method)
    yield from _orders(sample, source, sets, leading)
    fitted = sets.members[sets.estimable & ~sets.outcome_first]
    if len(fitted) and (terms := np.flatnonzero(fitted[0][sample.owner])).size:
        model, where = assignment(sample, fitted[0]), " in the heaviest adjustment set" * (len(fitted) > 1)
        yield _overlap(sample, method, model, where)
        yield _balance(sample, method, model, terms, where)
    if len(fitted) and sample.event is None and method.estimator in ("regression", "standardisation"):
        yield from _curvature(sample, fitted[0])
    if len(fitted):
        by_dose = sample.event is not None and not sample.levels
        yield from _e_values(sample, _ratio_per_deviation(sample, method, sets) if by_dose else summaries)


def unmeasured(sample: Sample, source: Predecessors) -> dict[str, float]:
    """The variables that the data lack, each with the weight with which it precedes the treatment, largest first."""
    names = [name for name in sample.unmeasured if name in source.adjusted]
    shares = {name: float(source.shares @ source.members[:, source.names.index(name)]) for name in names}
    return {name: shares[name] for name in sorted(names, key=lambda name: -shares[name]) if shares[name] >= NEGLIGIBLE}


def e_value(ratio: float) -> float:
    """The risk ratio with both treatment and outcome that a hidden confounder needs to explain away `ratio`.

    >>> round(e_value(3.9), 2)
    7.26
    """
    ratio = max(ratio, 1 / ratio)
    return ratio + math.sqrt(ratio * (ratio - 1))


def _rows(sample: Sample, method: Method) -> Iterator[Check]:
    used, dropped = sample.n_rows, sample.rows_given - sample.n_rows
    text = f"All {used:,} rows were used."
    if dropped:
        reasons = [f"blanks in {name} ({count:,})" for name, count in sample.blanks.items()]
        reasons += [] if method.weights is None else ["any weight of zero"]
        text = (
            f"{used:,} rows were used and {dropped:,} dropped, for {listed(reasons)}. The same rows serve every "
            "adjustment set; the estimate is biased if the effect differs in the rows dropped."
        )
    yield Check("rows", text, dropped > FEW_ROWS * sample.rows_given, {"used": used, "dropped": dropped})
    counts = [
        (int((sample.arms == arm).sum()), f"rows have {sample.treatment} = {level}")
        for arm, level in enumerate(sample.levels)
    ]
    if sample.event is not None:
        events = int(sample.y.sum())
        counts.append((min(events, used - events), f"rows have the rarer value of {sample.outcome}"))
    if sample.cluster_starts is not None:
        counts.append((len(sample.cluster_starts), "clusters are in the data"))
    if counts and min(counts)[0] < FEW and method.errors == "robust":
        yield Check("size", "Only {} {}, so the interval may be too narrow.".format(*min(counts)), True)


def _orders(sample: Sample, source: Predecessors, sets: FittedSets, leading: Sequence[Summary]) -> Iterator[Check]:
    treatment, outcome = sample.treatment, sample.outcome
    if missing := unmeasured(sample, source):
        shown = listed(f"{name} ({percent(share)})" for name, share in missing.items())
        text = (
            f"Unmeasured confounding, which the estimate does not remove: {shown} may precede {treatment}, "
            f"with the weight shown, but {'is' if len(missing) == 1 else 'are'} not in the data."
        )
        yield Check("unmeasured", text, max(missing.values()) >= TAIL, missing)
    for summary in leading:
        if summary.sign_change:
            yield Check(
                "sign",
                f"The sign depends on the order: {percent(summary.positive)} of the weight says that {treatment} "
                f"({summary.contrast}) raises {sample.target}, and {percent(summary.negative)} that it lowers it.",
                True,
            )
    if share := float(sets.weights @ sets.outcome_first):
        text = f"Orders with {percent(share)} of the weight put {outcome} before {treatment}, and so assume no effect."
        yield Check("outcome first", text, share >= TAIL, {"share": share})
    if share := float(sets.weights @ ~sets.estimable):
        text = (
            f"Adjustment sets with {percent(share)} of the weight give no estimate, because they leave {treatment} "
            "no variation or have too many terms. The overall figures leave them out."
        )
        yield Check("not estimable", text, True, {"share": share})
    if len(sets.draws):
        error = max(summary.draw_error for summary in leading)
        text = (
            f"{len(sets.weights):,} of {sets.total:,} adjustment sets were fitted, drawn by weight. That adds an "
            f"error of about {error:.2g} to the estimate{' on the log scale' * leading[0].is_ratio}; "
            "fitting more sets reduces it."
        )
        yield Check("draws", text, error > leading[0].sampling_error / 2, {"error": error})
    yield from source.notes


def _overlap(sample: Sample, method: Method, model: Assignment, where: str) -> Check:
    weights, rows = (w / w.max() for w in (model.weights, sample.weights))
    effective = float(weights.sum() ** 2 / (weights @ weights))
    worth = f" The weighted rows are worth {effective:,.0f} of {sample.n_rows:,}." * (method.estimator != "regression")
    figures = {"effective_rows": effective}
    if model.rarest is None:
        poor = model.explained > (0.5 if method.estimator == "ipw" else 0.9)
        found = f"the covariates explain {percent(model.explained)} of the variance of {sample.treatment}"
        figures["explained"] = model.explained
        worth *= method.estimator == "ipw"
    else:
        least = _RARE * np.bincount(sample.arms, rows).min() / rows.sum()
        share = float(sample.mean(model.rarest < least))
        poor = share > 0.02
        found = (
            f"{percent(share)} of rows have under a {100 * least:.2g}% chance of some level of {sample.treatment}"
            if share
            else f"every row has at least a {100 * model.rarest.min():.2g}% chance of each level of {sample.treatment}"
        )
        figures |= {"share_rare": share, "least_chance": float(model.rarest.min())}
    advice = " The estimate there rests on the model rather than on comparable rows." * poor
    return Check(
        "overlap", f"Overlap is {'poor' if poor else 'adequate'}{where}: {found}.{advice}{worth}", poor, figures
    )


def _balance(sample: Sample, method: Method, model: Assignment, terms: NDArray[np.intp], where: str) -> Check:
    covariates = sample.columns[terms]

    def imbalance(weights: Floats) -> Floats:
        if not sample.levels:
            shares = weights / weights.sum()
            dose = sample.columns[-2] - shares @ sample.columns[-2]
            return np.abs(covariates @ (shares * dose))
        shares = (sample.arms == np.arange(len(sample.levels))[:, None]) * weights
        return np.ptp(covariates @ shares.T / shares.sum(axis=1), axis=1)

    before, after = imbalance(sample.weights), imbalance(model.weights)
    kind = (
        "difference between groups, in standard deviations,"
        if sample.levels
        else f"correlation with {sample.treatment}"
    )
    text = f"Balance{where}: the largest {kind} is {before.max():.2f} ({sample.terms[terms[before.argmax()]]})"
    figures = {"before": float(before.max())}
    if method.estimator in ("regression", "standardisation"):
        return Check("balance", f"{text}; the outcome's model has to bridge that.", False, figures)
    poor = bool(after.max() > BALANCED)
    text += (
        f" before weighting and {after.max():.2f} ({sample.terms[terms[after.argmax()]]}) after, "
        f"which is {'above' if poor else 'within'} the usual limit of {BALANCED}."
    )
    if method.estimator == "doubly-robust":
        text += f" These weights are from a plain {'logistic' if sample.levels else 'normal'} model."
    return Check("balance", text, poor and method.estimator == "ipw", figures | {"after": float(after.max())})


def _curvature(sample: Sample, members: NDArray[np.bool_]) -> Iterator[Check]:
    """A robust score test of adding each column's square to the outcome's linear model."""
    terms = np.flatnonzero(members[sample.owner])
    lines = np.concatenate([np.ones((1, sample.n_rows)), sample.columns[terms], sample.columns[sample.treated]])
    once = np.flatnonzero(np.bincount(sample.owner[terms])[sample.owner[terms]] == 1)  # not squared, nor a category
    tested = {sample.terms[terms[j]]: j + 1 for j in once.tolist()} | ({} if sample.levels else {sample.treatment: -1})
    targets = np.concatenate([lines[list(tested.values())] ** 2, sample.columns[-1:]])
    weighted = lines * sample.weights
    left = targets - np.linalg.lstsq(weighted @ lines.T, weighted @ targets.T)[0].T @ lines
    scores = left[:-1] * (left[-1] * sample.weights)
    new = sample.mean(left[:-1] ** 2) > 1e-8  # the square of a two-valued column is a line
    strong = np.abs(scores.sum(axis=1)) > _CURVED * np.linalg.norm(scores, axis=1)
    if curved := [name for name, found in zip(tested, new & strong, strict=True) if found]:
        fixes = ["add the square of each such covariate (--square)"] * (curved != [sample.treatment])
        fixes += [f"read the effect of {sample.treatment} as an average slope"] * (sample.treatment in curved)
        text = f"{sample.outcome} is not linear in {listed(curved)}, as the model assumes; {listed(fixes)}."
        yield Check("curvature", text, True)


def _ratio_per_deviation(sample: Sample, method: Method, sets: FittedSets) -> list[Summary]:
    """The risk ratio for one more standard deviation of a continuous treatment, if its risks are in range.

    A ratio per unit does not compound, so it cannot be raised to a power: straight lines are extended, and logistic
    models are asked again.
    """
    values, variances, covariances, freedom = sets.fits
    steps = np.array([1.0, sample.scales[-2]])
    fits = Fits(values * steps, variances * steps**2, covariances * steps, freedom)
    if method.estimator == "standardisation":
        in_deviations = replace(sample, scales=np.ones_like(sample.scales))
        for row in np.flatnonzero(sets.estimable & ~sets.outcome_first):
            for whole, part in zip(fits[:3], standardise(in_deviations, sets.members[row])[:3], strict=True):
                whole[row] = part[0]
    ratios = Estimates.of(replace(sets, fits=fits), "risk ratio")
    in_range = sets.weights @ (sets.estimable & ~ratios.defined) < TAIL / 10
    return [ratios.summary(0, "per standard deviation", sets)] if in_range else []


def _e_values(sample: Sample, summaries: Sequence[Summary]) -> Iterator[Check]:
    """For a continuous outcome, a standardised difference d counts as a risk ratio of exp(0.91 d)."""
    dose = 1.0 if sample.levels else sample.scales[-2]
    for summary in summaries:
        ends = np.array([summary.estimate, summary.low, summary.high])
        if summary.measure == "mean difference":
            logs = 0.91 * dose * ends / math.sqrt(sample.mean(sample.columns[-1] ** 2))
        elif summary.measure == "risk ratio":
            logs = np.log(np.maximum(ends, 1e-300))
        else:
            continue
        point, low, high = np.clip(logs, -50, 50)
        limit = 1.0 if low <= 0 <= high else e_value(math.exp(min(abs(low), abs(high))))
        figures = {"estimate": e_value(math.exp(point)), "limit": limit}
        shown = [numbers(value)[0] for value in figures.values()]
        contrast = summary.contrast if sample.levels else f"one standard deviation of {sample.treatment}"
        text = (
            f"The {'approximate ' * (not summary.is_ratio)}E-value ({contrast}) is {shown[0]}: to explain the estimate "
            f"away, a hidden confounder needs a risk ratio of that with both {sample.treatment} and {sample.outcome}. "
        )
        text += (
            "The interval already includes no effect." if limit == 1 else f"To reach the interval's limit: {shown[1]}."
        )
        yield Check("e-value", text, False, figures)
