"""The best order for few variables, by recursion over subsets (Silander and Myllymäki 2006).

First every family is scored, and each set of predecessors is given the best family inside it. Then the best order of a
set is the best order of the set without its last variable, plus that variable's cost. Sets are the bits of an integer.
"""

import numpy as np

from causalorder.discovery.search.found import Found
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.numerics.subsets import over_subsets
from causalorder.runtime.deadline import Deadline
from causalorder.scoring.answers import AnswerScore
from causalorder.scoring.continuous import TIE
from causalorder.scoring.data import Score
from causalorder.scoring.families import best_families

_MOST_VARIABLES = 16  # time and memory double with each one more
_MOST_EFFORT = 600_000
"""In least-squares families. A discrete child's families count for more, since each reads the rows."""


def is_small(score: Score) -> bool:
    """Whether the exact search takes well under a second."""
    model = score.model
    if len(model.discrete) > _MOST_VARIABLES:
        return False
    reading = 200 + model.n_rows / 20 if model.discrete.all() else 3000 + model.n_rows * score.categories.levels
    return bool((2.0 ** (~model.fixed).sum(axis=1) * np.where(model.discrete, reading, 1)).sum() <= _MOST_EFFORT)


def search_exactly(score: Score, precedence: Flags, margins: Floats, deadline: Deadline) -> Found | None:
    """The best order, or None if `deadline` passed. ``margins[a, b]`` is the fall in cost from having a before b."""
    size = len(precedence)
    costs, choices = np.empty((size, 1 << size)), []
    for child in range(size):
        if deadline.passed:
            return None
        costs[child], families, chosen = best_families(score, child)
        choices.append((families, chosen))
    order = _best_order(costs, precedence, margins)
    before = np.empty(size, np.int64)
    before[order] = np.cumsum(1 << order) - (1 << order)
    terms = np.array([families[chosen[mask]] for (families, chosen), mask in zip(choices, before, strict=True)])
    return Found(order, terms, float(costs[np.arange(size), before].sum()))


def _best_order(costs: Floats, precedence: Flags, margins: Floats) -> Indices:
    size = len(costs)
    variables, bits = np.arange(size)[:, None], 1 << np.arange(size)[:, None]
    too_early = (bits.T @ precedence).T & ~np.arange(1 << size) != 0
    gains = np.where(too_early, -np.inf, AnswerScore(margins).local(np.arange(1 << size)) - costs)
    best = over_subsets(size, lambda sets: gains[variables, sets ^ bits], lambda values: values.max(axis=0))
    order, placed = np.empty(size, np.int64), (1 << size) - 1
    for position in reversed(range(size)):
        before = placed ^ bits
        as_good = (before < placed) & (best[before] + gains[variables, before] >= best[placed] - TIE)
        order[position] = np.flatnonzero(as_good)[-1]
        placed ^= 1 << order[position]
    return order
