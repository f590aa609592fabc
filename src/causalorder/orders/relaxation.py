"""A lower bound on the loss of any order, from the linear relaxation with triangle inequalities.

Give each pair i < j a number x in [-1/2, 1/2], +1/2 meaning that i comes first. An order keeps
``x[i,j] + x[j,k] - x[i,k]`` within [-1/2, 1/2] for every triple. Put any price on those constraints and an order's
loss splits into a constant, the bound, and two kinds of non-negative payment: the reduced margin of each pair placed
against its wish, and the price of each cycle that the order breaks twice.

The split is exact for *any* prices, so a better solution only prunes more, and stopping early is always safe. That is
why the prices come from coordinate ascent on a proximal form of the dual (Hildreth's method) and not from a simplex
solver: a sweep costs a few nanoseconds per triple in play, and can be interrupted.
"""

from dataclasses import dataclass

import numpy as np

from causalorder.orders.margins import Indices, Matrix, typical
from causalorder.runtime.compiled import kernel
from causalorder.runtime.deadline import Deadline

_SWEEPS_PER_ROUND = 20  # between two searches for new cycles, which cost about as much
_OPERATIONS_PER_CALL = 30_000_000  # keeps Ctrl-C and the time limit prompt
_OVER_RELAXATION = 1.5  # speeds the ascent, and must stay below 2


@dataclass(frozen=True)
class Prices:
    """Every order's loss is `bound` plus its payments."""

    bound: float
    reduced: Matrix
    """Margins, less the prices of the cycles through each pair."""
    cycles: Indices
    """Rows (a, b, c), each for the cycle a -> b -> c -> a."""
    prices: Matrix

    def reversed(self) -> Prices:
        """The same prices, for building orders from the far end."""
        return Prices(self.bound, -self.reduced, self.cycles[:, ::-1], self.prices)


class Relaxation:
    """Prices that improve with each call of `tighten`."""

    def __init__(self, margins: Matrix) -> None:
        self._margins = margins
        self._step = 4 / typical(margins)
        self._position = np.triu(np.clip(margins * self._step, -0.5, 0.5))
        self._reduced = margins.copy()
        self._triples = np.empty((0, 3), dtype=np.int64)
        self._prices = np.empty(0)

    def tighten(self, rounds: int, deadline: Deadline) -> None:
        """Trade idle triples for violated ones and sweep, `rounds` times or until the deadline."""
        for _ in range(rounds):
            self._choose_triples(deadline)
            at_once = max(2, _OPERATIONS_PER_CALL // (10 * len(self._prices) + self._margins.size))
            for done in range(0, _SWEEPS_PER_ROUND, at_once):
                if deadline.left <= 0:
                    return
                sweeps = min(at_once, _SWEEPS_PER_ROUND - done)
                _ascend(self._position, self._reduced, self._triples, self._prices, self._step, sweeps)

    def prices(self) -> Prices:
        """The present prices, with their bound worked out afresh so that no rounding error builds up."""
        n, live = len(self._margins), self._prices != 0
        cycles = np.where((self._prices[live] > 0)[:, None], self._triples[live], self._triples[live, ::-1])
        prices = np.abs(self._prices[live])
        arcs = cycles * n + cycles[:, [1, 2, 0]]
        flow = np.bincount(arcs.ravel(), np.repeat(prices, 3), n * n).reshape(n, n)
        cost_of_leading = np.maximum(-self._margins, 0) + flow
        bound = np.minimum(cost_of_leading, cost_of_leading.T).sum() / 2 - 2 * prices.sum()
        return Prices(float(bound), self._margins - flow + flow.T, cycles, prices)

    def _choose_triples(self, deadline: Deadline) -> None:
        n, live = len(self._margins), self._prices != 0
        x = self._position - self._position.T
        triples = [self._triples[live]]
        rows = max(1, _OPERATIONS_PER_CALL // n**2)
        for start in range(0, n, rows):
            if deadline.left > 0:
                triples.append(_violated(x, start, min(n, start + rows)))
        candidates = np.concatenate(triples)
        _, first = np.unique(candidates @ [n * n, n, 1], return_index=True)
        prices = np.zeros(len(candidates))
        prices[: len(triples[0])] = self._prices[live]
        self._triples, self._prices = candidates[first], prices[first]


@kernel
def _violated(x: Matrix, start: int, stop: int) -> Indices:
    """For each pair that starts in these rows, its most violated triple, sorted."""
    n = len(x)
    found = np.empty(((stop - start) * n, 3), dtype=np.int64)
    count = 0
    for a in range(start, stop):
        for b in range(n):
            if x[a, b] > 0.16:  # the largest of three terms that sum to over 1/2
                worst, third = 0.5001 - x[a, b], -1
                for c in range(n):
                    if x[b, c] - x[a, c] > worst:
                        worst, third = x[b, c] - x[a, c], c
                if third >= 0:
                    low, high = min(a, b, third), max(a, b, third)
                    found[count, 0], found[count, 1], found[count, 2] = low, a + b + third - low - high, high
                    count += 1
    return found[:count]


@kernel
def _ascend(position: Matrix, reduced: Matrix, triples: Indices, prices: Matrix, step: float, sweeps: int) -> None:
    """Adjust each price in turn. A positive one is for the cycle i -> j -> k -> i, a negative one for its reverse."""
    rate = _OVER_RELAXATION / (3 * step)
    for sweep in range(sweeps):
        for t in range(len(prices)):
            i, j, k = triples[t, 0], triples[t, 1], triples[t, 2]
            total = (
                min(0.5, max(-0.5, position[i, j] + step * reduced[i, j]))
                + min(0.5, max(-0.5, position[j, k] + step * reduced[j, k]))
                - min(0.5, max(-0.5, position[i, k] + step * reduced[i, k]))
            )
            price = max(0.0, prices[t] + rate * (total - 0.5)) + min(0.0, prices[t] + rate * (total + 0.5))
            change = price - prices[t]
            prices[t] = price
            reduced[i, j] -= change
            reduced[j, k] -= change
            reduced[i, k] += change
        if sweep % 2:
            for i in range(len(position)):
                for j in range(i + 1, len(position)):
                    position[i, j] = min(0.5, max(-0.5, position[i, j] + step * reduced[i, j]))
