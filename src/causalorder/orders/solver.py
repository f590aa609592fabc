"""From margins to the rule for best orders.

Follow every untied pair in the direction of its margin. Best orders go against no arc between two strong components
of that graph, so only the components need solving, each on its own. They may still interleave where
they tie, which is why the result is a rule over all variables and not a concatenation.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from causalorder.numerics import bitsets
from causalorder.orders.counting import Counts, Ends
from causalorder.orders.limits import Limits
from causalorder.orders.margins import Matrix, ahead
from causalorder.orders.precedence import can_precede
from causalorder.orders.ties import Chart, Ties
from causalorder.runtime.deadline import Deadline, OutOfBudget

if TYPE_CHECKING:
    from causalorder.orders.strong_component import StrongComponent

_QUICK_START, _QUICK_SUBSETS, _QUICK_SETS = 21, 16_000, 255  # about half the time that compiled code takes to load
_MANY_SUBSETS = 2_000_000  # the last resort, at some hundred megabytes


@dataclass(frozen=True)
class Solution:
    """What a search found out in the time that it had."""

    ties: Ties
    """All best orders if `complete`. Otherwise those that differ from the best one found in tied pairs alone."""
    complete: bool
    gap: float
    firm: NDArray[np.bool_]
    """Pairs that a sampler of equally good orders should hold fixed."""


def solve(
    margins: Matrix, tolerance: float, deadline: Deadline, limits: Limits, *, quick_start: bool = False
) -> Solution:
    """Find the best orders, or come as near as the deadline allows."""
    arcs, few = margins > 0, limits.subsets_before_listing_steps
    components = bitsets.strong_components(bitsets.to_masks(arcs), bitsets.to_masks(arcs.T))
    cyclic = sorted((list(bitsets.members(part)) for part in components if part & part - 1), key=len)
    firm = arcs.copy()
    for nodes in cyclic:
        firm[np.ix_(nodes, nodes)] = False
    firm |= margins == np.inf
    large = [nodes for nodes in cyclic if len(nodes) > limits.plain_component]
    if not large:
        return Solution(Ties(margins, firm, tolerance, Deadline()), True, 0.0, firm)
    if quick_start and len(large[-1]) <= _QUICK_START:
        with suppress(OutOfBudget):
            ties = Ties(margins, firm, tolerance, deadline, most=_QUICK_SUBSETS)
            counts = Counts(ties, _QUICK_SETS, deadline, ends=Ends.FIRST_ONLY)  # only that end has been worked out
            # The same firm pairs as the compiled search finds, so that seeded draws are the same too.
            agreed = (margins != 0) & ~can_precede(counts).T
            return Solution(Ties(margins, agreed, tolerance, deadline, most=few), True, 0.0, agreed)

    from causalorder.orders.strong_component import StrongComponent

    one_answer = firm.copy()
    complete, gap, solved = True, 0.0, []
    for position, nodes in enumerate(large):
        cells = np.ix_(nodes, nodes)
        untied = margins[cells] != 0
        fair_share = len(nodes) / sum(map(len, large[position:]))
        found = StrongComponent(margins[cells], tolerance, deadline.share(0.95 * fair_share), limits)
        solved.append((nodes, found))
        one_answer[cells] = untied & ahead(found.order)
        if found.can_precede is not None:
            firm[cells] = untied & ~found.can_precede.T
        elif found.gap > 0:
            firm[cells] = one_answer[cells]
        complete, gap = complete and found.can_precede is not None, gap + found.gap
    if complete:
        with suppress(OutOfBudget):
            return Solution(Ties(margins, firm, tolerance, deadline, most=few), True, 0.0, firm)
        with suppress(OutOfBudget):
            charts = [chart for nodes, found in solved if (chart := _chart(nodes, found, firm, deadline))]
            return Solution(
                Ties(margins, firm, tolerance, deadline, most=_MANY_SUBSETS, charts=charts), True, 0.0, firm
            )
    return Solution(Ties(margins, one_answer, tolerance, Deadline()), False, gap, firm)


def _chart(nodes: list[int], component: StrongComponent, firm: NDArray[np.bool_], deadline: Deadline) -> Chart | None:
    steps = component.chart(firm[np.ix_(nodes, nodes)], deadline)
    if steps is None:
        return None
    unplaced = np.zeros((len(steps[0]), len(firm)), dtype=bool)
    unplaced[:, nodes] = steps[1]
    return list(zip((1 << nodes[v] for v in steps[0].tolist()), bitsets.to_masks(unplaced), strict=True))
