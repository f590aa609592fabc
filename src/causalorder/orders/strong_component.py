"""Solving one large strong component: a set of variables that cycles in the answers join together.

Three things take turns, each with more effort than last time, so that an easy one costs little and a hard one has a
good answer whenever time runs out. Annealing lowers the best known loss, the relaxation raises the bound, and the
search over prefixes tries to cover the gap between the two.
"""

from dataclasses import replace
from fractions import Fraction
from math import ceil, lcm

import numpy as np
from numpy.typing import NDArray

from causalorder.orders.insertion import anneal
from causalorder.orders.limits import Limits
from causalorder.orders.margins import Indices, Matrix, first_guess, fixed, loss
from causalorder.orders.prefixes import search
from causalorder.orders.relaxation import Prices, Relaxation
from causalorder.runtime import progress
from causalorder.runtime.deadline import Deadline, OutOfBudget

_BYTES_FOR_A_LAYER = 600_000_000  # keeps the search within a laptop's memory
_PROMISING_SHARE_OF_GAP = 0.08  # if a narrow search covers less, the widest will not finish either
_ALWAYS_WORTH_TRYING = 64  # up to here a set is one machine word, and the widest search is cheap
_WIDEST_CHART = 1_000_000  # more steps than this could not be counted over
_LONG_ANNEAL = 20_000  # sweeps; with no proof in reach, the time goes to a better order


class StrongComponent:
    """Works on construction, until it knows which way each untied pair goes in the best orders or time is up.

    Attributes:
        order: The best order found.
        can_precede: Which pairs can go which way in a best order; None if the search was cut short.
    """

    def __init__(self, margins: Matrix, tolerance: float, deadline: Deadline, limits: Limits) -> None:
        self._limits = limits
        self._margins, self._tolerance, self._deadline = margins, tolerance, deadline
        self._slack = 1000 * tolerance  # payments are longer sums than losses, and a wider budget is always safe
        self._relaxation, self._rng = Relaxation(margins), np.random.default_rng(0)
        self._bound = 0.0
        self.order = first_guess(margins)
        self.can_precede: NDArray[np.bool_] | None = None
        with progress.task(f"Ordering {len(margins)} variables that cycles join") as self._advance:
            self._solve()

    @property
    def gap(self) -> float:
        """How much less than `order` some order might lose."""
        if self.can_precede is not None:
            return 0.0
        gap = loss(self._margins, self.order) - _rounded_up(self._bound - self._slack, self._margins, self._tolerance)
        return gap if gap > 2 * self._slack else 0.0

    def chart(self, firm: NDArray[np.bool_], deadline: Deadline) -> tuple[Indices, NDArray[np.bool_]] | None:
        """Every step of every best order, tied ones too, if they are few enough. Knowing `firm` makes this quick."""
        prices = self._relaxation.prices()
        budget = loss(self._margins, self.order) - prices.bound + self._slack
        margins, prices = fixed(self._margins, firm), replace(prices, reduced=fixed(prices.reduced, firm))
        most = self._limits.steps_kept
        return search(margins, prices, budget, _WIDEST_CHART, self._tolerance, deadline, most, skip_ties=False).steps

    def _solve(self) -> None:
        n = len(self._margins)
        for turn, (sweeps, width) in enumerate(self._limits.efforts):
            prices = self._improve(sweeps, min(max(3, n // 6), 30) * 2**turn)
            forwards = self._search(prices, width, self._deadline.share(0.3))
            if self.can_precede is not None or self._deadline.passed:
                return
        # The search is widest near its start, and often much narrower from one end than from the other.
        backwards = self._search(prices, width, self._deadline.share(0.3), backwards=True)
        if self.can_precede is not None:
            return
        gap = loss(self._margins, self.order) - prices.bound
        if max(forwards, backwards) >= _PROMISING_SHARE_OF_GAP * gap or n <= _ALWAYS_WORTH_TRYING:
            self._search(prices, _BYTES_FOR_A_LAYER // (2 * n + 100), self._deadline, backwards=backwards > forwards)
        else:
            for _ in range(3):
                prices = self._improve(_LONG_ANNEAL, 100)
            if n <= 150:
                self._search(prices, 8 * width, self._deadline)

    def _improve(self, sweeps: int, rounds: int) -> Prices:
        self._advance(0)
        self.order = anneal(self._margins, self.order, sweeps, self._rng, self._deadline.share(0.3))
        self._relaxation.tighten(rounds, self._deadline.share(0.4))
        prices = self._relaxation.prices()
        self._bound = max(self._bound, prices.bound)
        return prices

    def _search(self, prices: Prices, width: int, deadline: Deadline, *, backwards: bool = False) -> float:
        """Take in what one search finds, and return how much of the gap it covered."""
        self._advance(0)
        budget = loss(self._margins, self.order) - prices.bound + self._slack
        margins, prices = (-self._margins, prices.reversed()) if backwards else (self._margins, prices)
        try:
            deadline.check()
            found = search(margins, prices, budget, width, self._tolerance, deadline, self._limits.steps_kept)
        except OutOfBudget:
            return 0.0
        if found.order is not None:
            met = found.order[::-1].copy() if backwards else found.order
            self.order = min(met, self.order, key=lambda order: loss(self._margins, order))
        if found.steps is not None:
            variables, later = found.steps
            can_precede = np.array([later[variables == v].any(axis=0) for v in range(len(margins))])
            self.can_precede = can_precede.T if backwards else can_precede
        self._bound = max(self._bound, prices.bound + found.covered)
        return found.covered


def _rounded_up(bound: float, margins: Matrix, tolerance: float) -> float:
    """Raise a bound to the next loss that can occur, when all margins are multiples of one step (as votes are)."""
    sizes = np.unique(margins[(margins > 0) & np.isfinite(margins)])
    per_unit = lcm(*(Fraction(size).limit_denominator(1000).denominator for size in sizes[:50]))
    if per_unit > 10**6 or np.abs(sizes - np.round(sizes * per_unit) / per_unit).max() > tolerance:
        return bound
    return ceil(bound * per_unit) / per_unit
