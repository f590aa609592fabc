"""Grow orders one variable at a time, keeping every prefix that may still begin a best order.

A state is a set of placed variables. Appending one pays its share of the relaxation's prices, and a state is dropped
once it has paid more than the gap between the bound and the best known order. States are compared by exact loss, and
every step that ties is kept, so the steps that survive to the end spell out the best orders.

Two more rules prune without losing a best order. A prefix that moving one variable would improve is dropped. And when
nothing unplaced wants to precede some variable, it alone is appended: that skips orders, but only ones that differ
from a kept order in pairs that are tied. What such a search shows is which way the *untied* pairs can go.

When a layer outgrows `width`, its dearest states are cut and the search is merely a good heuristic.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload
from numpy.typing import NDArray

from causalorder.orders.margins import Indices, Matrix
from causalorder.orders.relaxation import Prices
from causalorder.runtime.compiled import kernel
from causalorder.runtime.deadline import Deadline, OutOfBudget

Array = NDArray[Any]

_OPERATIONS_PER_CALL = 20_000_000  # keeps Ctrl-C and the time limit prompt
_RECENT = 20  # looking further back along a prefix costs more than it prunes
_MOST_STEPS_IN_A_LAYER = 10_000_000  # some hundred megabytes


@dataclass(frozen=True)
class Found:
    """The best order met, if any was within the budget. An uncut search also gives the steps of the best orders."""

    order: Indices | None
    steps: tuple[Array, NDArray[np.bool_]] | None
    """For each step, the variable that it appends and a row of those that are then unplaced."""
    covered: float
    """Every best order that pays less than this was met."""


class _Tariff(NamedTuple):
    """What appending a variable costs, laid out for the kernel."""

    budget: float
    tolerance: float
    skip_ties: bool
    margins: Matrix
    dues: Matrix
    """``dues[u, v]`` is paid for appending v while u is unplaced."""
    all_dues: Matrix
    offsets: Indices
    """Rows ``offsets[v]:offsets[v + 1]`` of `corners` are the cycles through v, as (successor, predecessor)."""
    corners: Array
    prices: Matrix

    @classmethod
    def of(cls, margins: Matrix, prices: Prices, budget: float, tolerance: float, skip_ties: bool) -> _Tariff:
        corners = prices.cycles[:, [0, 1, 2, 1, 2, 0, 2, 0, 1]].reshape(-1, 3)
        by_variable = np.argsort(corners[:, 0], kind="stable")
        # Any due over the budget rules a step out, and a finite one can be added and taken off again.
        dues = np.clip(prices.reduced, 0, 2 * budget)
        offsets = np.searchsorted(corners[by_variable, 0], np.arange(len(margins) + 1))
        others = np.ascontiguousarray(corners[by_variable, 1:], dtype=np.uint16)
        return cls(
            budget,
            tolerance,
            skip_ties,
            margins,
            dues,
            dues.sum(axis=0),
            offsets,
            others,
            prices.prices[by_variable // 3],
        )


def search(
    margins: Matrix,
    prices: Prices,
    budget: float,
    width: int,
    tolerance: float,
    deadline: Deadline,
    most_steps_kept: int,
    *,
    skip_ties: bool = True,
) -> Found:
    """Search the orders that pay at most `budget`, keeping at most `width` prefixes of each length."""
    n, tariff = len(margins), _Tariff.of(margins, prices, budget, tolerance, skip_ties)
    sets, paths = np.zeros((1, (n + 63) // 64), dtype=np.uint64), np.zeros((1, 0), dtype=np.uint16)
    costs = np.zeros((1, 2))
    layers: list[tuple[Array, Array]] = []
    covered, steps_kept = np.inf, 0
    for _ in range(n):
        steps, step_costs = _steps(sets, paths, costs, tariff, deadline)
        if not len(steps):
            return Found(None, None, min(covered, budget))
        child, best, sets = _merge(sets, steps, step_costs)
        costs = step_costs.take(best, axis=0)
        if len(best) > width:
            cheapest = np.argpartition(costs[:, 1], width)
            covered = min(covered, costs[cheapest[width], 1])
            kept = np.sort(cheapest[:width])
            best, sets, costs = best[kept], sets[kept], costs[kept]
            layers.clear()
        elif covered == np.inf:
            tied = step_costs[:, 0] <= costs[:, 0].take(child) + tolerance
            layers.append((steps.compress(tied, axis=0), child.compress(tied)))
            if (steps_kept := steps_kept + len(layers[-1][1])) > most_steps_kept:
                raise OutOfBudget
        taken = steps.take(best, axis=0)
        paths = np.concatenate([paths.take(taken[:, 0], axis=0), taken[:, 1:].astype(np.uint16)], axis=1)
    return Found(paths[0].astype(np.int64), _best_steps(layers) if covered == np.inf else None, min(covered, budget))


def _steps(sets: Array, paths: Array, costs: Matrix, tariff: _Tariff, deadline: Deadline) -> tuple[Array, Matrix]:
    """Extend a layer on every core, in slices short enough to keep the deadline and Ctrl-C."""
    stride = max(16, _OPERATIONS_PER_CALL // tariff.margins.size)

    def extend(start: int) -> tuple[Array, Matrix]:
        deadline.check()
        return _extend(sets, paths, costs, start, min(start + stride, len(paths)), tariff)

    if len(paths) <= stride:
        return extend(0)
    slices, count = [], 0
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for some in pool.map(extend, range(0, len(paths), stride)):
            slices.append(some)
            if (count := count + len(some[0])) > _MOST_STEPS_IN_A_LAYER:
                raise OutOfBudget
    finally:
        pool.shutdown(cancel_futures=True)
    return np.concatenate([steps for steps, _ in slices]), np.concatenate([step_costs for _, step_costs in slices])


def _best_steps(layers: list[tuple[Array, Array]]) -> tuple[Array, NDArray[np.bool_]]:
    """Walk back from the full set along tied steps."""
    appended, then_unplaced = [], []
    states, unplaced = np.zeros(1, dtype=np.int32), np.zeros((1, len(layers)), dtype=bool)
    for steps, child in reversed(layers):
        row = np.minimum(np.searchsorted(states, child), len(states) - 1)
        on_a_best_path = states[row] == child
        (parents, variables), later = steps[on_a_best_path].T, unplaced[row[on_a_best_path]]
        appended.append(variables)
        then_unplaced.append(later)
        states, first = np.unique(parents, return_index=True)
        unplaced = later[first]
        unplaced[np.arange(len(first)), variables[first]] = True
    return np.concatenate(appended), np.concatenate(then_unplaced)


def _lowest_bit(word: np.int64) -> int:
    return (int(word) & -int(word)).bit_length() - 1


@overload(_lowest_bit)
def _lowest_bit_in_one_instruction(word):  # type: ignore[no-untyped-def]  # numba compares the two signatures
    return lambda word: trailing_zeros(word)


@kernel
def _extend(sets: Array, paths: Array, costs: Matrix, start: int, stop: int, tariff: _Tariff) -> tuple[Array, Matrix]:
    """The steps (state, variable) worth taking from these states, with the (loss, payment) after each."""
    budget, tolerance, skip_ties, margins, dues, all_dues, offsets, corners, prices = tariff
    n, depth = len(margins), paths.shape[1]
    steps = np.empty(((stop - start) * (n - depth), 2), dtype=np.int32)
    step_costs = np.empty((len(steps), 2))
    unplaced, owed, drift = np.ones(n), all_dues.copy(), np.empty(n)
    candidates = np.empty(n + 1, dtype=np.int64)
    recent = max(0, depth - _RECENT)
    count = 0
    for state in range(start, stop):
        # Neighbouring states differ in a few variables, so what each variable owes is updated rather than summed.
        for word in range(sets.shape[1]):
            changed = sets[state, word] ^ (sets[state - 1, word] if state > start else np.uint64(0))
            while changed:
                u = 64 * word + _lowest_bit(np.int64(changed))
                changed &= changed - np.uint64(1)
                sign = 1 - 2 * unplaced[u]
                unplaced[u] += sign
                for v in range(n):
                    owed[v] += sign * dues[u, v]
        affordable = 0
        for v in range(n):
            candidates[affordable] = v
            affordable += (unplaced[v] > 0) & (costs[state, 1] + owed[v] <= budget)
        first_step, drifted = count, False
        for candidate in range(affordable):
            v = candidates[candidate]
            # Would v do better anywhere earlier?
            gain = 0.0
            p = depth - 1
            while p >= 0 and gain <= tolerance:
                gain += margins[v, paths[state, p]]
                p -= 1
            if gain > tolerance:
                continue
            # Would a placed variable do better just after v? `drift` is its gain from moving to just before v.
            if not drifted:
                drifted = True
                for p in range(recent, depth):
                    total = 0.0
                    for q in range(p + 1, depth):
                        total -= margins[paths[state, p], paths[state, q]]
                    drift[p] = total
            for p in range(recent, depth):
                gain = max(gain, drift[p] + margins[v, paths[state, p]])
            if gain > tolerance:
                continue
            paid = costs[state, 1] + owed[v]
            for k in range(offsets[v], offsets[v + 1]):
                paid += prices[k] * (1 - unplaced[corners[k, 0]]) * unplaced[corners[k, 1]]
            if paid > budget:
                continue
            lost = won = 0.0
            for u in range(n):
                margin = margins[v, u] if unplaced[u] else 0.0
                lost -= min(margin, 0.0)
                won += max(margin, 0.0)
            if lost > won + tolerance:  # it would do better at the very end
                continue
            if lost == 0 and skip_ties:
                count = first_step
            steps[count, 0], steps[count, 1] = state, v
            step_costs[count, 0], step_costs[count, 1] = costs[state, 0] + lost, paid
            count += 1
            if lost == 0 and skip_ties:
                break
    return steps[:count].copy(), step_costs[:count].copy()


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
