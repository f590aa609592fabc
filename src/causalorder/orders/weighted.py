"""Exact sums over all orders of up to about 20 variables, each order weighted by its variables' local scores."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from causalorder.numerics.subsets import over_subsets
from causalorder.orders.margins import Indices, Matrix
from causalorder.scoring.answers import AnswerScore


class WeightedOrders:
    """The distribution for margins that have already been multiplied by the sharpness.

    `likelihoods` has each variable's log likelihood after each set of predecessors, if there are data.
    """

    def __init__(self, margins: Matrix, likelihoods: Matrix | None = None) -> None:
        self._n = n = len(margins)
        # A finite penalty that nothing can outweigh gives forbidden orders a weight of exactly 0, without NaNs.
        reach = np.abs(margins[np.isfinite(margins)]).sum() + (
            0 if likelihoods is None else np.ptp(likelihoods, axis=1).sum()
        )
        margins = np.where(np.isinf(margins), np.sign(margins) * (1000 + reach), margins)
        self._ahead_of = AnswerScore(-margins)  # with the margins turned round, a set comes after the variable
        self._likelihoods = likelihoods
        self._log_suffix = over_subsets(n, self._local, _log_sum)

    @property
    def log_total(self) -> float:
        """The logarithm of all orders' weight."""
        return float(self._log_suffix[-1])

    def predecessor_shares(self, v: int) -> Matrix:
        """For every subset, the chance that it is exactly what precedes variable `v`."""
        # Index k of a reversed table is the complement of subset k.
        rest = (self._ahead_of.of_every_set(v) + self._log_suffix)[::-1]
        placed = self._log_prefix if self._likelihoods is None else self._log_prefix + self._likelihoods[v]
        shares = np.zeros(1 << self._n)
        logs = placed.reshape(-1, 2, 1 << v)[:, 0] + rest.reshape(-1, 2, 1 << v)[:, 1]
        shares.reshape(-1, 2, 1 << v)[:, 0] = np.exp(logs - self.log_total)
        return shares

    def chances_before(self, v: int) -> Matrix:
        """Each variable's chance of preceding `v`."""
        sets, chances = self.predecessor_shares(v), np.zeros(self._n)
        for u in reversed(range(self._n)):
            without, with_u = sets.reshape(2, -1)
            chances[u], sets = with_u.sum(), without + with_u
        return chances

    def precedence(self) -> Matrix:
        """The chance that the row comes before the column."""
        return np.column_stack([self.chances_before(v) for v in range(self._n)])

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """Independent orders, by the Gumbel-max trick at each place."""
        orders = np.empty((count, self._n), dtype=np.int64)
        unplaced, bits = np.full(count, (1 << self._n) - 1), (1 << np.arange(self._n))[:, None]
        for place in range(self._n):
            odds = np.where(unplaced & bits, self._local(unplaced) + self._log_suffix[unplaced ^ bits], -np.inf)
            orders[:, place] = np.argmax(odds + rng.gumbel(size=odds.shape), axis=0)
            unplaced ^= 1 << orders[:, place]
        return orders

    def _local(self, unplaced: Indices) -> Matrix:
        """The score of each variable if it is the first of these sets, which everything else precedes."""
        answers = self._ahead_of.local(unplaced)
        return answers if self._likelihoods is None else answers + self._likelihoods.take(~unplaced, axis=1)

    @cached_property
    def _log_prefix(self) -> Matrix:
        """The weight of each subset's own orders, and of its going ahead of everything else."""
        if (likelihoods := self._likelihoods) is not None:
            # Neither score of a variable depends on whether it is in the set itself.
            rest = (1 << self._n) - 1
            return over_subsets(
                self._n, lambda sets: self._ahead_of.local(sets ^ rest) + likelihoods[:, sets], _log_sum
            )
        total = self._log_suffix.copy()  # the answers weigh a set's own orders alike wherever it stands
        for v in range(self._n):
            total.reshape(-1, 2, 1 << v)[:, 1] += self._ahead_of.of_every_set(v)[::-1].reshape(-1, 2, 1 << v)[:, 1]
        return total


class MixedOrders:
    """Some such distributions, each with a share."""

    def __init__(self, shares: Sequence[float], parts: Sequence[WeightedOrders]) -> None:
        self.shares, self.parts = shares, parts

    def predecessor_shares(self, v: int) -> Matrix:
        """As for one."""
        return np.average([part.predecessor_shares(v) for part in self.parts], axis=0, weights=self.shares)

    def precedence(self) -> Matrix:
        """As for one."""
        return np.average([part.precedence() for part in self.parts], axis=0, weights=self.shares).round(12)

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """As for one."""
        counts = rng.multinomial(count, self.shares)
        return rng.permutation(np.vstack([part.draw(k, rng) for part, k in zip(self.parts, counts, strict=True)]))


def _log_sum(terms: Matrix) -> Matrix:
    top = terms.max(axis=0)
    return top + np.log(np.exp(terms - top).sum(axis=0))
