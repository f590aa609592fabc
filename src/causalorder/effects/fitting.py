"""From weighted adjustment sets to an estimate for each.

When the sets are too many for the estimator, the heavy ones are kept and the rest are drawn by weight: they are lined
up by their regression estimate, which is cheap for all of them, and one is drawn from each stretch of equal weight.
That covers the tails, and differences between neighbouring draws measure the error that drawing adds.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.design.building import Roles, design_of
from causalorder.effects.design.design import Design
from causalorder.effects.estimators import estimator_for
from causalorder.effects.estimators.protocol import Estimator, OneSetAtATime
from causalorder.effects.estimators.regression import Regression
from causalorder.effects.inference import Moments
from causalorder.effects.measures import Measure
from causalorder.effects.method import Method
from causalorder.errors import InputError
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.runtime import progress
from causalorder.runtime.check import Check
from causalorder.runtime.names import listed
from causalorder.runtime.workers import each

UNEQUAL_VARIANCE = 1.1
"""The ratio of robust to classical errors at which "auto" gives up the classical: they would cover only 92.5%."""
_MOST_BATCHES = 30
"""Enough for workers to share evenly, and for progress to show."""
_STEPS_TO_LINE_UP = 1e11
"""Lining the sets up is skipped when regression on all of them would take more steps, which is about a minute."""


@dataclass(frozen=True, eq=False, repr=False)
class FittedSets:
    """The adjustment sets that were fitted, heaviest first. Any weight on no effect is one more row.

    Attributes:
        members: A row for each set over the design's covariates.
        no_effect: True for the row of orders in which the outcome precedes the treatment.
        weights: The rows' weights. They sum to 1.
        moments: The estimates.
        total: How many rows there were before any drawing.
        draws: The row of each draw in turn, or nothing if all sets were fitted.
        source_rows, source_weights: For each of the source's own sets, its row and its part of that weight.
    """

    members: Flags
    no_effect: Flags
    weights: Floats
    moments: Moments
    total: int
    draws: Indices
    source_rows: Indices
    source_weights: Floats

    @property
    def estimable(self) -> Flags:
        """True for each row that has an estimate."""
        return self.moments.estimable

    @property
    def estimated(self) -> Flags:
        """True for each row whose estimate comes from the data."""
        return self.estimable & ~self.no_effect


class Fitter:
    """One design and one estimator, shared by all the answers of an analysis.

    Making one refuses the columns and options that no adjustment set could rescue, and fits nothing.
    """

    def __init__(self, data: object, roles: Roles, method: Method) -> None:
        kind = estimator_for(method)
        self.design = design = design_of(data, roles, method, in_standard_order=kind.draws_folds)
        self.measures = _measures(design, method)
        if stand_in := kind.stand_in(design):
            method = replace(method, estimator=stand_in)
            kind = estimator_for(method)
        self._may_be_classical = (
            kind.has_classical_errors and not design.outcome.family.has_ratios and not method.design_columns
        )
        if method.errors == "classical" and not self._may_be_classical:
            raise InputError(
                "Classical errors hold only for regression of a continuous outcome without weights, clusters or "
                "interactions; choose robust errors."
            )
        self.estimator = kind(design, method)

    @cached_property
    def method(self) -> Method:
        """The options, with the estimator and the errors as they were settled."""
        given = self.estimator.method
        if given.errors != "auto":
            return given
        classical = self._may_be_classical and self._robust_over_classical <= UNEQUAL_VARIANCE
        return replace(given, errors="classical" if classical else "robust")

    def checks(self) -> Iterator[Check]:
        """How the columns were read, and why the errors are robust if they need not have been."""
        yield from self.design.checks
        if self._may_be_classical and self.estimator.method.errors == "auto" and self.method.errors == "robust":
            yield Check("errors", figures={"ratio": self._robust_over_classical})

    def fit(self, source: AdjustmentSets) -> FittedSets:
        """Estimate the effect under the sets of `source`."""
        members, row_of = source.distinct(self.design.covariates)
        shares = np.bincount(row_of, source.weights).astype(np.float64, copy=False)
        weights, draws = self._drawn(members, shares)
        source_weights = source.weights / shares[row_of] * weights[row_of]
        chosen = np.flatnonzero(weights)
        parts = [self.moments(members[chosen])] if len(chosen) else []
        no_effect = np.zeros(len(members), dtype=bool)
        if source.no_effect:
            parts.append(Moments.of_no_effect(self.design))
            chosen = np.append(chosen, len(members))
            members = np.vstack([members, np.zeros((1, members.shape[1]), dtype=bool)])
            weights, no_effect = np.append(weights, source.no_effect), np.append(no_effect, True)
        heaviest = np.argsort(-weights[chosen], kind="stable")
        rows, position = chosen[heaviest], np.zeros(len(members), dtype=np.intp)
        position[rows] = np.arange(len(rows))
        fitted = FittedSets(
            members=members[rows],
            no_effect=no_effect[rows],
            weights=weights[rows],
            moments=Moments.joined(parts).take(heaviest),
            total=len(members),
            draws=position[draws],
            source_rows=position[row_of],
            source_weights=source_weights,
        )
        if fitted.weights @ ~fitted.estimable > fitted.weights @ fitted.estimated + 1e-12:
            raise InputError(self._why_not(fitted.members[~fitted.estimable][0]))
        return fitted

    def moments(self, members: Flags, estimator: Estimator | None = None) -> Moments:
        """The estimates under these sets, by this analysis's estimator or by another."""
        estimator, classical = estimator or self.estimator, self.method.errors == "classical"
        if not isinstance(estimator, OneSetAtATime):
            return _in_batches(estimator, members, classical)
        estimable = _in_batches(self._regression, members, classical=True).estimable
        batches = np.array_split(np.arange(len(members)), min(len(members), _MOST_BATCHES))
        if len(batches) > 1:  # workers take whole sets; a lone set keeps them for itself
            estimator = copy(estimator)
            estimator.method = replace(estimator.method, n_jobs=1)
        jobs = [(estimator, members[batch], estimable[batch]) for batch in batches]
        return _gathered(each(_where_estimable, jobs, self.method.n_jobs), len(members))

    @cached_property
    def _regression(self) -> Regression:
        """Cheap for any number of sets, so it screens them for the other estimators."""
        return self.estimator if isinstance(self.estimator, Regression) else Regression(self.design, self.method)

    @cached_property
    def _robust_over_classical(self) -> float:
        """The largest such ratio of standard errors, without covariates and with all of them."""
        fit = self.estimator.fit(np.repeat([[False], [True]], len(self.design.covariates), axis=1))
        robust, classical = (Moments.of(self.design, fit, classical=kind).variances[:, 1:] for kind in (False, True))
        clear = classical > 1e-12 * classical.max()
        return float(np.sqrt((robust[clear] / classical[clear]).max(initial=0)))

    def _most_sets(self) -> int:
        if self.method.max_sets is not None:
            return self.method.max_sets
        if self.method.errors == "classical":
            return self.estimator.most_sets()
        # Influences read every cell for each set, and a billion cells take a second or two.
        return min(self.estimator.most_sets(), max(2000, int(1e9 / self.design.columns.size)))

    def _drawn(self, members: NDArray[np.bool_], shares: Floats) -> tuple[Floats, NDArray[np.intp]]:
        """The weight to give each set, 0 for those not to fit, and the sets that were drawn."""
        most = self._most_sets()
        if len(members) <= most:
            return shares, np.zeros(0, dtype=np.intp)
        candidates = np.argsort(-shares, kind="stable")
        left = np.cumsum(shares[candidates][::-1])[::-1]
        heavy = shares[candidates[: most - 2]] * (most - np.arange(most - 2)) >= left[: most - 2]
        certain = int(np.argmin(np.append(heavy, False)))
        light, count = np.sort(candidates[certain:]), most - certain
        if len(light) * len(self.design.columns) ** 3 < _STEPS_TO_LINE_UP:
            rough = _in_batches(self._regression, members[light], classical=True).values[:, 1]
            light = light[np.argsort(rough, kind="stable")]
        edges = np.cumsum(shares[light])
        points = (np.arange(count) + np.random.default_rng(self.method.random_state).random(count)) / count
        draws = light[np.searchsorted(edges, points * edges[-1])]
        weights = shares.copy()
        weights[light] = 0
        np.add.at(weights, draws, edges[-1] / count)
        return weights, draws

    def _why_not(self, members: NDArray[np.bool_]) -> str:
        design = self.design
        names = np.array(design.covariates)[members].tolist()
        if (terms := int(members[design.owner].sum())) + len(design.treatment.contrasts) + 1 >= design.n_rows:
            return f"There are {design.n_rows} usable rows, too few to adjust for {terms} terms; give more rows."
        alone = self._regression.fit(np.eye(len(members), dtype=bool)[members])
        culprits = [name for name, value in zip(names, alone.values[:, -1], strict=True) if np.isnan(value)]
        return (
            f"The treatment {design.treatment.name!r} does not vary among rows that are alike in "
            f"{listed(culprits or names)}"
            ", so its effect cannot be estimated; leave out what determines it, or put that after the treatment."
        )


