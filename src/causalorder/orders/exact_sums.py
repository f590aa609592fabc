"""The weights of orders, and the Bayes factor, by summing over every order and every parent set."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from causalorder.orders.margins import Matrix, Problem
from causalorder.orders.weighted import MixedOrders, WeightedOrders
from causalorder.scoring.trust import Trust

if TYPE_CHECKING:
    from causalorder.scoring.parents import ParentScore


class ExactSums:
    """Takes n * 2^n steps for each distribution."""

    def __init__(self, problem: Problem, trust: Trust, score: ParentScore | None) -> None:
        self._problem, self._trust, self._score = problem, trust, score
        self._made: dict[tuple[float, bool], WeightedOrders] = {}

    def orders(self, sharpness: float, with_data: bool) -> WeightedOrders:
        """Weighted by the answers at this sharpness, and perhaps by the likelihood."""
        if (key := (sharpness, with_data)) not in self._made:
            self._made[key] = WeightedOrders(self._problem.scaled(sharpness), self._likelihoods if with_data else None)
        return self._made[key]

    def mixed(self, shares: Sequence[float], kinds: Sequence[tuple[float, bool]]) -> MixedOrders:
        """Some of those together."""
        return MixedOrders(shares, [self.orders(*kind) for kind in kinds])

    def chances_before(self, v: int, sharpness: float, with_data: bool) -> Matrix:
        """Each variable's chance of preceding `v`."""
        return self.orders(sharpness, with_data).chances_before(v)

    def log_factors(self) -> tuple[float, float]:
        """At the usual sharpness, and at that in dispute."""
        equal, usual, in_dispute = (
            self.orders(sharpness, True).log_total - self.orders(sharpness, False).log_total
            for sharpness in (0.0, *self._trust)
        )
        return usual - equal, in_dispute - equal

    @cached_property
    def _likelihoods(self) -> Matrix:
        assert self._score is not None
        n = len(self._problem.names)
        tables = np.empty((n, 1 << n))
        for v in range(n):
            tables[v].reshape(-1, 2, 1 << v)[:] = self._score.summed(v, np.delete(np.arange(n), v)).reshape(
                -1, 1, 1 << v
            )
        return tables
