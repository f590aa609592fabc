"""Changing an order by taking one variable out and putting it back: the move behind both annealing and sampling.

The variable's new place is drawn in proportion to ``exp(beta * gain)`` over all places, a Gibbs step that leaves the
distribution ``exp(beta * score)`` unchanged and is reversible. An infinite margin is a wall that no move crosses.
"""

import numpy as np

from causalorder.orders.margins import Indices, Matrix, loss, typical
from causalorder.runtime.compiled import kernel
from causalorder.runtime.deadline import Deadline

_OPERATIONS_PER_CALL = 4_000_000  # keeps Ctrl-C and the time limit prompt
_NEGLIGIBLE = -30.0  # a log weight this far below the best is never drawn, so its exponential is spared


def shuffle(margins: Matrix, order: Indices, beta: float, moves: int, rng: np.random.Generator) -> float:
    """Make `moves` Gibbs steps on `order` in place, and return the gain in score."""
    at_once = _OPERATIONS_PER_CALL // len(order)
    return sum(
        _move(margins, order, beta, rng.random((min(at_once, moves - done), 2))) for done in range(0, moves, at_once)
    )


def anneal(margins: Matrix, start: Indices, sweeps: int, rng: np.random.Generator, deadline: Deadline) -> Indices:
    """Cool an order from warm to frozen in about `sweeps` moves per variable. Returns the best one seen."""
    scale = typical(margins)
    temperatures = [*np.geomspace(1.5 * scale, 0.1 * scale, min(sweeps, 24)), 1e-6 * scale]
    best, order = start, start.copy()
    ahead_of_best = 0.0
    for temperature in temperatures:
        for _ in range(max(1, sweeps // (32 * len(temperatures)))):
            if deadline.left <= 0:
                break
            moves = len(order) * min(32, max(3, sweeps // len(temperatures)))
            if (ahead_of_best := ahead_of_best + shuffle(margins, order, 1 / temperature, moves, rng)) > 0:
                best, ahead_of_best = order.copy(), 0.0
    shuffle(margins, order, 1e6 / scale, 3 * len(order), rng)
    return min(best, order, key=lambda candidate: loss(margins, candidate))


@kernel
def _move(margins: Matrix, order: Indices, beta: float, uniforms: Matrix) -> float:
    gains, cumulative = np.empty(len(order)), np.empty(len(order))
    total = 0.0
    for move in range(len(uniforms)):
        origin = int(uniforms[move, 0] * len(order))
        gains_by_place(margins, order, origin, gains)
        total += gains[reinsert(order, origin, gains, beta, uniforms[move, 1], cumulative)]
    return total


@kernel
def gains_by_place(margins: Matrix, order: Indices, origin: int, gains: Matrix) -> None:
    """Fill `gains` with what the score gains if the variable at `origin` goes to each place."""
    v = order[origin]
    gains[origin] = gain = 0.0
    for p in range(origin - 1, -1, -1):
        gain += margins[v, order[p]]
        gains[p] = gain
    gain = 0.0
    for p in range(origin + 1, len(order)):
        gain -= margins[v, order[p]]
        gains[p] = gain


@kernel
def reinsert(order: Indices, origin: int, gains: Matrix, beta: float, uniform: float, cumulative: Matrix) -> int:
    """Move the variable at `origin` to a place that is drawn by its gain, and say which."""
    v, top, weight = order[origin], 0.0, 0.0
    for gain in gains:
        top = max(top, gain)
    for p in range(len(order)):
        if beta * (gains[p] - top) > _NEGLIGIBLE:
            weight += np.exp(beta * (gains[p] - top))
        cumulative[p] = weight
    target = 0
    while cumulative[target] <= uniform * weight:
        target += 1
    for p in range(origin, target):
        order[p] = order[p + 1]
    for p in range(origin, target, -1):
        order[p] = order[p - 1]
    order[target] = v
    return target
