"""Counting and sampling best orders without listing them.

A set of variables is broken down in one of two ways. If it falls into parts with no untied pair between them, the
parts are ordered on their own and interleaved in every way, which multiplies their counts by a multinomial. Otherwise
one variable is taken off an end, and the counts of what remains are added. Each set is broken down once, so the work
follows the number of distinct sets met: thousands, where the orders number 1e26.
"""

import random
from collections.abc import Iterable, Sequence
from enum import Enum
from math import comb

from causalorder import bitsets, progress
from causalorder.orders.deadline import Deadline, OutOfBudget
from causalorder.orders.ties import Ties


class Cut(Enum):
    """How a set is broken down."""

    FIRST = "a variable goes first"
    LAST = "a variable goes last"
    APART = "the parts interleave"


Plan = dict[int, tuple[Cut, list[int]]]
"""For each set of two or more variables, how it is cut and the sets that result."""


def extend_plan(
    plan: Plan, roots: Iterable[int], ties: Ties, neighbours: Sequence[int], most: int, deadline: Deadline
) -> list[int]:
    """Break down `roots` and all that they lead to. Returns the new sets, each after those that it leads to."""
    new: Plan = {}
    pending = list(roots)
    with progress.task("Counting the best orders") as advance:
        while pending:
            within = pending.pop()
            if within in plan or within in new or not within & within - 1:
                continue
            if len(new) % 64 == 63:
                deadline.check()
                advance(64)
                if len(new) > most:
                    raise OutOfBudget
            new[within] = cut = _cut(within, ties, neighbours)
            pending += cut[1]
    plan.update(new)
    return sorted(new, key=int.bit_count)


def _cut(within: int, ties: Ties, neighbours: Sequence[int]) -> tuple[Cut, list[int]]:
    if len(parts := bitsets.connected_parts(within, neighbours)) > 1:
        return Cut.APART, parts
    cut, ends = Cut.FIRST, ties.ends(within, first=True)
    # Many causes of one effect fall apart only from the far end, so work at whichever end offers fewer choices.
    if ends & ends - 1 and 0 < (lasts := ties.ends(within, first=False)).bit_count() < ends.bit_count():
        cut, ends = Cut.LAST, lasts
    return cut, [within ^ 1 << v for v in bitsets.members(ends)]


class Counts:
    """The exact number of best orders of the whole, and of any stretch of a best order."""

    def __init__(self, ties: Ties, most: int, deadline: Deadline) -> None:
        self.ties = ties
        self.plan: Plan = {}
        self._counts = dict.fromkeys([0, *(1 << v for v in range(ties.size))], 1)
        self.sets = self.learn([ties.everything], most, deadline)
        """The sets that the whole leads to, smallest first."""

    def __getitem__(self, within: int) -> int:
        return self._counts[within]

    def learn(self, roots: Iterable[int], most: int, deadline: Deadline) -> list[int]:
        """Count these sets too, meeting at most `most` new ones on the way."""
        counts = self._counts
        new = extend_plan(self.plan, roots, self.ties, self.ties.neighbours, most, deadline)
        for within in new:
            cut, children = self.plan[within]
            if cut is Cut.APART:
                count, size = 1, 0
                for part in children:
                    size += part.bit_count()
                    count *= counts[part] * comb(size, part.bit_count())
            else:
                count = sum([counts[child] for child in children])
            counts[within] = count
        return new

    def draw(self, rng: random.Random) -> list[int]:
        """One best order, each equally likely."""
        order = [0] * self.ties.size
        pending = [(self.ties.everything, list(range(self.ties.size)))]
        while pending:
            within, places = pending.pop()
            if len(places) == 1:
                order[places[0]] = within.bit_length() - 1
                continue
            cut, children = self.plan[within]
            if cut is Cut.APART:
                rng.shuffle(places)
                pending += [(part, sorted([places.pop() for _ in range(part.bit_count())])) for part in children]
                continue
            ticket = rng.randrange(self._counts[within]) if len(children) > 1 else 0
            for child in children:
                if (ticket := ticket - self._counts[child]) < 0:
                    break
            order[places.pop(0 if cut is Cut.FIRST else -1)] = (within ^ child).bit_length() - 1
            pending.append((child, places))
        return order
