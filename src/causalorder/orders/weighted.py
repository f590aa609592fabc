"""Exact sums over all orders of up to about 20 variables, each order weighted by ``exp(-loss)``."""

from functools import cached_property

import numpy as np

from causalorder.numerics.subsets import over_subsets
from causalorder.orders.margins import Indices, Matrix
from causalorder.scoring.answers import AnswerScore


class WeightedOrders:
    """The distribution for margins that have already been multiplied by the sharpness."""

    def __init__(self, margins: Matrix) -> None:
        self._n = n = len(margins)
        self._ahead_of = AnswerScore(-margins)  # with the margins turned round, a set comes after the variable
        self._log_weight = over_subsets(n, self._ahead_of.local, _log_sum)

    def predecessor_shares(self, v: int) -> Matrix:
        """For every subset, the chance that it is exactly what precedes variable `v`."""
        rest = self._ahead_of.of_every_set(v) + self._log_weight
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
            odds = np.where(
                unplaced & bits, self._ahead_of.local(unplaced) + self._log_weight[unplaced ^ bits], -np.inf
            )
            orders[:, place] = np.argmax(odds + rng.gumbel(size=odds.shape), axis=0)
            unplaced ^= 1 << orders[:, place]
        return orders

    @cached_property
    def _log_prefix(self) -> Matrix:
        """The weight of each subset's own orders, and of its going ahead of everything else."""
        total = self._log_weight.copy()
        for v in range(self._n):
            total.reshape(-1, 2, 1 << v)[:, 1] += self._ahead_of.of_every_set(v)[::-1].reshape(-1, 2, 1 << v)[:, 1]
        return total


def _log_sum(terms: Matrix) -> Matrix:
    top = terms.max(axis=0)
    return top + np.log(np.exp(terms - top).sum(axis=0))
