"""Whether the treated and the untreated can be compared: overlap, and the balance of covariates."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from causalorder.effects.design.treatments import Dose
from causalorder.effects.estimators.protocol import Estimator
from causalorder.effects.estimators.weighting import Assignment, assignment
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.runtime.check import Check

BALANCED = 0.1
"""The usual limit on a standardised difference."""
_RARE = 0.05
"""A row has little chance of a level under this fraction of the level's share: its weight is twenty times the usual."""
_MOST_RARE_ROWS = 0.02
"""Extrapolating to fewer rows than this moves an estimate little."""
_MOST_EXPLAINED = {"treatment": 0.5, "outcome": 0.9, "either": 0.9}
"""Of a dose's variance. Above a half, normal weights have no finite variance; above 0.9, errors are tripled."""


def overlap_and_balance(estimator: Estimator, members: Flags, *, among_several: bool) -> Iterator[Check]:
    """Both checks for one adjustment set, from a plain model of the treatment."""
    design = estimator.design
    if len(terms := np.flatnonzero(members[design.owner])):
        model = assignment(design, members)
        about = {"treatment": design.treatment.name, "leans_on": estimator.leans_on, "among_several": among_several}
        yield _overlap(estimator, model, about)
        yield _balance(estimator, model, terms, about)


def _overlap(estimator: Estimator, model: Assignment, about: dict[str, Any]) -> Check:
    design = estimator.design
    weights, rows = (w / w.max() for w in (model.weights, design.weights))
    figures = {"effective_rows": float(weights.sum() ** 2 / (weights @ weights)), "rows": design.n_rows}
    if isinstance(design.treatment, Dose) or model.rarest is None:
        poor = model.explained > _MOST_EXPLAINED[estimator.leans_on]
        return Check("overlap/dose", poor, figures | {"explained": model.explained}, about)
    least = _RARE * np.bincount(design.treatment.codes, rows).min() / rows.sum()
    share = float(design.mean(model.rarest < least))
    figures |= {"share_rare": share, "rare_chance": float(least), "least_chance": float(model.rarest.min())}
    return Check("overlap/arms", share > _MOST_RARE_ROWS, figures, about)


def _balance(estimator: Estimator, model: Assignment, terms: Indices, about: dict[str, Any]) -> Check:
    design = estimator.design
    covariates, treatment = design.columns[terms], design.treatment

    def imbalance(weights: Floats) -> Floats:
        if isinstance(treatment, Dose):
            shares = weights / weights.sum()
            return np.abs(covariates @ (shares * (design.dose - shares @ design.dose)))
        shares = treatment.inside * weights
        return np.ptp(covariates @ shares.T / shares.sum(axis=1), axis=1)

    before = imbalance(design.weights)
    figures = {"before": float(before.max())}
    about = about | {"is_dose": isinstance(treatment, Dose), "worst_before": design.terms[terms[before.argmax()]]}
    if estimator.leans_on == "outcome":
        return Check("balance/unweighted", False, figures, about)
    after = imbalance(model.weights)
    poor = bool(after.max() > BALANCED) and estimator.leans_on == "treatment"
    figures |= {"after": float(after.max()), "limit": BALANCED}
    return Check("balance/weighted", poor, figures, about | {"worst_after": design.terms[terms[after.argmax()]]})
