"""The exact share of best orders that has one variable before another, from the counting plan.

A pair is decided at the first cut that separates it, so its share is a sum over cuts, weighted by the chance of
reaching each. Where a variable is taken off an end that is plain. Where parts interleave, it depends on the place
of each variable within its own part: think of a uniform interleaving as giving every variable a uniform random time,
so that place i of a part of k has a Beta(i + 1, k - i) time. All the integrands are polynomials, which Gauss-Legendre
quadrature integrates exactly.
"""

from collections import Counter, defaultdict
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from causalorder.numerics import bitsets
from causalorder.orders.counting import Counts, Cut
from causalorder.orders.margins import Matrix
from causalorder.runtime.names import MAX_VARIABLES

_ALONE = np.ones((1, 1))


def exact_precedence(counts: Counts) -> Matrix:
    """The share of best orders with the row before the column."""
    n = counts.ties.size
    chance: dict[int, float] = defaultdict(float, {counts.ties.everything: 1.0})
    taken: dict[tuple[int, Cut], list[tuple[int, float]]] = defaultdict(list)
    uses: Counter[int] = Counter()
    for within in reversed(counts.sets):
        cut, children = counts.plan[within]
        if cut is Cut.APART or within in uses:
            uses.update(children)
        for child in children:
            flow = chance[within] if cut is Cut.APART else chance[within] * (counts[child] / counts[within])
            chance[child] += flow
            if cut is not Cut.APART:
                taken[(within ^ child).bit_length() - 1, cut].append((child, flow))
    shares = np.zeros((n, n))
    for (v, cut), steps in taken.items():
        others, flows = zip(*steps, strict=True)
        (shares if cut is Cut.FIRST else shares.T)[v] += np.array(flows) @ bitsets.to_matrix(others, n)
    _add_interleavings(shares, counts, chance, uses)
    return np.round(shares, 12) + 0.0


def can_precede(counts: Counts) -> NDArray[np.bool_]:
    """True where some best order has the row before the column. Unlike a share, this cannot round to zero."""
    n = counts.ties.size
    later, earlier = [0] * n, [0] * n
    for within in counts.sets:
        cut, children = counts.plan[within]
        for child in children:
            if cut is Cut.APART:
                for v in bitsets.members(child):
                    later[v] |= within ^ child
            else:
                (later if cut is Cut.FIRST else earlier)[(within ^ child).bit_length() - 1] |= child
    return bitsets.to_matrix(later, n) | bitsets.to_matrix(earlier, n).T


def _add_interleavings(shares: Matrix, counts: Counts, chance: dict[int, float], uses: Counter[int]) -> None:
    """Add the pairs that are decided by interleaving. `places[S][r, p]` is the chance that member r of S is at p."""
    places: dict[int, Matrix] = {}
    for within in counts.sets:
        cut, children = counts.plan[within]
        if cut is not Cut.APART and within not in uses:
            continue
        k = within.bit_count()
        tables = [places.get(child, _ALONE) for child in children]
        if cut is Cut.APART:
            nodes = np.array([v for part in children for v in bitsets.members(part)])
            density = np.concatenate([table @ _times(len(table), k)[0] for table in tables])
            passed = np.concatenate([table @ _times(len(table), k)[1] for table in tables])
            part_of = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
            shares[nodes[:, None], nodes] += chance[within] * (passed @ density.T) * (part_of[:, None] != part_of)
            if within in uses:
                places[within] = np.concatenate([table @ _spread(len(table), k) for table in tables])[nodes.argsort()]
        else:
            places[within] = table = np.zeros((k, k))
            end, rest = (0, slice(1, None)) if cut is Cut.FIRST else (-1, slice(-1))
            for child, inner in zip(children, tables, strict=True):
                row, share = (within & (within ^ child) - 1).bit_count(), counts[child] / counts[within]
                table[row, end] = share
                table[:row, rest] += share * inner[:row]
                table[row + 1 :, rest] += share * inner[row:]
        for child in children:
            uses[child] -= 1
            if not uses[child]:
                places.pop(child, None)


@cache
def _log_factorials() -> Matrix:
    return np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, MAX_VARIABLES + 1), dtype=np.longdouble))])


def _log_choose(n: int | NDArray[np.int64], k: int | NDArray[np.int64]) -> Matrix:
    table = _log_factorials()
    return np.where(k <= n, table[n] - table[k] - table[np.abs(n - k)], -np.inf).astype(np.float64)


@lru_cache(maxsize=64)
def _quadrature(whole: int) -> tuple[Matrix, Matrix]:
    points, weights = np.polynomial.legendre.leggauss(whole // 2 + 1)
    return (points + 1) / 2, weights / 2


@lru_cache(maxsize=2048)
def _times(part: int, whole: int) -> tuple[Matrix, Matrix]:
    """For each place in a part: its time's density and weighted distribution function at the quadrature points."""
    times, weights = _quadrature(whole)
    passed = np.arange(part + 1)[:, None]
    binomial = np.exp(_log_choose(part, passed) + passed * np.log(times) + (part - passed) * np.log1p(-times))
    return passed[1:] * binomial[1:] / times, np.cumsum(binomial[:0:-1], axis=0)[::-1] * weights


@lru_cache(maxsize=2048)
def _spread(part: int, whole: int) -> Matrix:
    """The chance that place i of a part lands on place j of the whole."""
    i, j = np.arange(part)[:, None], np.arange(whole)
    return np.exp(_log_choose(j, i) + _log_choose(whole - 1 - j, part - 1 - i) - _log_choose(whole, part))
