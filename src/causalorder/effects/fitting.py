"""From weighted adjustment sets to an estimate for each.

When the sets are too many for the estimator, the heavy ones are kept and the rest are drawn by weight: they are lined
up by their regression estimate, which is cheap for all of them, and one is drawn from each stretch of equal weight.
That covers the tails, and differences between neighbouring draws measure the error that drawing adds.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.check import Check
from causalorder.effects.doubly_robust import cross_fit
from causalorder.effects.influence import Fits
from causalorder.effects.method import Method
from causalorder.effects.predecessors import Predecessors
from causalorder.effects.regression import Regression
from causalorder.effects.sample import Floats, Sample, prepare
from causalorder.effects.standardisation import standardise
from causalorder.effects.weighting import weight
from causalorder.effects.workers import each
from causalorder.errors import InputError
from causalorder.runtime import progress
from causalorder.runtime.names import listed

UNEQUAL_VARIANCE = 1.1
"""The ratio of robust to classical standard errors above which "auto" gives up the classical ones."""


@dataclass(frozen=True, eq=False, repr=False)
class FittedSets:
    """The adjustment sets that were fitted, heaviest first.

    Attributes:
        members: A row for each set over the sample's covariates, and a last column that marks the outcome-first row.
        weights: The sets' weights. They sum to 1.
        fits: The estimates. The outcome-first row has differences of exactly zero.
        total: How many distinct sets there were before any drawing.
        draws: The row of each draw in turn, or nothing if all sets were fitted.
        source_rows, source_weights: For each of the original predecessor sets, its row and its part of that weight.
    """

    members: NDArray[np.bool_]
    weights: Floats
    fits: Fits
    total: int
    draws: NDArray[np.intp]
    source_rows: NDArray[np.intp]
    source_weights: Floats

    @property
    def outcome_first(self) -> NDArray[np.bool_]:
        """True for the row of orders in which the outcome precedes the treatment."""
        return self.members[:, -1]

    @property
    def estimable(self) -> NDArray[np.bool_]:
        """True for each set under which the data give an estimate."""
        return np.isfinite(self.fits.values[:, -1])


class Fitter:
    """One sample and one method, shared by all the answers of an analysis."""

    def __init__(self, data: Any, answers: Sequence[Predecessors], method: Method) -> None:
        self.sample = sample = prepare(data, answers, method)
        self._regression = Regression(sample)
        if method.measure != "difference" and sample.event is None:
            raise InputError(
                f"A {method.measure} needs a binary outcome, and {sample.outcome!r} is not; name an event."
            )
        if method.estimator == "regression" and sample.interacting.any():
            method = replace(method, estimator="standardisation")
        plain = method.estimator == "regression" and (sample.event, method.weights, method.cluster) == (None,) * 3
        if method.errors == "classical" and not plain:
            raise InputError(
                "Classical errors hold only for regression of a continuous outcome without weights, clusters or "
                "interactions; choose robust errors."
            )
        self.notes = sample.notes
        if method.errors == "auto":
            ratio = self._robust_over_classical() if plain else np.inf
            method = replace(method, errors="robust" if ratio > UNEQUAL_VARIANCE else "classical")
            if plain and method.errors == "robust":
                text = f"Robust standard errors are used, because they are up to {ratio:.2f} times the classical."
                self.notes += (Check("errors", text),)
        self.method = method

    def fit(self, answer: Predecessors) -> FittedSets:
        """Estimate the effect under the sets of `answer`."""
        members, row_of = answer.merged(self.sample.covariates)
        shares = np.bincount(row_of, answer.shares).astype(np.float64, copy=False)
        weights, draws = self._drawn(members, shares)
        chosen = np.flatnonzero(weights)
        zero = members[chosen, -1]
        width = len(self.sample.contrasts) + 1
        values, variances, covariances = np.zeros((3, len(chosen), width))
        fits = Fits(values, variances, covariances, np.ones(len(chosen), dtype=np.int64))
        fits.values[:, 0] = self.sample.centres[-1]
        if not zero.all():
            for whole, part in zip(fits, self._fits(members[chosen[~zero]]), strict=True):
                whole[~zero] = part
        heaviest = np.argsort(-weights[chosen], kind="stable")
        rows, position = chosen[heaviest], np.zeros(len(members), dtype=np.intp)
        position[rows] = np.arange(len(rows))
        sources = answer.shares / shares[row_of] * weights[row_of]
        fits = Fits(*(array[heaviest] for array in fits))
        fitted = FittedSets(
            members[rows], weights[rows], fits, len(members), position[draws], position[row_of], sources
        )
        if fitted.weights @ ~fitted.estimable > fitted.weights @ ~fitted.outcome_first * 0.5 + 1e-12:
            raise InputError(self._why_not(fitted.members[~fitted.estimable][0]))
        return fitted

    def _robust_over_classical(self) -> float:
        """The largest such ratio of standard errors, without covariates and with all of them."""
        members = np.repeat([[False], [True]], len(self.sample.covariates), axis=1)
        robust, classical = (self._regression.fit(members, robust).variances[:, 1:] for robust in (True, False))
        clear = classical > 1e-12 * classical.max()
        return float(np.sqrt((robust[clear] / classical[clear]).max(initial=0)))

    def _drawn(self, members: NDArray[np.bool_], shares: Floats) -> tuple[Floats, NDArray[np.intp]]:
        """The weight to give each set, 0 for those not to fit, and the sets that were drawn."""
        most = self._most_sets()
        candidates = np.flatnonzero(~members[:, -1])
        if len(candidates) <= most:
            return shares, np.zeros(0, dtype=np.intp)
        candidates = candidates[np.argsort(-shares[candidates], kind="stable")]
        left = np.cumsum(shares[candidates][::-1])[::-1]
        heavy = shares[candidates[: most - 2]] * (most - np.arange(most - 2)) >= left[: most - 2]
        certain = int(np.argmin(np.append(heavy, False)))
        light, count = np.sort(candidates[certain:]), most - certain
        if len(light) * len(self.sample.columns) ** 3 < 1e11:
            light = light[np.argsort(self._regress(members[light], robust=False).values[:, 1], kind="stable")]
        edges = np.cumsum(shares[light])
        points = (np.arange(count) + np.random.default_rng(self.method.random_state).random(count)) / count
        draws = light[np.searchsorted(edges, points * edges[-1])]
        weights = shares.copy()
        weights[light] = 0
        np.add.at(weights, draws, edges[-1] / count)
        return weights, draws

    def _most_sets(self) -> int:
        method, (columns, rows) = self.method, self.sample.columns.shape
        if method.max_sets is not None:
            return method.max_sets
        if method.estimator != "regression":
            return 30 if method.uses_learners else int(np.clip(2e7 / (rows * columns), 50, 300))
        most = max(200, int(1e11 / columns**3))
        return min(most, max(2000, int(1e9 / (rows * columns)))) if method.errors == "robust" else most

    def _fits(self, members: NDArray[np.bool_]) -> Fits:
        if self.method.estimator == "regression":
            return self._regress(members, self.method.errors == "robust")
        estimable = np.isfinite(self._regress(members, robust=False).values[:, -1])
        batches = np.array_split(np.arange(len(members)), min(len(members), 30))
        # Workers take whole sets; a lone set keeps them for the folds of its learners.
        inner = self.method if len(batches) == 1 and self.method.uses_learners else replace(self.method, n_jobs=1)
        jobs = [(self.sample, members[batch], estimable[batch], inner) for batch in batches]
        return _gathered(each(_fit_batch, jobs, self.method), len(members))

    def _regress(self, members: NDArray[np.bool_], robust: bool) -> Fits:
        columns = len(self.sample.columns)
        step = 64 if robust else int(np.clip(4e9 / columns**3, 4, 4096))
        parts = (self._regression.fit(members[i : i + step], robust) for i in range(0, len(members), step))
        return _gathered(parts, len(members))

    def _why_not(self, members: NDArray[np.bool_]) -> str:
        sample = self.sample
        names = np.array(sample.covariates)[members[:-1]].tolist()
        if (terms := int(members[sample.owner].sum())) + len(sample.contrasts) + 1 >= sample.n_rows:
            return f"There are {sample.n_rows} usable rows, too few to adjust for {terms} terms; give more rows."
        alone = self._regress(np.eye(len(members), dtype=bool)[members], robust=False)
        culprits = [name for name, value in zip(names, alone.values[:, -1], strict=True) if np.isnan(value)]
        return (
            f"The treatment {sample.treatment!r} does not vary among rows that are alike in {listed(culprits or names)}"
            ", so its effect cannot be estimated; leave out what determines it, or put that after the treatment."
        )


def _gathered(results: Iterable[Fits], total: int) -> Fits:
    parts = []
    with progress.task("Fitting adjustment sets", total) as advance:
        for part in results:
            parts.append(part)
            advance(len(part.values))
    return Fits.joined(parts)


def _fit_batch(sample: Sample, members: NDArray[np.bool_], estimable: NDArray[np.bool_], method: Method) -> Fits:
    def fit(row: NDArray[np.bool_]) -> Fits:
        if method.estimator == "doubly-robust":
            return cross_fit(sample, row, method)
        return weight(sample, row) if method.estimator == "ipw" else standardise(sample, row)

    return Fits.joined([fit(row) if ok else Fits.failed(sample) for row, ok in zip(members, estimable, strict=True)])
