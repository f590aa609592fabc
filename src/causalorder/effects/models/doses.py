"""A dose as model columns: a line, an indicator for none at all, and a spline with as many bends as the rows show."""

import math
from collections.abc import Callable

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.numerics.arrays import Floats
from causalorder.numerics.linear import with_intercept
from causalorder.numerics.splines import spline_through

type Basis = Callable[[Floats], Floats]
"""From doses to their columns, the straight line first."""

_FREEDOM_FOR_AN_S = 3
"""Enough to level off at both ends."""
_ROWS_FOR_A_BEND = 25
"""With fewer for each degree of freedom, the spline would follow single rows."""
_RICHER = (1.5, 2.5, 4.0)
"""Multiples of the usual freedom that are tried."""
_CLEARLY_BETTER = 3.5
"""The gain in fit for each added column at which a richer spline is taken. Chance gives it once in fifty or less."""
_SPIKE = 0.1
"""The least dose gets an indicator if this share of the rows have it, since having none is often a state of its own."""
_SKEWED = 2.0
"""How many times longer the upper tail must be than the lower. A log-normal dose has that from a spread of 0.4."""
_MOST_ROWS = 50_000
"""Enough to show any bend that would move an estimate."""


def dose_basis(design: Design) -> Basis:
    """The usual freedom grows slowly with the rows, as its error would otherwise swamp the contrast.

    If a richer spline clearly fits better beside all the covariates, the next richer still is taken, since a fit that
    is just good enough to predict leaves a bias as large as the interval.
    """
    doses, n = design.sample.table.numbers(design.treatment.name), design.n_rows
    usual, most = max(round(n**0.2) - 1, _FREEDOM_FOR_AN_S), max(n // _ROWS_FOR_A_BEND, 1)
    freedoms = sorted({min(round(usual * times), most) for times in (1, *_RICHER)})
    rows = slice(None, None, math.ceil(n / _MOST_ROWS))
    covariates = with_intercept(design.columns[: len(design.terms), rows])
    roots = np.sqrt(design.weights[rows])

    def misfit(basis: Basis) -> float:
        columns = np.vstack([covariates, basis(doses[rows])]) * roots
        response = design.response[rows] * roots
        coefficients, _, rank, _ = np.linalg.lstsq(columns @ columns.T, columns @ response, rcond=1e-13)
        left = response - coefficients @ columns
        return len(left) * math.log(left @ left + 1e-12 * (response @ response) + 1e-300) + _CLEARLY_BETTER * int(rank)

    bases = [_uncorrelated(_with_freedom(doses, freedom), doses[rows]) for freedom in freedoms]
    best = int(np.argmin([misfit(basis) for basis in bases]))
    return bases[min(best + 1, len(bases) - 1) if best else 0]


def _with_freedom(doses: Floats, freedom: int) -> Basis:
    least = doses.min()
    others = doses[doses > least]
    if len(others) > (1 - _SPIKE) * len(doses) or others.min() == others.max():
        return _spline(doses, freedom)
    spline = _spline(others, max(min(freedom - 1, len(others) // _ROWS_FOR_A_BEND), 1))
    return lambda at: np.vstack([spline(at), at > least])


def _spline(doses: Floats, freedom: int) -> Basis:
    """In the dose, or beside its line in its logarithm if it is skewed, since the curve then bends most near 0."""
    low, middle, high = np.quantile(doses, [0.05, 0.5, 0.95])
    if freedom < _FREEDOM_FOR_AN_S or (least := doses.min()) <= 0 or high - middle <= _SKEWED * (middle - low):
        return spline_through(doses, freedom)
    spline = spline_through(np.log(doses), freedom - 1)
    return lambda at: np.vstack([at, spline(np.log(np.maximum(at, least)))])


def _uncorrelated(basis: Basis, doses: Floats) -> Basis:
    """The same span, in standardised columns that are each uncorrelated with those before. Repeats are dropped."""
    columns = basis(doses)
    centres = columns.mean(axis=1, keepdims=True)
    triangle = np.asarray(np.linalg.qr((columns - centres).T, mode="r"))
    new = np.abs(np.diag(triangle)) > 1e-7 * np.linalg.norm(triangle, axis=0)
    triangle = np.asarray(np.linalg.qr((columns - centres)[new].T, mode="r")) / math.sqrt(len(doses))
    rotation = np.linalg.inv(triangle * np.sign(np.diag(triangle))[:, None]).T
    return lambda at: rotation @ (basis(at) - centres)[new]
