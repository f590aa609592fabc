"""Many sets' estimates as one: the mixture of their sampling distributions, weighted as the orders weight the sets.

Each set contributes a normal distribution with that set's own 95% interval, on the log scale for a ratio. Orders with
the outcome first contribute a point at no effect. The overall interval is the mixture's central 95%.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtrit

from causalorder.effects.fitted import FittedSets
from causalorder.effects.inference import Moments
from causalorder.effects.measures import MEASURES, RISK_DIFFERENCE, Measure
from causalorder.numerics.arrays import Floats, Indices
from causalorder.numerics.intervals import TAIL

_Z = float(ndtri(1 - TAIL))


@dataclass(frozen=True)
class Summary:
    """One contrast in one measure, over all adjustment sets.

    Attributes:
        contrast: Such as "1 vs 0", or "per unit".
        measure: "mean difference", "risk difference", "risk ratio" or "odds ratio".
        estimate: The weighted mean of the sets' estimates; for a ratio, the geometric mean.
        low, high: The 95% interval, which holds both sampling error and doubt about the order.
        sampling_error: The root mean square of the sets' standard errors. Of the logarithm, for a ratio.
        order_doubt: The standard deviation of the sets' estimates, likewise.
        order_low, order_high: The central 95% of the sets' estimates: the interval that more rows would not narrow.
        draw_error: The standard error that drawing sets added, likewise. The interval allows for it.
        positive, negative: The weight of the sets whose estimate is above, and below, no effect.
    """

    contrast: str
    measure: str
    estimate: float
    low: float
    high: float
    sampling_error: float
    order_doubt: float
    order_low: float
    order_high: float
    draw_error: float
    positive: float
    negative: float

    @property
    def sign_change(self) -> bool:
        """Whether each sign has at least 2.5% of the weight."""
        return min(self.positive, self.negative) >= TAIL

    @property
    def is_ratio(self) -> bool:
        """Whether no effect is 1 rather than 0."""
        return MEASURES[self.measure].is_ratio

    def in_range(self, units: float) -> Summary:
        """Without the part of the interval that no two risks could give, for a contrast of so many `units`."""
        if self.measure != RISK_DIFFERENCE.name:
            return self
        return replace(
            self, low=max(self.low, min(-1 / units, self.estimate)), high=min(self.high, max(1 / units, self.estimate))
        )


class Estimates(NamedTuple):
    """Each set's estimate (rows) of each contrast (columns) in one measure. Ratios are held as logarithms."""

    measure: Measure
    values: Floats
    errors: Floats
    margins: Floats
    draw_errors: Floats

    @classmethod
    def of(cls, moments: Moments, measure: Measure, units: float = 1.0) -> Estimates:
        """Convert to `measure` by the delta method, for one of `units`. A ratio is NaN where a risk is out of range."""
        _, variances, covariances, freedom = moments
        estimates, own, base = on_scale(moments, measure, units)
        variance = own**2 * variances[:, 1:] + 2 * own * base * covariances[:, 1:] + base**2 * variances[:, :1]
        return cls.with_variance(measure, estimates, variance, freedom)

    @classmethod
    def with_variance(cls, measure: Measure, estimates: Floats, variance: Floats, freedom: Indices) -> Estimates:
        """From estimates that are on the measure's scale already."""
        errors = np.where(np.isnan(estimates), np.nan, np.sqrt(np.maximum(variance, 0)))
        distinct, which = np.unique(freedom, return_inverse=True)
        margins = errors * stdtrit(distinct, 1 - TAIL)[which, None]
        return cls(measure, estimates, errors, margins, np.zeros(estimates.shape[1]))

    @classmethod
    def of_sets(cls, sets: FittedSets, measure: Measure, units: float) -> Estimates:
        """The same, with the error that drawing added."""
        found = cls.of(sets.moments, measure, units)
        return (
            found if sets.draws is None else found.with_draws(on_scale(sets.draws, measure, units)[0], sets.draw_weight)
        )

    def with_draws(self, drawn: Floats, weight: float) -> Estimates:
        """With the error of drawing sets of this `weight` each, from the differences between neighbouring draws."""
        if len(drawn := drawn[np.isfinite(drawn.sum(axis=1))]) < 2:
            return self
        return self._replace(
            draw_errors=weight * np.sqrt(len(drawn) * np.mean(np.diff(drawn, axis=0) ** 2, axis=0) / 2)
        )

    @property
    def defined(self) -> NDArray[np.bool_]:
        """True for each set that gives every contrast."""
        return np.isfinite(self.values.sum(axis=1))

    def holds_for(self, sets: FittedSets) -> bool:
        """Whether the sets that lack this measure have too little weight to move an end of the interval."""
        return bool(sets.weights @ (sets.estimable & ~self.defined) < TAIL / 10)

    def shown(self, values: Any) -> Any:
        """Back from the scale of the analysis."""
        with np.errstate(over="ignore"):
            return np.exp(values) if self.measure.is_ratio else values

    def mixed(self, column: int, weights: Floats) -> tuple[float, float, float]:
        """The estimate and 95% interval of one contrast, when the sets have these weights."""
        rows, weights = self._usable(weights)
        values, spreads = self.values[rows, column], self.margins[rows, column] / _Z
        spreads = np.where(spreads > 0, np.hypot(spreads, self.draw_errors[column]), 0)
        low, high = _lower_quantile(values, spreads, weights), -_lower_quantile(-values, spreads, weights)
        mean = weights @ values  # a light set far from the rest can pull this outside the central 95%
        estimate, low, high = self.shown(np.array([mean, min(low, mean), max(high, mean)]) + 0.0).tolist()
        return estimate, low, high

    def summary(self, column: int, contrast: str, sets: FittedSets) -> Summary:
        """Everything about one contrast."""
        rows, weights = self._usable(sets.weights)
        values = self.values[rows, column]
        ranked = np.argsort(values)
        ends = values[ranked[np.searchsorted(np.cumsum(weights[ranked]), [TAIL, 1 - TAIL])]]
        order_low, order_high = self.shown(ends).tolist()
        return Summary(
            contrast,
            self.measure.name,
            *self.mixed(column, sets.weights),
            sampling_error=float(np.sqrt(weights @ self.errors[rows, column] ** 2)),
            order_doubt=float(np.sqrt(weights @ (values - weights @ values) ** 2)),
            order_low=order_low,
            order_high=order_high,
            draw_error=float(self.draw_errors[column]),
            positive=float(weights @ (values > 0)),
            negative=float(weights @ (values < 0)),
        )

    def _usable(self, weights: Floats) -> tuple[NDArray[np.intp], Floats]:
        rows = np.flatnonzero((weights > 0) & self.defined)
        return rows, weights[rows] / weights[rows].sum()


