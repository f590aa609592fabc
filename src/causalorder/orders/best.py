"""Every order that best fits the scores."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from causalorder.answers.knowledge import Knowledge
from causalorder.answers.scores import PairScores
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.numerics import bitsets
from causalorder.orders import explanations, precedence, tallies
from causalorder.orders.counting import Counts
from causalorder.orders.distribution import OrderDistribution
from causalorder.orders.limits import USUAL_LIMITS, Limits
from causalorder.orders.margins import Indices, Matrix, Problem, Scores, fixed, loss
from causalorder.orders.plausible import PlausibleOrders, plausible_orders
from causalorder.orders.solver import solve
from causalorder.runtime.deadline import Deadline, OutOfBudget
from causalorder.runtime.display import words

if TYPE_CHECKING:
    from causalorder.orders.chains import Chains

_MOST_SETS_FOR_PRECEDENCE = 200_000  # beyond this, exact shares take longer than sampled ones
_ORDERS_IN_JSON = 100  # they can number 10^26


def optimal_orders(
    scores: Scores, knowledge: Knowledge | None = None, time_limit: float | None = 60, *, quick_start: bool = False
) -> BestOrders:
    """Find every order that maximises the sum of ``C[i, j]`` over i before j.

    Args:
        scores: `PairScores` or a square DataFrame in which row causes column. The diagonal is ignored.
        knowledge: Tiers, orderings and required edges that every order must keep.
        time_limit: Seconds for solving and counting, or None for no limit. When it runs out, the result has `proved`
            False or `count` None.
        quick_start: Try plain Python before loading compiled code. The result is the same, and comes sooner in a
            process that solves just one small matrix.

    >>> import pandas as pd
    >>> cycle = pd.DataFrame([[0, 1, 0], [0, 0, 1], [1, 0, 0]], index=list("ABC"), columns=list("ABC"))
    >>> list(optimal_orders(cycle))
    [('A', 'B', 'C'), ('B', 'C', 'A'), ('C', 'A', 'B')]
    """
    return BestOrders(Problem.of(scores, knowledge), time_limit, quick_start=quick_start)


def knowledge_orders(names: Sequence[str], knowledge: Knowledge | None) -> BestOrders:
    """All the orders of `names` that the knowledge allows, as equals."""
    return optimal_orders(PairScores(tuple(names), np.zeros((len(names), len(names)))), knowledge)


class BestOrders(OrderDistribution):
    """The orders that share the highest score. Iterate to list them lazily, sorted by name.

    Attributes:
        score: Their score, in the input's units.
        proved: Whether no order scores higher.
        gap: How much higher an order might score; 0 when `proved`.
        complete: Whether iterating gives every best order. If not, it gives the best ones found.
        count: Their exact number, or None when they could not be counted.
    """

    def __init__(
        self, problem: Problem, time_limit: float | None, *, quick_start: bool = False, limits: Limits = USUAL_LIMITS
    ) -> None:
        super().__init__(problem)
        self._time_limit, self._limits = time_limit, limits
        deadline = Deadline.after(time_limit)
        self._solution = solution = solve(problem.margins, problem.tolerance, deadline, limits, quick_start=quick_start)
        self._first = next(solution.ties.orders())
        self._counts: Counts | None = None
        if solution.complete:
            with suppress(OutOfBudget):
                self._counts = Counts(solution.ties, limits.sets_to_count, deadline)
        self.score = problem.score(self._first)
        self.gap = solution.gap
        self.proved = solution.gap == 0
        self.complete = solution.complete
        self.count = None if self._counts is None else self._counts[solution.ties.everything]

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return map(self._named, self._solution.ties.orders())

    def __contains__(self, order: Any) -> bool:
        try:
            indices = self._problem.whole_order(list(order))
        except InputError, TypeError:
            return False
        margins = self._problem.margins
        return loss(margins, indices) <= loss(margins, self._first) + self._problem.tolerance

    def agreed_graph(self) -> CausalGraph:
        """An arrow for each pair on which all best orders agree, and an undirected edge for every other pair.

        When `count` is None, some pairs on which they agree may be left undirected.
        """
        if self._counts is not None:
            possible = precedence.can_precede(self._counts)
        else:
            known = self._solution.firm if self.proved else self._problem.margins == np.inf
            possible = ~bitsets.transitive_closure(known).T & ~np.eye(len(self.names), dtype=bool)
        return CausalGraph.from_matrix(self.names, possible)

    def overruled(self) -> list[explanations.Overruled]:
        """The answers that best orders go against, strongest first, with those that the knowledge overruled."""
        return explanations.overruled(self._problem, self._precedence[0])

    def reversal_cost(self, first: str, second: str) -> float:
        """The score given up by insisting that `second` precedes `first`.

        It is 0 if a best order already has that, and infinite if the knowledge rules it out. It is exact unless the
        time limit cuts a search short.
        """
        a, b = self._problem.indices([first, second])
        if a == b:
            raise InputError(f"A pair needs two different variables, and both are {first!r}.")
        if self._problem.margins[a, b] == np.inf:
            return math.inf
        problem = Problem.of(self.scores, self.knowledge | Knowledge(before=[(second, first)]))
        ties = solve(problem.margins, problem.tolerance, Deadline.after(self._time_limit), self._limits).ties
        cost = self.score - problem.score(next(ties.orders()))
        return cost if cost > problem.tolerance else 0.0

    def plausible(self, data: Any = None, *, random_state: int = 0) -> PlausibleOrders:
        """The plausible orders of the same scores and knowledge, and of any data."""
        return plausible_orders(
            self.scores, self.knowledge, data, time_limit=self._time_limit, random_state=random_state
        )

    def summary(self) -> str:
        """What was found, in a sentence."""
        return words("best orders", self)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, with the first 100 orders."""
        orders = [list(order) for order in islice(self, _ORDERS_IN_JSON)]
        return {"score": self.score, "count": self.count, "proved": self.proved, "gap": self.gap, "orders": orders}

    def __repr__(self) -> str:
        return f"<BestOrders of {len(self.names)} variables. {self.summary()}>"

    @cached_property
    def _chains(self) -> Chains | None:
        if self._counts is not None:
            return None
        from causalorder.orders import chains

        sweep = chains.Level(fixed(self._problem.margins, self._solution.firm), self._problem.tolerance)
        # Scattered starts are what lets the stated error show it when a chain cannot reach some best orders.
        scatter = random.Random(0)
        starts = [np.array(self._solution.ties.any_order(scatter)) for _ in range(chains.CHAINS)]
        return chains.Chains(sweep, starts, Deadline.after(self._time_limit).share(0.1))

    def _counted(self) -> Counts:
        if self._counts is None:
            raise OutOfBudget
        return self._counts

    def _draw_exactly(self, count: int, rng: np.random.Generator) -> Indices:
        big_integers = random.Random(int(rng.integers(2**63)))
        return np.array([self._counted().draw(big_integers) for _ in range(count)], dtype=np.int64)

    def _exact_precedence(self) -> Matrix:
        if len(self._counted().sets) > _MOST_SETS_FOR_PRECEDENCE:
            raise OutOfBudget
        return precedence.exact_precedence(self._counted())

    def _exact_predecessors(self, v: int) -> Mapping[int, float]:
        return tallies.predecessor_shares(self._counted(), v)

    def _exact_tally(self, points: Mapping[tuple[int, int], int]) -> Mapping[int, float]:
        return tallies.tally_shares(self._counted(), points)
