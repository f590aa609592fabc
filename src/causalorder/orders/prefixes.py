"""Grow orders one variable at a time, keeping every prefix that may still begin a best order.

A state is a set of placed variables. Appending one pays its share of the relaxation's prices, and a state is dropped
once it has paid more than the gap between the bound and the best known order. States are compared by exact loss, and
every step that ties is kept, so the steps that survive to the end spell out the best orders.

Two more rules prune without losing a best order. A prefix that moving one variable would improve is dropped. And when
nothing unplaced wants to precede some variable, it alone is appended: that skips orders, but only ones that differ
from a kept order in pairs that are tied. What the search reports is therefore which way the *untied* pairs can go.

When a layer outgrows `width`, its dearest states are cut and the search is merely a good heuristic.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalorder.compiled import kernel
from causalorder.orders.deadline import Deadline, OutOfBudget
from causalorder.orders.margins import Indices, Matrix
from causalorder.orders.relaxation import Prices

Array = NDArray[Any]

_OPERATIONS_PER_CALL = 20_000_000
_MOST_STEPS_IN_A_LAYER = 16_000_000
_MOST_STEPS_KEPT = 80_000_000


@dataclass(frozen=True)
class Found:
    """The best order met, if any was within the budget. An uncut search also says which pairs can go which way."""

    order: Indices | None
    can_precede: NDArray[np.bool_] | None
    covered: float
    """Every best order that pays less than this was met."""


class _Tariff(NamedTuple):
    """What appending a variable costs, laid out for the kernel."""

    dues: Matrix
    """Row v: the reduced margins against v, dearest first, so that a hopeless step is dropped early."""
    dearest: Indices
    offsets: Indices
    """Rows ``offsets[v]:offsets[v + 1]`` of `corners` are the cycles through v, as (v, successor, predecessor)."""
    corners: Indices
    prices: Matrix

    @classmethod
    def of(cls, prices: Prices) -> "_Tariff":
        corners = prices.cycles[:, [0, 1, 2, 1, 2, 0, 2, 0, 1]].reshape(-1, 3)
        by_variable = np.argsort(corners[:, 0], kind="stable")
        return cls(
            np.maximum(-np.sort(prices.reduced, axis=1), 0),
            np.argsort(prices.reduced, axis=1),
            np.searchsorted(corners[by_variable, 0], np.arange(len(prices.reduced) + 1)),
            corners[by_variable],
            prices.prices[by_variable // 3],
        )


def search(margins: Matrix, prices: Prices, budget: float, width: int, tolerance: float, deadline: Deadline) -> Found:
    """Search the orders that pay at most `budget`, keeping at most `width` prefixes of each length."""
    n, tariff = len(margins), _Tariff.of(prices)
    sets, paths = np.zeros((1, (n + 63) // 64), dtype=np.uint64), np.zeros((1, n), dtype=np.int16)
    costs = np.zeros((1, 2))
    layers: list[tuple[Array, Array]] = []
    covered, steps_kept = np.inf, 0
    for depth in range(n):
        steps, step_costs = _steps(paths, costs, depth, budget, tolerance, margins, tariff, deadline)
        if not len(steps):
            return Found(None, None, min(covered, budget))
        child, best, sets = _merge(sets, steps, step_costs)
        costs = step_costs[best]
        if len(best) > width:
            cheapest = np.argpartition(costs[:, 1], width)
            covered = min(covered, costs[cheapest[width], 1])
            kept = np.sort(cheapest[:width])
            best, sets, costs = best[kept], sets[kept], costs[kept]
            layers.clear()
        elif covered == np.inf:
            tied = step_costs[:, 0] <= costs[child, 0] + tolerance
            layers.append((steps[tied], child[tied]))
            if (steps_kept := steps_kept + len(layers[-1][1])) > _MOST_STEPS_KEPT:
                raise OutOfBudget
        paths = paths[steps[best, 0]]
        paths[:, depth] = steps[best, 1]
    return Found(paths[0].astype(np.int64), _can_precede(layers) if covered == np.inf else None, min(covered, budget))


def _steps(
    paths: Array,
    costs: Matrix,
    depth: int,
    budget: float,
    tolerance: float,
    margins: Matrix,
    tariff: _Tariff,
    deadline: Deadline,
) -> tuple[Array, Matrix]:
    """Extend a layer in slices short enough to keep the deadline and Ctrl-C."""
    stride = max(1, _OPERATIONS_PER_CALL // margins.size)
    steps, step_costs, count = [], [], 0
    for start in range(0, len(paths), stride):
        deadline.check()
        some = _extend(paths, costs, start, min(start + stride, len(paths)), depth, budget, tolerance, margins, tariff)
        if len(paths) <= stride:
            return some
        steps.append(some[0].copy())
        step_costs.append(some[1].copy())
        if (count := count + len(some[0])) > _MOST_STEPS_IN_A_LAYER:
            raise OutOfBudget
    return np.concatenate(steps), np.concatenate(step_costs)


def _can_precede(layers: list[tuple[Array, Array]]) -> NDArray[np.bool_]:
    """Walk back from the full set along tied steps, noting what was still unplaced at each."""
    n = len(layers)
    can_precede = np.zeros((n, n), dtype=bool)
    states, unplaced = np.zeros(1, dtype=np.int32), np.zeros((1, n), dtype=bool)
    for steps, child in reversed(layers):
        row = np.minimum(np.searchsorted(states, child), len(states) - 1)
        on_a_best_path = states[row] == child
        (parents, variables), later = steps[on_a_best_path].T, unplaced[row[on_a_best_path]]
        np.logical_or.at(can_precede, variables, later)
        states, first = np.unique(parents, return_index=True)
        unplaced = later[first]
        unplaced[np.arange(len(first)), variables[first]] = True
    return can_precede


@kernel
def _extend(
    paths: Array,
    costs: Matrix,
    start: int,
    stop: int,
    depth: int,
    budget: float,
    tolerance: float,
    margins: Matrix,
    tariff: _Tariff,
) -> tuple[Array, Matrix]:
    """The steps (state, variable) worth taking from these states, with the (loss, payment) after each."""
    dues, dearest, offsets, corners, prices = tariff
    n = len(margins)
    steps = np.empty(((stop - start) * (n - depth), 2), dtype=np.int32)
    step_costs = np.empty((len(steps), 2))
    unplaced, drift = np.empty(n), np.empty(n)
    count = 0
    for state in range(start, stop):
        path = paths[state]
        for v in range(n):
            unplaced[v] = 1.0
        for p in range(depth):
            unplaced[path[p]] = 0.0
        first_step, drifted = count, False
        for v in range(n):
            if not unplaced[v]:
                continue
            paid = costs[state, 1]
            for k in range(n):
                if dues[v, k] == 0 or paid > budget:
                    break
                if unplaced[dearest[v, k]]:
                    paid += dues[v, k]
            if paid > budget:
                continue
            for k in range(offsets[v], offsets[v + 1]):
                paid += prices[k] * (1 - unplaced[corners[k, 1]]) * unplaced[corners[k, 2]]
            if paid > budget:
                continue
            lost = won = 0.0
            for u in range(n):
                if unplaced[u]:
                    lost -= min(margins[v, u], 0.0)
                    won += max(margins[v, u], 0.0)
            # Would v do better at the very end, or anywhere earlier?
            gain = 0.0
            p = depth - 1
            while p >= 0 and gain <= tolerance:
                gain += margins[v, path[p]]
                p -= 1
            if lost > won + tolerance or gain > tolerance:
                continue
            # Would a placed variable do better just after v? `drift` is its gain from moving to just before v.
            if not drifted:
                drifted = True
                for p in range(depth):
                    total = 0.0
                    for q in range(p + 1, depth):
                        total -= margins[path[p], path[q]]
                    drift[p] = total
            p = depth - 1
            while p >= 0 and drift[p] + margins[v, path[p]] <= tolerance:
                p -= 1
            if p >= 0:
                continue
            if lost == 0:
                count = first_step
            steps[count, 0], steps[count, 1] = state, v
            step_costs[count, 0], step_costs[count, 1] = costs[state, 0] + lost, paid
            count += 1
            if lost == 0:
                break
    return steps[:count], step_costs[:count]


@kernel
def _merge(sets: Array, steps: Array, step_costs: Matrix) -> tuple[Array, Array, Array]:
    """Group steps by the set that they reach: each step's new state, each state's best step, and its set."""
    words, size = sets.shape[1], 4
    while size < 2 * len(steps):
        size *= 2
    slots = np.full(size, -1, dtype=np.int32)
    child, best = np.empty(len(steps), dtype=np.int32), np.empty(len(steps), dtype=np.int32)
    reached = np.empty((len(steps), words), dtype=np.uint64)
    count = 0
    for s in range(len(steps)):
        v, mixed = steps[s, 1], np.uint64(0)
        for w in range(words):
            reached[count, w] = sets[steps[s, 0], w] | (np.uint64(w == v >> 6) << np.uint64(v & 63))
            mixed = (mixed ^ reached[count, w]) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(32)
        slot = np.int64((mixed * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & (size - 1)
        while slots[slot] >= 0:
            w = 0
            while w < words and reached[slots[slot], w] == reached[count, w]:
                w += 1
            if w == words:
                break
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot], best[count] = count, s
            count += 1
        child[s] = slots[slot]
        if step_costs[s, 0] < step_costs[best[child[s]], 0]:
            best[child[s]] = s
    return child, best[:count], reached[:count]
