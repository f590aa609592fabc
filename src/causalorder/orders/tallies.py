"""Exact distributions over the best orders: of a variable's predecessors, and of sums over pairs.

Either can have exponentially many values. Both then raise `OutOfBudget`, and the caller samples instead.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from causalorder.numerics import bitsets
from causalorder.orders.counting import Counts, Cut, race
from causalorder.runtime.deadline import Deadline, OutOfBudget

_MOST_SETS = 300_000  # a few seconds; sampling is quicker beyond
_MOST_TERMS = 5_000_000  # likewise


def predecessor_shares(counts: Counts, v: int) -> dict[int, float]:
    """The share of best orders in which exactly this set comes before variable `v`, for each set that occurs."""
    ties, bit = counts.ties, 1 << v
    inevitable, optional = ties.before[v] & ~ties.in_blocks, ~ties.in_blocks & ~bit
    remainders, seen, pending = [], {ties.everything}, [ties.everything]
    while pending:
        within = pending.pop()
        firsts = ties.ends(within, first=True)
        if firsts & bit:
            remainders.append(within ^ bit)
        if forced := firsts & inevitable:  # it is in every set, so when it is placed makes no difference
            firsts = forced & -forced
        if len(seen) > _MOST_SETS or 1 << (firsts & optional).bit_count() > _MOST_SETS:
            raise OutOfBudget
        for u in bitsets.members(firsts & ~bit):
            if (rest := within ^ 1 << u) not in seen:
                seen.add(rest)
                pending.append(rest)
    prefixes = [ties.everything ^ bit ^ rest for rest in remainders]
    counts.learn(prefixes, 2 * _MOST_SETS, from_first=False)  # what is left of a prefix is then another prefix
    counts.learn(remainders, 2 * _MOST_SETS, from_first=True)
    total = counts[ties.everything]
    return {prefix: counts[prefix] * counts[rest] / total for prefix, rest in zip(prefixes, remainders, strict=True)}


def tally_shares(counts: Counts, points: Mapping[tuple[int, int], int]) -> dict[int, float]:
    """The distribution of the sum of ``points[a, b]`` over the pairs that an order has as a before b."""
    ties = counts.ties
    certain = 0
    neighbours = list(ties.neighbours)
    earned: dict[tuple[int, Cut], list[tuple[int, int]]] = defaultdict(list)
    for (a, b), value in points.items():
        if ties.after[a] >> b & 1:
            certain += value
        elif not ties.before[a] >> b & 1:
            # Joining the pair keeps it in one part until one of the two is taken off an end.
            neighbours[a] |= 1 << b
            neighbours[b] |= 1 << a
            earned[a, Cut.FIRST].append((1 << b, value))
            earned[b, Cut.LAST].append((1 << a, value))
    if not earned:
        return {certain: 1.0}
    _, plan = race([replace(counts.cutter, neighbours=neighbours)], [ties.everything], {}, _MOST_SETS, Deadline())
    counts.learn(list(plan), _MOST_SETS, from_first=counts.cutter.from_first)
    nothing = {0: 1.0}
    tallies: dict[int, dict[int, float]] = {}
    terms = 0
    for within, (cut, children) in plan.items():
        tally: dict[int, float] = nothing if cut is Cut.APART else {}
        for child in children:
            if cut is Cut.APART:
                shifts, tally = tally, {}
            else:
                pairs = earned.get(((within ^ child).bit_length() - 1, cut), ())
                shifts = {sum(value for other, value in pairs if other & child): counts[child] / counts[within]}
            inner = tallies.get(child, nothing)
            if (terms := terms + len(shifts) * len(inner)) > _MOST_TERMS:
                raise OutOfBudget
            for shift, weight in shifts.items():
                for value, share in inner.items():
                    tally[shift + value] = tally.get(shift + value, 0.0) + weight * share
        tallies[within] = tally
    return {certain + value: share for value, share in tallies[ties.everything].items()}
