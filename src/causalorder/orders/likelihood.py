"""The data's likelihood of an order of many variables, and Gibbs steps under it.

Each variable may take its parents from a few candidates. Its score is then tabulated for every subset of those, so that
passing another variable costs two look-ups (Friedman and Koller 2003). The candidates are improved from orders that fit
well (Kuipers, Suter and Moffa 2022).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causalorder.orders.insertion import gains_by_place, reinsert
from causalorder.orders.margins import Indices, Matrix, ahead
from causalorder.runtime.compiled import kernel
from causalorder.scoring.parents import ParentScore

CANDIDATES = 12
"""Each one more doubles a variable's table. Few variables have more parents and children than this."""


class Likelihood(NamedTuple):
    """The tables.

    Attributes:
        bits: At row v and column u, the bit that stands for u among v's candidates, or 0.
        tables: Each variable's log likelihood when each subset of its candidates precedes it.
    """

    bits: Indices
    tables: Matrix

    @classmethod
    def of(cls, score: ParentScore, candidates: Sequence[Indices]) -> Likelihood:
        """For these candidates of each variable."""
        n = len(candidates)
        bits, tables = np.zeros((n, n), dtype=np.int64), np.zeros((n, 1 << CANDIDATES))
        for v, chosen in enumerate(candidates):
            bits[v, chosen] = 1 << np.arange(len(chosen))
            tables[v, : 1 << len(chosen)] = score.summed(v, chosen)
        return cls(bits, tables)

    def masks(self, order: Indices) -> Indices:
        """For each variable, its candidates that precede it."""
        return (self.bits * ahead(order).T).sum(axis=1)

    def of_order(self, order: Indices) -> float:
        """The log likelihood."""
        return float(self.tables[np.arange(len(order)), self.masks(order)].sum())

    def sweep(self, margins: Matrix, power: float, order: Indices, sweeps: int, rng: np.random.Generator) -> None:
        """Steps under which orders occur in proportion to ``exp(score)`` times the likelihood to this `power`."""
        _move(margins, self.bits, self.tables, power, order, rng.random((sweeps * len(order), 2)))


def candidates(score: ParentScore, blankets: Sequence[Indices], orders: Sequence[Indices]) -> list[Indices]:
    """Each variable's neighbours in the graphs that these orders give, the best order's first; then its blanket."""
    n = len(blankets)
    ranked: list[list[int]] = [[] for _ in range(n)]
    for before in map(ahead, orders):
        parents = [score.parents(v, before[:, v], CANDIDATES).tolist() for v in range(n)]
        for v in range(n):
            ranked[v] += parents[v]
        for v in range(n):
            for parent in parents[v]:
                ranked[parent].append(v)
    wanted = (dict.fromkeys([*near, *blanket.tolist()]) for near, blanket in zip(ranked, blankets, strict=True))
    return [np.array(list(chosen)[:CANDIDATES], dtype=np.int64) for chosen in wanted]


@kernel
def _move(margins: Matrix, bits: Indices, tables: Matrix, power: float, order: Indices, uniforms: Matrix) -> None:
    n = len(order)
    gains, cumulative, masks = np.empty(n), np.empty(n), np.zeros(n, np.int64)
    for late in range(n):
        for early in range(late):
            masks[order[late]] |= bits[order[late], order[early]]
    for move in range(len(uniforms)):
        origin = int(uniforms[move, 0] * n)
        v = order[origin]
        gains_by_place(margins, order, origin, gains)
        # Passing a variable, in either direction, flips its bit in v's mask and v's bit in its own.
        for step in (-1, 1):
            own, gain = masks[v], 0.0
            for p in range(origin + step, n if step > 0 else -1, step):
                u = order[p]
                if bits[v, u]:
                    gain += tables[v, own ^ bits[v, u]] - tables[v, own]
                    own ^= bits[v, u]
                if bits[u, v]:
                    gain += tables[u, masks[u] ^ bits[u, v]] - tables[u, masks[u]]
                gains[p] += power * gain
        target = reinsert(order, origin, gains, 1.0, uniforms[move, 1], cumulative)
        for p in range(min(origin, target), max(origin, target) + 1):
            masks[v] ^= bits[v, order[p]]
            masks[order[p]] ^= bits[order[p], v]
