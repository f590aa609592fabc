"""Weights on the residuals, moved as little as will balance the terms that matter.

A doubly robust estimate is a model's mean plus its weighted residuals. Whatever imbalance the weights leave in a term
lets the model's error in that term through. So the weights get the ridge correction that removes most of it (augmented
balancing: Bruns-Smith, Dukes, Feller and Ogburn 2023). Each penalty is a prior on the model's error in its term, which
also prices the imbalance that stays. That keeps the interval honest when few rows are comparable.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from causalorder.effects.models.features import Features, Singles
from causalorder.effects.models.outcome import OutcomeTarget
from causalorder.effects.models.target import Target, Term, always, blocks, matrix, modified
from causalorder.numerics import logistic
from causalorder.numerics.arrays import Floats, Indices, by_cluster

_EXACT, _NEARLY_EXACT = 1e-6, 0.1
"""Penalties in rows: for the treatment and groups, and for the terms that were selected."""
_LINES, _CURVES, _MODIFIERS = 0.25, 4.0, 25.0
"""Penalties for each term of a kind, since a kind shares one prior: errors of 2, 0.5 and 0.2 noise deviations."""
_PREDICTIONS = 25.0
"""More than the few rows of information in how the folds' models differ, which is not to be balanced."""
_UNDERSMOOTHING = 4.0
"""Curves that predict are balanced more closely than prediction would ask, as bias does not average out over rows."""


class Balance(NamedTuple):
    """A row for each setting of the treatment.

    Attributes:
        weights: For each row's residual. They multiply the sampling weights.
        unbalanced: For each term, how far an error of the usual size in it would still move the sum of those.
    """

    weights: Floats
    unbalanced: Floats


class ToBalance(NamedTuple):
    """What to balance: terms, their penalties in rows, and codes whose every level is to be balanced too."""

    terms: list[Term]
    penalties: Floats
    groups: Sequence[Indices]

    @classmethod
    def of(
        cls,
        features: Features,
        outcome: OutcomeTarget,
        predictors: list[Term],
        assigners: list[Term],
        smoothness: float,
    ) -> ToBalance:
        """`predictors` and `smoothness` come from the outcome's model, and `assigners` are the treatment's terms."""
        target = outcome.target
        lines, curves = (
            [*map(Term, (*features.lines, *features.levels))],
            [*map(Term, features.curves), *modified(target.modifiable, features.lines)],
        )
        modifiers = modified(target.modifiable, [term.base for term in assigners])
        # What changes the effect of one arm, or of one part of a dose's curve, probably changes that of the rest.
        known = modified(len(target.treatment), [term.base for term in predictors if term.times is not None])
        kinds = [
            (always(target), _EXACT),
            (predictors + assigners, _NEARLY_EXACT),
            (known, _LINES * len(known)),
            (lines, _LINES * len(lines)),
            (curves, min(_CURVES * len(curves), smoothness / _UNDERSMOOTHING)),
            (modifiers, _MODIFIERS * len(modifiers)),
        ]
        penalties = np.concatenate([np.full(len(terms), penalty) for terms, penalty in kinds])
        return cls([term for terms, _ in kinds for term in terms], penalties, features.groups)

    def with_predictions(self, columns: Sequence[Singles]) -> ToBalance:
        """These too, which are made of cross-fitted predictions."""
        penalties = np.append(self.penalties, np.full(len(columns), _PREDICTIONS))
        return ToBalance([*self.terms, *map(Term, columns)], penalties, self.groups)


def balance(what: ToBalance, outcome: OutcomeTarget, fitted: Floats, start: Floats, wanted: Floats) -> Balance:
    """Correct the weights `start`, given the `fitted` means.

    `wanted` is how much each row's prediction under each setting moves that setting's estimate.
    """
    target, terms, n = outcome.target, what.terms, len(fitted)
    information = target.weights * target.link.slope(fitted)
    residuals, priors = target.weights * (target.values - fitted), what.penalties * information.mean()
    penalties = priors * [_design_effect(term, target, residuals) for term in terms]
    levels = [sparse.csr_array((np.ones(n), (codes, np.arange(n)))) for codes in what.groups]
    in_group = sparse.vstack(levels, format="csc") if levels else sparse.csc_array((0, n))
    times = np.array([0 if term.times is None else 1 + term.times for term in terms])
    scales = np.column_stack([np.ones(len(outcome.settings)), outcome.settings])[:, times].T
    carried = start * information
    gram, gaps = np.diag(penalties), np.zeros((len(terms), len(start)))
    crossed = np.zeros((in_group.shape[0], len(terms)))
    runs = [slice(rows[0], rows[-1] + 1) for rows in blocks(np.arange(n), len(terms))]
    for run in runs:
        columns = np.array([term.base[run] for term in terms], dtype=np.float64)
        gaps += scales * (columns @ wanted[:, run].T)
        columns[times > 0] *= target.treatment[times[times > 0] - 1, run]
        gaps -= columns @ carried[:, run].T
        gram += logistic.gram(columns, information[run])
        if levels:
            crossed += in_group[:, run] @ (columns * information[run]).T
    if levels:
        within = (in_group * information) @ in_group.T + sparse.eye_array(len(crossed)) * penalties.min()
        whole = sparse.block_array([[within, crossed], [crossed.T, gram]], format="csc")
        solved = splu(whole, permc_spec="MMD_AT_PLUS_A").solve(np.vstack([in_group @ (wanted - carried).T, gaps]))
        start, solved = start + (in_group.T @ solved[: len(crossed)]).T, solved[len(crossed) :]
    else:
        solved = np.linalg.solve(gram, gaps)
    weights = start + np.hstack([solved.T @ matrix(terms, target.treatment, run) for run in runs])
    dispersion = residuals @ (target.values - fitted) / information.sum()
    return Balance(weights, solved.T * penalties * np.sqrt(dispersion / priors))


def _design_effect(term: Term, target: Target, residuals: Floats) -> float:
    """How many times more the residuals' noise reaches a term than if no rows shared a cluster."""
    if target.cluster_starts is None:
        return 1.0
    pulls = term.at(target.treatment, slice(None)) * residuals
    totals = by_cluster(pulls, target.cluster_starts)
    return max(float(totals @ totals / (pulls @ pulls + 1e-300)), 1.0)