def on_scale(moments: Moments, measure: Measure, units: float) -> tuple[Floats, Any, Any]:
    """Each contrast on the measure's scale, and its slopes in the difference and in the reference's mean."""
    if measure.log_scale is None:
        return moments.values[:, 1:] / units, 1 / units, 0.0
    logs, slopes = measure.log_scale(moments.means)
    return (logs[:, 1:] - logs[:, :1]) / units, slopes[:, 1:] / units, (slopes[:, 1:] - slopes[:, :1]) / units


def _lower_quantile(means: Floats, spreads: Floats, weights: Floats) -> float:
    """Where a mixture of normals, some of them points, first reaches `TAIL`: Newton's method inside a bracket."""
    own = means - _Z * spreads
    low, high = float(own.min()), float(own.max())
    if low == high:
        return low
    tolerance = 1e-13 * (high - low)
    spreads = np.maximum(spreads, tolerance * 1e-3)
    # The point at no effect is a step that the search would only creep up to, so look on both sides of it first.
    points = [-tolerance, tolerance] if low <= 0 <= high else []
    guess = float(weights @ own)
    for _ in range(100):
        at = points.pop() if points else guess if low < guess < high else (low + high) / 2
        z = (at - means) / spreads
        excess = weights @ ndtr(z) - TAIL
        low, high = (max(low, at), high) if excess < 0 else (low, min(high, at))
        if abs(excess) < 1e-14 or high - low <= 2 * tolerance:
            break
        density = (weights / spreads) @ np.exp(-np.minimum(z * z, 1000) / 2) / np.sqrt(2 * np.pi)
        guess = float(at - excess / density)
    return 0.0 if abs(at) <= tolerance else float(at)
