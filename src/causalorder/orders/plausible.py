"""A distribution over all orders, for honest doubt about which is right.

The best orders are usually one order, and a wrong answer puts its pair the wrong way round in all of them. Weighting
every order by ``exp(sharpness * score)`` keeps the near misses in play.
"""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from causalorder.answers.knowledge import Knowledge
from causalorder.orders.distribution import OrderDistribution
from causalorder.orders.limits import USUAL_LIMITS, Limits
from causalorder.orders.margins import Indices, Matrix, Problem, Scores, first_guess
from causalorder.orders.weighted import WeightedOrders
from causalorder.runtime.arguments import checked_number
from causalorder.runtime.deadline import Deadline, OutOfBudget
from causalorder.runtime.display import words
from causalorder.scoring import trust

if TYPE_CHECKING:
    from causalorder.orders.chains import Chains

_NEGLIGIBLE = 1e-9  # moves no printed digit, and spares most of a million sets


def plausible_orders(
    scores: Scores, knowledge: Knowledge | None = None, *, sharpness: float | None = None, time_limit: float | None = 60
) -> "PlausibleOrders":
    """Weight every order that the knowledge allows by ``exp(sharpness * score)``.

    The result is exact for up to 20 variables. Beyond that it is sampled: see `converged` and `sampling_error`.

    Args:
        scores: `PairScores` or a square DataFrame in which row causes column.
        knowledge: Tiers, orderings and required edges that every order must keep.
        sharpness: 0 makes all orders equal, and a large value leaves only the best ones. By default it is estimated
            from the scores alone, by `default_sharpness`.
        time_limit: Seconds that the sampler may take.
    """
    deadline = Deadline.after(time_limit)
    problem = Problem.of(scores, knowledge)
    if sharpness is None:
        sharpness = trust.sharpness(problem.scores.values, problem.answers)
    return PlausibleOrders(problem, checked_number("sharpness", sharpness, 0, 1e15), deadline)


def default_sharpness(scores: Scores, knowledge: Knowledge | None = None) -> float:
    """The sharpness that `plausible_orders` uses unless it is given one."""
    problem = Problem.of(scores, knowledge)
    return trust.sharpness(problem.scores.values, problem.answers)


class PlausibleOrders(OrderDistribution):
    """All orders, weighted by how well they fit the scores.

    Attributes:
        sharpness: The weight of an order is ``exp(sharpness * score)``.
        exact: Whether the distribution was summed exactly rather than sampled.
        converged: Whether independent chains of the sampler agree (split R-hat under 1.05); True when exact.
    """

    def __init__(self, problem: Problem, sharpness: float, deadline: Deadline, limits: Limits = USUAL_LIMITS) -> None:
        super().__init__(problem)
        self.sharpness = sharpness
        self.exact = len(problem.names) <= limits.exactly_weighted
        self._sampler = None if self.exact else _mixed_chains(problem, sharpness, deadline)

    def summary(self) -> str:
        """How the distribution was found, in a sentence."""
        return words("plausible orders", self)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return {key: getattr(self, key) for key in ("sharpness", "exact", "converged", "sampling_error")}

    def __repr__(self) -> str:
        return f"<PlausibleOrders of {len(self.names)} variables. {self.summary()}>"

    @property
    def _chains(self) -> "Chains | None":
        return self._sampler

    @cached_property
    def _weighted(self) -> WeightedOrders:
        if not self.exact:
            raise OutOfBudget
        margins, scaled = self._problem.margins, self.sharpness * self._problem.answers
        # A finite penalty that no answers can outweigh gives forbidden orders a weight of exactly 0, without NaNs.
        return WeightedOrders(np.where(np.isinf(margins), np.sign(margins) * (1000 + np.abs(scaled).sum()), scaled))

    def _draw_exactly(self, count: int, rng: np.random.Generator) -> Indices:
        return self._weighted.draw(count, rng)

    def _exact_precedence(self) -> Matrix:
        return self._weighted.precedence()

    def _exact_predecessors(self, v: int) -> Mapping[int, float]:
        """Every set, but for the least likely ones that together hold a billionth of the weight."""
        shares = self._weighted.predecessor_shares(v)
        rising = np.argsort(shares)
        kept = rising[np.cumsum(shares[rising]) > _NEGLIGIBLE]
        return dict(zip(kept.tolist(), (shares[kept] / shares[kept].sum()).tolist(), strict=True))


def _mixed_chains(problem: Problem, sharpness: float, deadline: Deadline) -> "Chains":
    from causalorder.orders import chains

    rng = np.random.default_rng(0)
    # Scattered starts are what lets the convergence check fail.
    noise = (rng.normal(size=problem.margins.shape) for _ in range(chains.CHAINS))
    starts = [first_guess(np.where(np.isinf(problem.margins), problem.margins, scatter)) for scatter in noise]
    return chains.Chains(partial(chains.weighted, problem.margins, sharpness), starts, deadline)
