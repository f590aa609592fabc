"""Cross-fitted linear, product and spline models, from one pass over the rows.

Each fold's weighted Gram matrix is summed once. Every model, penalty and training set is then a small solve on sums of
those, and so is its held-out loss. For a logit or a log link that is one Newton step from the selected model, which
lands close to the full fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from causalorder.effects.models.features import Features
from causalorder.effects.models.selection import RIDGE, Selection
from causalorder.effects.models.target import Prediction, Target, Term, always, blocks, matrix, modified
from causalorder.numerics import logistic
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.numerics.links import IDENTITY

_PENALTIES = (3.0, 30.0, 300.0, 3000.0, 1e6)
"""In rows of information, from next to none to leaving the terms out. The held-out loss is flat between them."""


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """One model. `coefficients` has a row for each fold, fitted on the others.

    `penalty` is the one that was chosen for it, in rows.
    """

    terms: Sequence[Term]
    coefficients: Floats
    loss: float
    penalty: float

    def fitted(self, target: Target, fold: int, rows: Indices) -> Floats:
        """What one fold's model gives any rows, on the link's scale."""
        parts = blocks(rows, len(self.terms))
        return np.concatenate([self.coefficients[fold] @ matrix(self.terms, target.treatment, part) for part in parts])

    def held_out(self, target: Target) -> Prediction:
        """Each row's prediction by the model that did not see it."""
        sums = np.zeros((1 + len(target.treatment), len(target.values)))
        for term, coefficients in zip(self.terms, self.coefficients.T, strict=True):
            sums[0 if term.times is None else 1 + term.times] += coefficients.take(target.folds) * term.base
        return Prediction(sums[0], sums[1:])


def cross_fit(features: Features, target: Target, selection: Selection) -> list[CrossFitted]:
    """The linear model, that with the selected terms, and that with splines too: each at its best penalty."""
    curves = [*map(Term, features.curves), *modified(target.modifiable, features.lines)]
    groups = [always(target), [Term(line) for line in features.lines], selection.terms, curves]
    terms = [term for group in groups for term in group]
    kinds = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    fixed, lines, splines = kinds == 0, kinds == 1, kinds == 3
    grams, sums = _fold_sums(terms, target, selection.fitted)
    usual = float(grams[:, 0, 0].sum() / len(target.values))  # a row's information
    all_grams, all_sums = grams.sum(axis=0), sums.sum(axis=0)
    free = np.where(fixed, 1e-6, 1e-3 if target.link == IDENTITY else RIDGE)

    def best(used: Flags, tuned: Flags, penalties: Floats, choices: Sequence[float]) -> tuple[CrossFitted, Floats]:
        own_grams, own_sums = grams.compress(used, axis=1).compress(used, axis=2), sums[:, used]
        others = all_grams[np.ix_(used, used)] - own_grams
        found = []
        for choice in choices:
            trial = np.where(tuned, np.maximum(choice * usual, free), penalties)
            ridge = np.diag(trial[used])
            solved = np.array(
                [_solve(gram + ridge, total) for gram, total in zip(others, all_sums[used] - own_sums, strict=True)]
            )
            loss = np.vdot(solved, np.matmul(own_grams, solved[:, :, None])[:, :, 0] - 2 * own_sums)
            found.append((CrossFitted(list(compress(terms, used)), solved, float(loss), choice), trial))
            if len(found) > 1 and found[-1][0].loss > found[-2][0].loss and choices[0] > choices[-1]:
                break
        return min(found, key=lambda pair: pair[0].loss)

    linear, _ = best(fixed | lines, lines, free, _PENALTIES)
    products, penalties = best(~splines, lines, free, _PENALTIES)
    smooth, _ = best(np.ones_like(fixed), splines, penalties, _PENALTIES[-2::-1])
    return [linear, products, smooth]


def _fold_sums(terms: Sequence[Term], target: Target, start: Floats) -> tuple[Floats, Floats]:
    """For each fold, the terms' weighted products with each other and with the working response."""
    means = target.link.mean(start)
    working = target.weights * target.link.slope(means)
    response = working * start + target.weights * (target.values - means)
    grams, sums = np.zeros((target.n_folds, len(terms), len(terms))), np.zeros((target.n_folds, len(terms)))
    for fold in range(target.n_folds):
        for rows in blocks(np.flatnonzero(target.folds == fold), len(terms)):
            columns = matrix(terms, target.treatment, rows)
            grams[fold] += logistic.gram(columns, working[rows])
            sums[fold] += columns @ response[rows]
    return grams, sums


def _solve(gram: Floats, sums: Floats) -> Floats:
    return cho_solve(cho_factor(gram, overwrite_a=True, check_finite=False), sums, check_finite=False)
