"""Exact sums over all orders of up to about 20 variables, each order weighted by ``exp(-loss)``."""

from functools import cached_property

import numpy as np

from causalorder.orders.margins import Indices, Matrix
from causalorder.subsets import over_subsets, subset_sums


class WeightedOrders:
    """The distribution for margins that have already been multiplied by the sharpness."""

    def __init__(self, margins: Matrix) -> None:
        self._n = n = len(margins)
        self._half = n // 2
        # What v loses by going ahead of a set is tabulated for the low and the high bits apart: 2 * 2^(n/2) entries.
        against = np.minimum(margins, 0)
        self._low, self._high = subset_sums(against[:, : self._half]), subset_sums(against[:, self._half :])
        self._log_weight = over_subsets(n, self._leading, _log_sum)

    def predecessor_shares(self, v: int) -> Matrix:
        """For every subset, the chance that it is exactly what precedes variable `v`."""
        rest = self._leading_all(v) + self._log_weight
        shares = np.zeros(1 << self._n)
        # Index k of a reversed table is the complement of subset k.
        placed, remaining = (table.reshape(-1, 2, 1 << v) for table in (self._log_prefix, rest[::-1]))
        shares.reshape(-1, 2, 1 << v)[:, 0] = np.exp(placed[:, 0] + remaining[:, 1] - self._log_weight[-1])
        return shares

    def precedence(self) -> Matrix:
        """The chance that the row comes before the column."""
        shares = np.zeros((self._n, self._n))
        for v in range(self._n):
            sets = self.predecessor_shares(v)
            for u in reversed(range(self._n)):
                without, with_u = sets.reshape(2, -1)
                shares[u, v], sets = with_u.sum(), without + with_u
        return np.round(shares, 12)

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """Independent orders, by the Gumbel-max trick at each place."""
        orders = np.empty((count, self._n), dtype=np.int64)
        unplaced, bits = np.full(count, (1 << self._n) - 1), (1 << np.arange(self._n))[:, None]
        for place in range(self._n):
            odds = np.where(unplaced & bits, self._leading(unplaced) + self._log_weight[unplaced ^ bits], -np.inf)
            orders[:, place] = np.argmax(odds + rng.gumbel(size=odds.shape), axis=0)
            unplaced ^= 1 << orders[:, place]
        return orders

    def _leading(self, subsets: Indices) -> Matrix:
        return self._low.take(subsets & (1 << self._half) - 1, axis=1) + self._high.take(subsets >> self._half, axis=1)

    def _leading_all(self, v: int) -> Matrix:
        return np.add.outer(self._high[v], self._low[v]).ravel()

    @cached_property
    def _log_prefix(self) -> Matrix:
        """The weight of each subset's own orders, and of its going ahead of everything else."""
        total = self._log_weight.copy()
        for v in range(self._n):
            total.reshape(-1, 2, 1 << v)[:, 1] += self._leading_all(v)[::-1].reshape(-1, 2, 1 << v)[:, 1]
        return total


def _log_sum(terms: Matrix) -> Matrix:
    top = terms.max(axis=0)
    return top + np.log(np.exp(terms - top).sum(axis=0))
