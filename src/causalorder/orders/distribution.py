"""What best and plausible orders have in common: questions about a distribution over orders, asked by name.

Every answer has a fallback here that works from draws and states its error. Subclasses give exact ones where they can.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.answers.knowledge import Knowledge, Pair
from causalorder.answers.scores import PairScores
from causalorder.numerics import bitsets
from causalorder.orders.margins import Indices, Matrix, Problem
from causalorder.runtime.arguments import checked_whole
from causalorder.runtime.deadline import OutOfBudget
from causalorder.runtime.display import Displayable

if TYPE_CHECKING:
    from causalorder.orders.chains import Chains, MixedChains


_BATCHES = 8  # one for each chain
_DRAWS = 10_000  # gives each share to half a point
_MOST_PAIRS_COMPARED = 400_000_000  # about a second


class Shares[Key: Hashable](dict[Key, float]):
    """A dict of shares that sum to 1, largest first."""

    sampling_error: float = 0.0
    """The largest standard error of any sum of these shares; 0 when they are exact."""

    def renamed[Other: Hashable](self, name: Callable[[Key], Other]) -> Shares[Other]:
        """The same shares under other keys."""
        shares = Shares((name(key), share) for key, share in self.items())
        shares.sampling_error = self.sampling_error
        return shares


class OrderDistribution(Displayable, ABC):
    """A distribution over the orders of some variables. An order lists causes first.

    Attributes:
        complete: False if a search was cut short, so that some orders that belong here may be missing.
    """

    complete = True

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    @property
    def names(self) -> tuple[str, ...]:
        """The variables, sorted."""
        return self._problem.names

    @property
    def scores(self) -> PairScores:
        """The scores that the orders come from."""
        return self._problem.scores

    @property
    def knowledge(self) -> Knowledge:
        """The constraints that every order keeps."""
        return self._problem.knowledge

    @property
    def sampling_error(self) -> float:
        """The largest standard error in `precedence`; 0 when it is exact."""
        return self._precedence[1]

    @property
    def converged(self) -> bool:
        """False if the orders had to be sampled by Markov chains, and those did not agree."""
        return self._chains is None or self._chains.converged

    def sample(self, n: int, random_state: int | np.random.Generator | None = 0) -> list[tuple[str, ...]]:
        """Draw `n` orders, with replacement."""
        n = checked_whole("n", n, 0)
        return [self._named(order) for order in self._draw(n, np.random.default_rng(random_state)).tolist()]

    def precedence(self) -> pd.DataFrame:
        """The share of orders that have the row before the column."""
        return pd.DataFrame(self._precedence[0], index=list(self.names), columns=list(self.names), copy=True)

    def predecessor_sets(self, name: str) -> Shares[frozenset[str]]:
        """Each set of variables that comes before `name` in some order, with its share of the orders."""
        return self._predecessors(name).renamed(lambda mask: frozenset(self._named(bitsets.members(mask))))

    def predecessor_table(self, name: str) -> tuple[NDArray[np.bool_], Matrix, float]:
        """`predecessor_sets` as arrays: a row over `names` for each set, the shares, and their sampling error."""
        shares = self._predecessors(name)
        return (
            bitsets.to_matrix(list(shares), len(self.names)),
            np.fromiter(shares.values(), float),
            shares.sampling_error,
        )

    def tally(self, points: Mapping[Pair, int]) -> Shares[int]:
        """The distribution of the sum of ``points[a, b]`` over the pairs that an order has as `a` before `b`."""
        ends = self._problem.indices([name for pair in points for name in pair])
        firsts, seconds, values = ends[::2], ends[1::2], list(points.values())

        def drawn() -> Iterable[int]:
            weights = np.array(values, dtype=np.int64 if sum(map(abs, values)) < 2**63 else object)
            return (int(weights[rank[firsts] < rank[seconds]].sum()) for rank in self._ranks)

        indexed = dict(zip(zip(firsts, seconds, strict=True), values, strict=True))
        return self._shares(lambda: self._exact_tally(indexed), drawn)

    def orientations(self, pairs: Iterable[Pair]) -> Shares[tuple[bool, ...]]:
        """The distinct ways in which the orders direct these pairs. True means that the first comes first."""
        pairs = [(a, b) for a, b in pairs]
        bit = {pair: 1 << i for i, pair in enumerate(dict.fromkeys(pairs))}
        return self.tally(bit).renamed(lambda pattern: tuple(bool(pattern & bit[pair]) for pair in pairs))

    @property
    @abstractmethod
    def _chains(self) -> Chains | MixedChains | None:
        """The sampler, unless orders can be drawn exactly."""

    @abstractmethod
    def _draw_exactly(self, count: int, rng: np.random.Generator) -> Indices: ...

    @abstractmethod
    def _exact_precedence(self) -> Matrix: ...

    @abstractmethod
    def _exact_predecessors(self, v: int) -> Mapping[int, float]: ...

    def _exact_tally(self, points: Mapping[tuple[int, int], int]) -> Mapping[int, float]:
        raise OutOfBudget

    def _predecessors(self, name: str) -> Shares[int]:
        [v] = self._problem.indices([name])
        return self._shares(
            lambda: self._exact_predecessors(v), lambda: bitsets.to_masks(self._ranks < self._ranks[:, [v]])
        )

    def _named(self, indices: Iterable[int]) -> tuple[str, ...]:
        return tuple(map(self.names.__getitem__, indices))

    def _draw(self, count: int, rng: np.random.Generator) -> Indices:
        return self._draw_exactly(count, rng) if self._chains is None else self._chains.draw(count, rng)

    @cached_property
    def _ranks(self) -> Indices:
        """The place of each variable in some drawn orders. Rows that are equal modulo `_BATCHES` share a chain."""
        n = len(self.names)
        if self._chains is not None:
            return np.argsort(self._chains.draws.reshape(-1, n), axis=1)
        count = min(_DRAWS, _MOST_PAIRS_COMPARED // n**2) // _BATCHES * _BATCHES
        return np.argsort(self._draw_exactly(count, np.random.default_rng(0)), axis=1)

    @cached_property
    def _sampled_precedence(self) -> tuple[Matrix, float]:
        n = len(self.names)
        total, squares = np.zeros((n, n)), np.zeros((n, n))
        for batch in range(_BATCHES):
            ranks = self._ranks[batch::_BATCHES].T.astype(np.int16, order="C")
            shares = np.array([(row < ranks).mean(axis=1) for row in ranks])
            total += shares
            squares += shares**2
        between_chains = np.maximum(squares - total**2 / _BATCHES, 0).max() / (_BATCHES * (_BATCHES - 1))
        return total / _BATCHES, float(np.sqrt(max(between_chains, 0.25 / len(self._ranks))))

    @cached_property
    def _precedence(self) -> tuple[Matrix, float]:
        try:
            return self._exact_precedence(), 0.0
        except OutOfBudget:
            return self._sampled_precedence

    def _shares(self, exact: Callable[[], Mapping[int, float]], drawn: Callable[[], Iterable[int]]) -> Shares[int]:
        try:
            found, error = exact(), 0.0
        except OutOfBudget:
            found = {key: times / len(self._ranks) for key, times in Counter(drawn()).items()}
            error = self._sampled_precedence[1]
        shares = Shares(sorted((item for item in found.items() if item[1] > 0), key=lambda item: (-item[1], item[0])))
        shares.sampling_error = error
        return shares