def _measures(design: Design, method: Method) -> list[Measure]:
    """The outcome's measures, the chosen one first."""
    measures = sorted(design.outcome.family.measures, key=lambda measure: measure.choice != method.measure)
    if measures[0].choice != method.measure:
        raise InputError(
            f"A {method.measure} needs a binary outcome, and {design.outcome.name!r} is not; name an event."
        )
    return measures


def _in_batches(estimator: Estimator, members: Flags, classical: bool) -> Moments:
    """For an estimator that shares work between sets: as many at once as fit the cache, or take about a second."""
    step = int(np.clip(4e9 / len(estimator.design.columns) ** 3, 4, 4096)) if classical else 64
    fits = (estimator.fit(members[start : start + step]) for start in range(0, len(members), step))
    return _gathered((Moments.of(estimator.design, fit, classical=classical) for fit in fits), len(members))


def _where_estimable(estimator: Estimator, members: Flags, estimable: Flags) -> Moments:
    design = estimator.design
    moments = Moments.of_no_effect(design).take(np.zeros(len(members), dtype=np.int64))
    moments.values[:] = np.nan
    if estimable.any():
        for whole, part in zip(
            moments, Moments.of(design, estimator.fit(members[estimable]), classical=False), strict=True
        ):
            whole[estimable] = part
    return moments


def _gathered(results: Iterable[Moments], total: int) -> Moments:
    parts = []
    with progress.task("Fitting adjustment sets", total) as advance:
        for part in results:
            parts.append(part)
            advance(len(part.values))
    return Moments.joined(parts)
