"""Pairs on which the answers and the data disagree, if it matters to the estimate which is right."""

from collections.abc import Iterator

import numpy as np

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.fitting import Fitter
from causalorder.runtime.check import Check

_MOST_NAMED = 3
"""As for questions: an answer to one changes the rest."""


def dispute_checks(fitter: Fitter, source: AdjustmentSets) -> Iterator[Check]:
    """Those that move the regression estimate by over a standard error, beside the variables usually adjusted for."""
    covariates = fitter.design.covariates
    disputes = {one.late if one.early == source.treatment else one.early: one for one in source.disputes}
    moves = {}
    for name in disputes.keys() & covariates:
        members = np.tile(source.usual(covariates), (2, 1))
        members[:, covariates.index(name)] = False, True
        values, variances, *_ = fitter.by_regression(members)
        moves[name] = float(
            np.max(np.abs(values[1, 1:] - values[0, 1:]) / np.sqrt(variances[:, 1:].max(axis=0) + 1e-300))
        )
    for name in sorted((name for name in moves if moves[name] > 1), key=lambda name: (-moves[name], name))[
        :_MOST_NAMED
    ]:
        early, late, *_ = disputes[name]
        before = source.adjusted.get(name, 0.0)
        figures = {"by_data": 1 - before if name == early else before, "move": moves[name]}
        yield Check("dispute", True, figures, {"early": early, "late": late})
