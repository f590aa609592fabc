"""Whether the treated and the untreated can be compared: overlap, and the balance of covariates."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from causalorder.effects.checks.rows import FEW
from causalorder.effects.design.treatments import Dose
from causalorder.effects.diagnostics import Diagnostics
from causalorder.effects.estimators.protocol import Estimator
from causalorder.effects.support import RARE, effective_size
from causalorder.runtime.check import Check

BALANCED = 0.1
"""The usual limit on a standardised difference."""
_MOST_RARE_ROWS = 0.02
"""Extrapolating to fewer rows than this moves an estimate little."""
_MOST_EXPLAINED = {"treatment": 0.5, "outcome": 0.9, "either": 0.9}
"""Of a dose's variance. Above a half, normal weights have no finite variance; above 0.9, errors are tripled."""


def overlap_and_balance(estimator: Estimator, found: Diagnostics, *, among_several: bool) -> Iterator[Check]:
    """Both checks for one adjustment set."""
    if found.members.any():
        about = {
            "treatment": estimator.design.treatment.name,
            "leans_on": estimator.leans_on,
            "among_several": among_several,
        }
        yield _overlap(estimator, found, about)
        if len(found.balance):
            yield _balance(estimator, found.balance.abs(), about)


def _overlap(estimator: Estimator, found: Diagnostics, about: dict[str, Any]) -> Check:
    design, model = estimator.design, found.assignment
    if isinstance(design.treatment, Dose) or model.chances is None:
        figures = {
            "effective_rows": effective_size(model.weights),
            "rows": design.n_rows,
            "explained": max(model.explained, 0.0),
        }
        return Check("overlap/dose", model.explained > _MOST_EXPLAINED[estimator.leans_on], figures, about)
    least, rarest = RARE * float(design.mean(design.treatment.inside).min()), model.chances.min(axis=0)
    tilt = estimator.population.tilt(model.chances)
    share = float(design.mean(tilt * (rarest < least)) / design.mean(tilt))
    figures = {"effective_rows": float(found.arms["effective_size"].sum()), "rows": design.n_rows}
    figures |= {"share_rare": share, "rare_chance": least, "least_chance": float(rarest.min())}
    about = about | {"population": estimator.population.name}
    # An arm that was small to begin with has its own warning.
    thin = found.arms[found.arms["effective_size"] < (found.arms["rows"] / 3).clip(upper=FEW)]["effective_size"]
    if len(thin):
        figures["thinnest"], about["thinnest"] = float(thin.min()), thin.idxmin()
    return Check("overlap/arms", share > _MOST_RARE_ROWS or len(thin) > 0, figures, about)


def _balance(estimator: Estimator, balance: pd.DataFrame, about: dict[str, Any]) -> Check:
    figures = {"before": float(balance["before"].max())}
    about = about | {
        "is_dose": isinstance(estimator.design.treatment, Dose),
        "worst_before": balance["before"].idxmax(),
    }
    if estimator.leans_on == "outcome":
        return Check("balance/unweighted", False, figures, about)
    figures |= {"after": float(balance["after"].max()), "limit": BALANCED}
    poor = figures["after"] > BALANCED and estimator.leans_on == "treatment"
    return Check("balance/weighted", poor, figures, about | {"worst_after": balance["after"].idxmax()})
