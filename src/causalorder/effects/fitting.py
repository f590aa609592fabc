"""From weighted adjustment sets to an estimate for each."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.design.design import Design
from causalorder.effects.design.sample import Sample
from causalorder.effects.design.treatments import Arms, Dose, Treatment
from causalorder.effects.drawing import Draws
from causalorder.effects.estimators.choosing import chosen_estimator
from causalorder.effects.estimators.protocol import Estimator, OneSetAtATime
from causalorder.effects.estimators.regression import Regression
from causalorder.effects.fitted import FittedSets
from causalorder.effects.inference import Moments
from causalorder.effects.measures import Measure
from causalorder.effects.method import FEWEST_SETS, Method
from causalorder.effects.support import shortfall
from causalorder.errors import InputError
from causalorder.numerics.arrays import Flags, Floats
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


class Fitter:
    """One design and one estimator, shared by all the answers of an analysis.

    Making one refuses the columns and options that no adjustment set could rescue, and fits nothing.

    Attributes:
        asked: The options as they were given.
        subgroups: For each level of the column `by`, its fitter, or why it has no estimate.
        shortfall: For an estimator that keeps to the data's support, any warning about that.
    """

    def __init__(self, sample: Sample, method: Method, *, like: Treatment | None = None) -> None:
        self.asked = method
        self.estimator = chosen_estimator(sample, method, like)
        self.design = design = self.estimator.design
        self.measures = _measures(design, method)
        self._may_be_classical = (
            self.estimator.has_classical_errors
            and not design.outcome.family.has_ratios
            and (method.sampling_weights, method.cluster) == (None, None)
        )
        if method.errors == "classical" and not self._may_be_classical:
            raise InputError(
                "Classical errors hold only for regression of a continuous outcome without weights, clusters or "
                "interactions; choose robust errors."
            )
        self.subgroups: dict[str, Fitter | Check] = {} if method.by is None else self._subgroups(method.by)
        self.shortfall: Check | None = None
        self._known: dict[bytes, Moments] = {}

    @property
    def method(self) -> Method:
        """The options, with the estimator and the errors as they were settled."""
        given = self.estimator.method
        if given.errors != "auto":
            return given
        classical = self._may_be_classical and self._robust_over_classical <= UNEQUAL_VARIANCE
        return replace(given, errors="classical" if classical else "robust")

    def checks(self) -> Iterator[Check]:
        """How the columns were read, and why the errors are robust if they need not have been."""
        yield from self.design.sample.checks
        yield from (group for group in self.subgroups.values() if isinstance(group, Check))
        if self._may_be_classical and self.estimator.method.errors == "auto" and self.method.errors == "robust":
            yield Check("errors", figures={"ratio": self._robust_over_classical})

    def settle_population(self, source: AdjustmentSets) -> None:
        """Move to a population that the data support, if need be and the estimator does. Subgroups must support it too.

        That is judged under the variables that most of the weight adjusts for.
        """
        if not (self.estimator.keeps_to_support and isinstance(self.design.treatment, Arms) and len(source.weights)):
            return
        usual = source.usual(self.design.covariates)
        self.shortfall = self._shortfall_under(usual)
        if self.shortfall is not None and "supported" in self.shortfall.about:
            self._move_to(self.shortfall.about["supported"])
        for level, group in self.subgroups.items():
            if isinstance(group, Fitter):
                group._move_to(self.method.population)
                if (lack := group._shortfall_under(usual)) is not None and "supported" in lack.about:
                    self.subgroups[level] = Check(
                        "subgroups/no support", True, about={"by": self.method.by, "level": level}
                    )

    def fit(self, source: AdjustmentSets, effort: float = 1.0) -> FittedSets:
        """Estimate the effect under the sets of `source`. With less `effort`, more are filled in from regression."""
        members, row_of = source.distinct(self.design.covariates)
        shares = np.bincount(row_of, source.weights).astype(np.float64, copy=False)
        rough = cache(partial(self._rough, members))
        draws = Draws.of(shares, self._most_sets(effort), rough, self.method.random_state)
        curves = self.moments(members[draws.fitted])
        filler = rough() if len(draws.drawn) and self.estimator.corrects_regression else None
        fitted = FittedSets.of(self.design, source, members, row_of, draws, curves, filler)
        if fitted.weights @ ~fitted.estimable > fitted.weights @ fitted.estimated + 1e-12:
            raise InputError(self._why_not(fitted.members[~fitted.estimable][0]))
        return fitted

    def moments(self, members: Flags, estimator: Estimator | None = None) -> Moments:
        """The estimates under these sets, by this analysis's estimator or by another."""
        known = self._known if estimator is None else {}
        estimator = estimator or self.estimator
        if not len(members):
            return Moments.of_no_effect(self.design, estimator.width).take(np.arange(0))
        if not isinstance(estimator, OneSetAtATime):
            return _in_batches(estimator, members, self.method.errors == "classical")
        if len(new := members[[row.tobytes() not in known for row in members]]):
            estimable = self.estimable(new)
            batches = np.array_split(np.arange(len(new)), min(len(new), _MOST_BATCHES))
            if len(batches) > 1:  # workers take whole sets; a lone set keeps them for itself
                estimator = copy(estimator)
                estimator.method = replace(estimator.method, n_jobs=1)
            jobs = [(estimator, new[batch], estimable[batch]) for batch in batches]
            found = _gathered(each(_where_estimable, jobs, self.method.n_jobs), len(new))
            known |= {row.tobytes(): found.take(np.array([i])) for i, row in enumerate(new)}
        return Moments.joined([known[row.tobytes()] for row in members])

    def estimable(self, members: Flags) -> Flags:
        """Whether each set leaves the treatment any variation. Regression screens that for the other estimators."""
        return self.by_regression(members).estimable

    def by_regression(self, members: Flags) -> Moments:
        """Rough estimates under these sets, which take no pass over the rows."""
        return _in_batches(self._regression, members, classical=True)

    @cached_property
    def _regression(self) -> Regression:
        return self.estimator if isinstance(self.estimator, Regression) else Regression(self.design, self.method)

    @cached_property
    def _robust_over_classical(self) -> float:
        """The largest such ratio of standard errors, without covariates and with all of them."""
        fit = self.estimator.fit(np.repeat([[False], [True]], len(self.design.covariates), axis=1))
        robust, classical = (Moments.of(self.design, fit, classical=kind).variances[:, 1:] for kind in (False, True))
        clear = classical > 1e-12 * classical.max()
        return float(np.sqrt((robust[clear] / classical[clear]).max(initial=0)))

    def _most_sets(self, effort: float) -> int:
        if self.method.max_sets is not None:
            return self.method.max_sets
        if self.estimator.corrects_regression:
            return max(round(effort * self.estimator.most_sets()), FEWEST_SETS)
        if self.method.errors == "classical":
            return self.estimator.most_sets()
        # Influences read every cell for each set, and a billion cells take a second or two.
        return min(self.estimator.most_sets(), max(2000, int(1e9 / self.design.columns.size)))

    def _rough(self, members: Flags) -> Floats | None:
        """Regression's values under each set, on the scale of the estimator's own, unless that is too much work."""
        if len(members) * len(self.design.columns) ** 3 >= _STEPS_TO_LINE_UP:
            return None
        values, treatment = self.by_regression(members).values, self.design.treatment
        if isinstance(treatment, Dose) and treatment.ends is not None:
            values[:, 0] += values[:, 1] * (treatment.ends[0] - self.design.centres[-2])
            values[:, 1] *= treatment.ends[1] - treatment.ends[0]
        return values

    def _shortfall_under(self, members: Flags) -> Check | None:
        if np.isnan(self._regression.fit(members[None]).values).any():
            return None
        return shortfall(self.estimator, self.estimator.assignment(members))

    def _move_to(self, population: str) -> None:
        self.estimator.method = replace(self.estimator.method, population=population)
        self._known = {}

    def _subgroups(self, by: str) -> dict[str, Fitter | Check]:
        method = replace(self.estimator.method, by=None, event=self.design.outcome.event)
        subgroups: dict[str, Fitter | Check] = {}
        for level, sample in self.design.sample.divided(by).items():
            try:
                subgroups[level] = Fitter(sample, method, like=self.design.treatment)
            except InputError as error:
                subgroups[level] = Check(
                    "subgroups/refused", True, about={"by": by, "level": level, "error": str(error)}
                )
        if all(isinstance(group, Check) for group in subgroups.values()):
            raise InputError(str(next(iter(subgroups.values()))))
        return subgroups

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
    moments = Moments.of_no_effect(design, estimator.width).take(np.zeros(len(members), dtype=np.int64))
    moments.values[:] = np.nan
    if estimable.any():
        for whole, part in zip(
            moments, Moments.of(design, estimator.fit(members[estimable]), classical=False), strict=True
        ):
            whole[estimable] = part
    return moments


def _gathered(results: Iterable[Moments], total: int) -> Moments:
    parts = []
    if total == 1:
        return Moments.joined(list(results))
    with progress.task("Fitting adjustment sets", total) as advance:
        for part in results:
            parts.append(part)
            advance(len(part.values))
    return Moments.joined(parts)
