"""Cubic splines of one column."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from causalorder.numerics.arrays import Floats


@dataclass(frozen=True)
class Curve:
    """A cubic spline less its linear part, as features that are orthonormal in the sample."""

    centre: float
    spread: float
    knots: Floats
    line: Floats
    rotation: Floats

    @classmethod
    def through(cls, column: Floats, degrees: int) -> Curve:
        """The curve with knots at the quantiles of `column`, and `degrees` of freedom counting the line."""
        centre, spread = float(column.mean()), float(column.std()) or 1.0
        z = np.sort(column - centre) / spread
        knots = z[np.arange(1, degrees - 1) * len(z) // (degrees - 1)]
        powers = _powers(z, knots)
        centred = powers - powers.mean(axis=1, keepdims=True)
        line = centred @ z / len(z)
        centred -= line[:, None] * z
        variances, axes = np.linalg.eigh(centred @ centred.T / len(z))
        kept = variances > 1e-12 * max(variances[-1], 1.0)
        return cls(centre, spread, knots, line, (axes[:, kept] / np.sqrt(variances[kept])).T)

    def __call__(self, column: Floats) -> Floats:
        z = (column - self.centre) / self.spread
        return self.rotation @ (_powers(z, self.knots) - self.line[:, None] * z)


def _powers(z: Floats, knots: Floats) -> Floats:
    distances = np.abs(z - knots[:, None])
    return np.vstack([z * z, z * z * z, distances * distances * distances])


def natural_spline(values: Floats, knots: Floats) -> Floats:
    """A natural cubic spline, a row for each knot after the first. It is straight beyond its outer knots.

    Row k is the spline that is 1 at knot k and 0 at the others, so the rows are well conditioned.
    """
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    inside = np.clip(values, knots[0], knots[-1])
    return (spline(inside) + spline(inside, 1) * (values - inside)[:, None]).T


def spline_through(values: Floats, freedom: int) -> Callable[[Floats], Floats]:
    """A natural spline's columns, the straight line first, with knots at quantiles of `values`."""
    knots, edge = np.unique(values), min(0.05, 1 / freedom**2)
    if len(knots) > freedom + 1:
        knots = np.unique(np.quantile(values, np.linspace(edge, 1 - edge, freedom + 1), method="nearest"))

    def spline(at: Floats) -> Floats:
        return np.vstack([at, natural_spline(at, knots)[:-1]]) if len(knots) > 2 else at[None]

    return spline
