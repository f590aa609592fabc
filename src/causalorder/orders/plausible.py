"""A distribution over all orders, for honest doubt about which is right.

The best orders are usually one order, and a wrong answer puts its pair the wrong way round in all of them. Weighting
every order by ``exp(sharpness * score)`` keeps the near misses in play. `weighing` says how data join in.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from causalorder.answers.knowledge import Knowledge
from causalorder.errors import InputError
from causalorder.orders.distribution import OrderDistribution
from causalorder.orders.exact_sums import ExactSums
from causalorder.orders.limits import USUAL_LIMITS, Limits
from causalorder.orders.margins import Indices, Matrix, Problem, Scores
from causalorder.orders.weighing import Weighing
from causalorder.orders.weighted import MixedOrders
from causalorder.runtime.arguments import checked_number, checked_whole, seconds_allowed
from causalorder.runtime.deadline import OutOfBudget
from causalorder.runtime.display import words
from causalorder.scoring.trust import Trust

if TYPE_CHECKING:
    from causalorder.orders.chains import MixedChains
    from causalorder.orders.sampled_sums import SampledSums
    from causalorder.scoring.parents import ParentScore

MOST_VARIABLES_WITH_DATA = 300
"""The sampler takes about its default time limit here. Beyond, the answers alone weigh the orders."""
_NEGLIGIBLE = 1e-9  # moves no printed digit, and spares most of a million sets
_NEAREST = 14
"""The variables that judge the data for a question. Fewer give too little evidence, and each more doubles the time."""
_CLEAR = 0.8
"""The chance from which the answers can be said to hold a pair one way."""


def plausible_orders(
    scores: Scores,
    knowledge: Knowledge | None = None,
    data: Any = None,
    *,
    sharpness: float | None = None,
    time_limit: float | None = 60,
    random_state: int = 0,
) -> PlausibleOrders:
    """Weight every order that the knowledge allows by ``exp(sharpness * score)``, and by any data that agree.

    The result is exact for up to 20 variables, or 16 with data. Beyond that it is sampled: see `converged` and
    `sampling_error`.

    Args:
        scores: `PairScores` or a square DataFrame in which row causes column.
        knowledge: Tiers, orderings and required edges that every order must keep.
        data: A table with a column for each variable that was measured.
        sharpness: 0 makes all orders equal, and a large value leaves only the best ones. By default it is estimated
            from the scores and the knowledge, by `default_sharpness`.
        time_limit: Seconds that the sampler may take.
        random_state: The sampler's seed.
    """
    seconds_allowed(time_limit)
    problem, score = Problem.of(scores, knowledge), None
    trust = problem.trust
    if sharpness is not None:
        trust = Trust(given := checked_number("sharpness", sharpness, 0, 1e15), given)
    if data is not None and len(problem.names) <= MOST_VARIABLES_WITH_DATA:
        from causalorder.scoring.parents import ParentScore

        score = ParentScore.of(data, problem.names)
    return PlausibleOrders(problem, trust, score, time_limit, checked_whole("random_state", random_state, 0))


def default_sharpness(scores: Scores, knowledge: Knowledge | None = None) -> float:
    """The sharpness that `plausible_orders` uses unless it is given one."""
    return Problem.of(scores, knowledge).trust.sharpness


class Dispute(NamedTuple):
    """A pair that the answers have as `early` before `late`, and that the data would more likely have reversed.

    Attributes:
        by_answers, with_data: The chance of `early` before `late`, by the answers alone and with the data believed.
    """

    early: str
    late: str
    by_answers: float
    with_data: float


class PlausibleOrders(OrderDistribution):
    """All orders, weighted by how well they fit the scores and any data. Nothing is computed until it is needed.

    Attributes:
        sharpness: By the answers alone, the weight of an order is ``exp(sharpness * score)``.
        exact: Whether the distribution was summed exactly rather than sampled.
        converged: Whether independent chains of the sampler agree (split R-hat under 1.05); True when exact.
    """

    def __init__(
        self,
        problem: Problem,
        trust: Trust,
        score: ParentScore | None,
        time_limit: float | None,
        seed: int,
        limits: Limits = USUAL_LIMITS,
        question: tuple[int, ...] = (),
    ) -> None:
        super().__init__(problem)
        self.sharpness = trust.sharpness
        self.exact = len(problem.names) <= (
            limits.exactly_weighted if score is None else limits.exactly_weighted_with_data
        )
        self._trust, self._score, self._time_limit, self._seed, self._limits = trust, score, time_limit, seed, limits
        self._question = question
        self._given: dict[tuple[str, str], PlausibleOrders] = {}

    @property
    def log_bayes_factor(self) -> float | None:
        """How much likelier the data are under the answers' orders than under any. None if no data were used."""
        return None if self._score is None else self._weighing.log_factor

    @property
    def data_share(self) -> float:
        """The part of the weight in which the data have a say: near 1 if they agree with the answers, 0 if not."""
        return 1 - self._weighing.alone

    @property
    def unread(self) -> tuple[str, ...]:
        """The columns that had no say in the weights: with too many categories or blanks, constant, or faulty."""
        return () if self._score is None else self._score.unread

    def settles(self, one: str, other: str) -> bool:
        """Whether the knowledge fixes which of the two comes first."""
        a, b = self._problem.indices([one, other])
        return bool(np.isinf(self._problem.margins[a, b]))

    def given(self, early: str, late: str) -> PlausibleOrders:
        """The orders with `early` before `late`, as for an effect. Knowledge that settles the pair prevails.

        Whether the data agree with the answers is then judged among the variables nearest to these two.
        """
        a, b = self._problem.indices([early, late])
        if a == b:
            raise InputError(f"{early!r} cannot precede itself; name two different variables.")
        if (early, late) not in self._given:
            rest = self._trust, self._score, self._time_limit, self._seed, self._limits, self._question or (a, b)
            self._given[early, late] = PlausibleOrders(self._problem.given(a, b), *rest)
        return self._given[early, late]

    def chance_by_answers(self, early: str, late: str) -> float:
        """The chance that `early` precedes `late`, by the answers alone."""
        a, b = self._problem.indices([early, late])
        return float(self._sums.chances_before(b, self.sharpness, False)[a])

    def disputes(self, name: str) -> list[Dispute]:
        """The variables that the answers and the data put on different sides of `name`."""
        if self._score is None:
            return []
        [v] = self._problem.indices([name])
        sharpness = self.sharpness if self._weighing.joint > self._weighing.doubted else self._trust.in_dispute
        alone = self._sums.chances_before(v, self.sharpness, False).tolist()
        joint = self._sums.chances_before(v, sharpness, True).tolist()
        earlier = [Dispute(other, name, *chances) for other, *chances in zip(self.names, alone, joint, strict=True)]
        later = [Dispute(name, one.early, 1 - one.by_answers, 1 - one.with_data) for one in earlier]
        return [one for one in earlier + later if one.by_answers >= _CLEAR and one.with_data < 0.5]

    def summary(self) -> str:
        """How the distribution was found, in a sentence."""
        return words("plausible orders", self)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        keys = ("sharpness", "exact", "converged", "sampling_error", "log_bayes_factor", "data_share")
        return {key: getattr(self, key) for key in keys}

    def __repr__(self) -> str:
        return f"<PlausibleOrders of {len(self.names)} variables. {self.summary()}>"

    @cached_property
    def _sums(self) -> ExactSums | SampledSums:
        if self.exact:
            return ExactSums(self._problem, self._trust, self._score)
        from causalorder.orders.sampled_sums import SampledSums

        return SampledSums(self._problem, self._trust, self._score, seconds_allowed(self._time_limit), self._seed)

    @cached_property
    def _weighing(self) -> Weighing:
        if self._score is None:
            return Weighing(alone=1.0, joint=0.0, doubted=0.0, log_factor=0.0)
        if not self._question:
            return Weighing.of(*self._sums.log_factors())
        near = self._score.around(self._question, _NEAREST)
        return Weighing.of(*ExactSums(self._problem.select(near), self._trust, self._score.select(near)).log_factors())

    @cached_property
    def _mixture(self) -> MixedOrders | MixedChains:
        parts = [
            (self._weighing.alone, (self.sharpness, False)),
            (self._weighing.joint, (self.sharpness, True)),
            (self._weighing.doubted, (self._trust.in_dispute, True)),
        ]
        return self._sums.mixed([share for share, _ in parts if share], [kind for share, kind in parts if share])

    @property
    def _chains(self) -> MixedChains | None:
        return None if isinstance(self._mixture, MixedOrders) else self._mixture

    @property
    def _weighted(self) -> MixedOrders:
        if not isinstance(self._mixture, MixedOrders):
            raise OutOfBudget
        return self._mixture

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
