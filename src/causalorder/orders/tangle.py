"""Solving one large tangle: a set of variables that cycles in the answers join together.

Three things take turns, each with more effort than last time, so that an easy tangle costs little and a hard one has
a good answer whenever time runs out. Annealing lowers the best known loss, the relaxation raises the bound, and the
search over prefixes tries to cover the gap between the two.
"""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, lcm

import numpy as np
from numpy.typing import NDArray

from causalorder import progress
from causalorder.orders.deadline import Deadline, OutOfBudget
from causalorder.orders.insertion import anneal
from causalorder.orders.margins import Indices, Matrix, first_guess, loss
from causalorder.orders.prefixes import search
from causalorder.orders.relaxation import Relaxation

_BYTES_FOR_A_LAYER = 600_000_000
_HOPELESS_SHARE_OF_GAP = 0.02


@dataclass(frozen=True)
class Untangled:
    """The best order found, and how far from the best it may be. `can_precede` is None if the search was cut short."""

    order: Indices
    gap: float
    can_precede: NDArray[np.bool_] | None


def untangle(margins: Matrix, tolerance: float, deadline: Deadline) -> Untangled:
    """Find which way each untied pair goes in the best orders, or come as near as the deadline allows."""
    n, rng = len(margins), np.random.default_rng(0)
    relaxation = Relaxation(margins)
    widest = _BYTES_FOR_A_LAYER // (4 * n + 64)
    order, bound = first_guess(margins), 0.0
    slack = 1000 * tolerance  # payments are longer sums than losses, and a wider budget is always safe
    rounds, sweeps, width = max(3, n // 6), 8, 64
    with progress.task(f"Ordering {n} variables that cycles join") as advance, suppress(OutOfBudget):
        while True:
            advance(0)
            order = anneal(margins, order, sweeps, rng, deadline.share(0.4))
            relaxation.tighten(rounds, deadline.share(0.6))
            prices = relaxation.prices()
            bound = max(bound, prices.bound)
            if width:
                budget = loss(margins, order) - prices.bound + slack
                found = search(margins, prices, budget, width, tolerance, deadline)
                if found.order is not None:
                    if found.can_precede is not None:
                        return Untangled(found.order, 0.0, found.can_precede)
                    order = min(order, found.order, key=lambda candidate: loss(margins, candidate))
                bound = max(bound, prices.bound + found.covered - slack)
                if width == widest:
                    break
                if width > 64 and found.covered < _HOPELESS_SHARE_OF_GAP * budget and n > 100:
                    width = 0
                else:
                    width = widest if width >= 4096 else 8 * width
            deadline.check()
            rounds, sweeps = min(2 * rounds, 200), min(8 * sweeps, 50_000)
    gap = loss(margins, order) - _rounded_up(bound - slack, margins, tolerance)
    return Untangled(order, gap if gap > 2 * slack else 0.0, None)


def _rounded_up(bound: float, margins: Matrix, tolerance: float) -> float:
    """Raise a bound to the next loss that can occur, when all margins are multiples of one step (as votes are)."""
    sizes = np.unique(margins[(margins > 0) & np.isfinite(margins)])
    per_unit = lcm(*(Fraction(size).limit_denominator(1000).denominator for size in sizes[:50]))
    if per_unit > 10**6 or np.abs(sizes - np.round(sizes * per_unit) / per_unit).max() > tolerance:
        return bound
    return ceil(bound * per_unit) / per_unit
