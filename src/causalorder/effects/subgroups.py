"""The effect in each subgroup, and the difference of each from the first.

Each subgroup is fitted on its own rows, under the sets that were fitted for the whole. Subgroups are independent unless
they share clusters, and then their influences give the covariance.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causalorder.effects.estimators.protocol import Influence
from causalorder.effects.fitted import FittedSets
from causalorder.effects.fitting import Fitter
from causalorder.effects.inference import Moments, cluster_totals
from causalorder.effects.measures import MEASURES, Measure
from causalorder.effects.mixture import Estimates, on_scale
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.runtime.workers import one_thread

_SETS_AT_ONCE = 16
"""With clusters, every row's influence on this many sets is in memory."""


@dataclass(frozen=True)
class Subgroup:
    """One contrast in one measure, in a subgroup or between two.

    Attributes:
        level: The subgroup's level of the column `by`.
        versus: For a difference, the level that it is compared with. For a ratio, that is a ratio of ratios.
        rows: The rows in the subgroup, or in both.
        low, high: The 95% interval, which holds both sampling error and doubt about the order.
    """

    level: str
    versus: str | None
    rows: int
    contrast: str
    measure: str
    estimate: float
    low: float
    high: float

    @property
    def is_ratio(self) -> bool:
        """Whether no effect is 1 rather than 0."""
        return MEASURES[self.measure].is_ratio


class _Part(NamedTuple):
    """One subgroup under some sets: its estimates, and with clusters each one's influence and number."""

    moments: Moments
    totals: Influence | None = None
    clusters: Indices | None = None


def subgroups_of(fitter: Fitter, sets: FittedSets, measures: Sequence[Measure]) -> Iterator[Subgroup]:
    """For each measure and contrast, the subgroups and then their differences."""
    fitted = (sets.stands_for > 0) & sets.estimated
    members, treatment = sets.members[fitted], fitter.design.treatment
    if not len(members):
        return
    weights = np.append(sets.stands_for[fitted], sets.weights @ sets.no_effect)
    groups = {level: group for level, group in fitter.subgroups.items() if isinstance(group, Fitter)}
    parts = {level: _fitted(group, members) for level, group in groups.items()}
    sizes = {
        level: sample.table.n_rows for level, sample in fitter.design.sample.divided(str(fitter.method.by)).items()
    }
    for measure in measures:
        found: dict[tuple[str, str | None], Estimates | None] = {(level, None): None for level in sizes}
        own = {level: Estimates.of(part.moments, measure, treatment.units) for level, part in parts.items()}
        for level, group in groups.items():
            if not group.design.has_groups_for(measure):
                own[level].values[:] = np.nan
            found[level, None] = own[level]
        for level in list(parts)[1:]:
            first = next(iter(parts))
            one, other = own[level], own[first]
            shared = _covariance(parts[level], parts[first], measure, treatment.units)
            variance = one.errors**2 + other.errors**2 - 2 * shared
            freedom = np.minimum(parts[level].moments.freedom, parts[first].moments.freedom)
            found[level, first] = Estimates.with_variance(measure, one.values - other.values, variance, freedom)
        for column, contrast in enumerate(treatment.contrasts):
            for (level, versus), estimates in found.items():
                ends = math.nan, math.nan, math.nan
                if estimates is not None:
                    drawn = estimates.values[sets.draws_among(fitted)]
                    ends = _mixed(estimates.with_draws(drawn, sets.draw_weight), column, weights)
                rows = sizes[level] + (0 if versus is None else sizes[versus])
                yield Subgroup(level, versus, rows, contrast, measure.name, *ends)


def _fitted(group: Fitter, members: Flags) -> _Part:
    design, width = group.design, 1 + len(group.design.treatment.contrasts)
    if design.sample.clusters is None:
        return _Part(group.moments(members).first(width))
    moments, totals = [], []
    with one_thread():
        for start in range(0, len(members), _SETS_AT_ONCE):
            batch = members[start : start + _SETS_AT_ONCE]
            fit = group.estimator.fit(batch)
            fit.values[~group.estimable(batch)] = np.nan
            moments.append(Moments.of(design, fit, classical=False).first(width))
            totals.append(cluster_totals(design, fit))
    differences = np.concatenate([part.differences[:, : width - 1] for part in totals])
    references = [part.reference for part in totals if part.reference is not None]
    influence = Influence(np.concatenate(references) if references else None, differences)
    return _Part(Moments.joined(moments), influence, design.sample.clusters[design.cluster_starts])


def _covariance(one: _Part, other: _Part, measure: Measure, units: float) -> Floats | float:
    if one.clusters is None or other.clusters is None:
        return 0.0
    _, *shared = np.intersect1d(one.clusters, other.clusters, return_indices=True)
    influences = []
    for part, clusters in zip((one, other), shared, strict=True):
        assert part.totals is not None
        _, own, base = on_scale(part.moments, measure, units)
        influence = np.asarray(own)[..., None] * part.totals.differences[..., clusters]
        if part.totals.reference is not None:
            influence += np.asarray(base)[..., None] * part.totals.reference[..., clusters]
        influences.append(influence)
    return np.vecdot(*influences)


def _mixed(estimates: Estimates, column: int, weights: Floats) -> tuple[float, float, float]:
    """Over the sets, and a last row for no effect. NaN if most of the sets have no estimate in this subgroup."""
    if weights[:-1] @ estimates.defined < weights[:-1].sum() / 2:
        return math.nan, math.nan, math.nan
    zero = np.zeros((1, estimates.values.shape[1]))
    values, errors, margins = (
        np.vstack([part, zero]) for part in (estimates.values, estimates.errors, estimates.margins)
    )
    return estimates._replace(values=values, errors=errors, margins=margins).mixed(column, weights)
