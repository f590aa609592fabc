"""The weights of orders, and the Bayes factor, by Markov chains.

The likelihood is rugged, so a chain starts from the best of a few annealings. Groups of chains have their own, which
lets the check on their agreement fail. The logarithm of the factor is the integral, over the sharpness from 0, of the
answers' mean score with the data less that without (path sampling: Gelman and Meng 1998). Half the walks go up that
path and half down, since each lags behind it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np

from causalorder.orders import chains, likelihood
from causalorder.orders.chains import CHAINS, Chains, MixedChains, Sweep
from causalorder.orders.likelihood import Likelihood
from causalorder.orders.margins import Indices, Matrix, Problem, first_guess, loss, typical
from causalorder.runtime.deadline import Deadline
from causalorder.runtime.workers import in_threads
from causalorder.scoring.parents import ParentScore
from causalorder.scoring.trust import Trust

_POWERS, _SWEEPS_AT_EACH = np.geomspace(0.01, 1, 25), 8
"""An annealing. It starts where an edge is worth a few nats, and ends in the best mode about every other time."""
_GROUPS, _ANNEALINGS = 4, 5
"""All five miss that mode about once in thirty."""
_ROUNDS = 2
"""Of improving the candidates. A third changes almost none."""
_FIRST_STEP, _STEP_RATIO = 0.02, 1.6
"""The path starts at these log odds for a typical answer, and grows by ratio: the score changes fastest near 0."""
_DRAWS_AT_A_STEP = 20
"""With eight walks, this gives the logarithm of the factor to about a nat at 50 variables."""
_MOST_SWEEPS = 8
"""Between draws with data. Chains that still disagree are in different modes, which more would not join."""


class SampledSums:
    """Takes some ten thousand sweeps of n^2 steps for each distribution."""

    def __init__(self, problem: Problem, trust: Trust, score: ParentScore | None, seconds: float, seed: int) -> None:
        self._problem, self._trust, self._score, self._seed = problem, trust, score, seed
        self._seconds_left, self._deadline = seconds, Deadline(seconds)
        self._made: dict[tuple[float, bool], Chains] = {}
        self._starts: dict[float, list[Indices]] = {}

    def orders(self, sharpness: float, with_data: bool) -> Chains:
        """Weighted by the answers at this sharpness, and perhaps by the likelihood."""
        if (key := (sharpness, with_data)) not in self._made:
            with self._on_the_clock():
                sweep, rng = self._sweep(sharpness, with_data), np.random.default_rng(self._seed)
                if with_data:
                    starts = self._annealed(sharpness) * (CHAINS // _GROUPS)
                    self._made[key] = Chains(sweep, starts, self._deadline.share(0.5), self._seed, _MOST_SWEEPS)
                else:
                    starts = [self._scattered(rng) for _ in range(CHAINS)]
                    self._made[key] = Chains(sweep, starts, self._deadline.share(0.5), self._seed)
        return self._made[key]

    def mixed(self, shares: Sequence[float], kinds: Sequence[tuple[float, bool]]) -> MixedChains:
        """Some of those together."""
        return MixedChains(shares, [self.orders(*kind) for kind in kinds])

    def chances_before(self, v: int, sharpness: float, with_data: bool) -> Matrix:
        """Each variable's chance of preceding `v`."""
        ranks = np.argsort(self.orders(sharpness, with_data).draws, axis=2)
        return (ranks < ranks[:, :, [v]]).mean(axis=(0, 1))

    def log_factors(self) -> tuple[float, float]:
        """At the usual sharpness, and at that in dispute."""
        usual, in_dispute = self._trust
        first = _FIRST_STEP / typical(self._problem.answers)
        rising = first * _STEP_RATIO ** np.arange(math.log(max(usual / first, 1), _STEP_RATIO))
        steps = np.unique([0, *rising, in_dispute, usual])

        def gaps(group: int, rng: np.random.Generator) -> Matrix:
            up, down = (
                self._mean_losses(path, start, False, rng) - self._mean_losses(path, start, True, rng)
                for path, start in ((steps, upward[group]), (steps[::-1], downward[group]))
            )
            return (up + down[::-1]) / 2

        with self._on_the_clock():
            upward, downward = self._annealed(0.0), self._annealed(usual)
            gap = np.mean(self._in_groups(gaps), axis=0)
        early = steps <= in_dispute
        return float(np.trapezoid(gap, steps)), float(np.trapezoid(gap[early], steps[early]))

    @contextmanager
    def _on_the_clock(self) -> Iterator[None]:
        """Results are computed when they are first read, and the time between readings does not count."""
        self._deadline = Deadline(self._seconds_left)
        yield
        self._seconds_left = self._deadline.left

    def _mean_losses(self, path: Matrix, start: Indices, with_data: bool, rng: np.random.Generator) -> Matrix:
        order, losses = start.copy(), np.zeros(len(path))
        for step, sharpness in enumerate(path):
            sweep = self._sweep(sharpness, with_data)
            sweep(order, _DRAWS_AT_A_STEP, rng)
            for _ in range(_DRAWS_AT_A_STEP):
                sweep(order, 2, rng)
                losses[step] += loss(self._problem.answers, order) / _DRAWS_AT_A_STEP
        return losses

    def _sweep(self, sharpness: float, with_data: bool) -> Sweep:
        if with_data:
            return partial(self._likelihood.sweep, self._problem.scaled(sharpness), 1.0)
        return partial(chains.weighted, self._problem.margins, sharpness)

    @cached_property
    def _likelihood(self) -> Likelihood:
        score, n = self._score, len(self._problem.names)
        assert score is not None
        blankets = [score.forward(v, np.ones(n, dtype=bool), likelihood.CANDIDATES, worthwhile=False) for v in range(n)]
        # An edge that cancels within a blanket is in no order that the blankets favour, so the answers propose one too.
        guess = first_guess(self._problem.margins)
        found = Likelihood.of(score, likelihood.candidates(score, blankets, [guess]))
        for _ in range(_ROUNDS):
            orders = self._in_groups(partial(self._of_each_kind, found), 2)
            found = Likelihood.of(score, likelihood.candidates(score, blankets, [*orders, guess]))
        return found

    def _of_each_kind(self, found: Likelihood, kind: int, rng: np.random.Generator) -> Indices:
        """With the answers and without, so that the candidates do not favour the orders that agree with them."""
        return self._best(found, (self._trust.in_dispute, 0.0)[kind], _ANNEALINGS, rng)

    def _annealed(self, sharpness: float) -> list[Indices]:
        """A start for each group."""
        if sharpness not in self._starts:
            found = self._likelihood
            self._starts[sharpness] = self._in_groups(lambda _, rng: self._best(found, sharpness, _ANNEALINGS, rng))
        return self._starts[sharpness]

    def _best(self, found: Likelihood, sharpness: float, annealings: int, rng: np.random.Generator) -> Indices:
        orders: list[Indices] = []
        while len(orders) < annealings and not (orders and self._deadline.passed):
            orders.append(order := self._scattered(rng))
            for power in _POWERS:
                found.sweep(self._problem.scaled(sharpness * np.sqrt(power)), power, order, _SWEEPS_AT_EACH, rng)
        return max(orders, key=lambda order: found.of_order(order) - sharpness * loss(self._problem.answers, order))

    def _scattered(self, rng: np.random.Generator) -> Indices:
        """Any order that the knowledge allows."""
        margins = self._problem.margins
        return first_guess(np.where(np.isinf(margins), margins, rng.normal(size=margins.shape)))

    def _in_groups[Result](
        self, job: Callable[[int, np.random.Generator], Result], count: int = _GROUPS
    ) -> list[Result]:
        return in_threads(lambda group: job(group, np.random.default_rng([self._seed, group])), range(count))
