"""Counting and sampling best orders without listing them.

A set of variables is broken down in one of two ways. If it falls into parts with no untied pair between them, the
parts are ordered on their own and interleaved in every way, which multiplies their counts by a multinomial. Otherwise
one variable is taken off an end, and the counts of what remains are added. Each set is broken down once, so the work
follows the number of distinct sets met: thousands, where the orders number 1e26.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import cycle
from math import comb

from causalorder.numerics import bitsets
from causalorder.orders.ties import Ties
from causalorder.runtime import progress
from causalorder.runtime.deadline import Deadline, OutOfBudget

_BATCH = 256  # sets between two looks at the clock: about a millisecond


class Cut(Enum):
    """How a set is broken down."""

    FIRST = "a variable goes first"
    LAST = "a variable goes last"
    APART = "the parts interleave"


class Ends(Enum):
    """The ends of a set that a count may take variables from."""

    EITHER = "either"
    FIRST_ONLY = "first only"


Plan = dict[int, tuple[Cut, list[int]]]
"""For each set of two or more variables, how it is cut and the sets that result."""


@dataclass(frozen=True)
class Cutter:
    """Breaks sets down, mostly from one end: keeping to an end is what makes the same sets recur."""

    ties: Ties
    neighbours: Sequence[int]
    from_first: bool
    may_switch: bool
    """Whether it may look at the other end of a set."""

    def steps(self, roots: Iterable[int], known: Plan, new: Plan) -> Iterator[None]:
        """Add to `new` the `roots` and all that they lead to, pausing every `_BATCH` sets."""
        pending = list(roots)
        while pending:
            within = pending.pop()
            if within not in new and within not in known and within & within - 1:
                new[within] = cut = self._cut(within)
                pending += cut[1]
                if not len(new) % _BATCH:
                    yield

    def _cut(self, within: int) -> tuple[Cut, list[int]]:
        if len(parts := bitsets.connected_parts(within, self.neighbours)) > 1:
            return Cut.APART, parts
        first, ends = self.from_first, self.ties.ends(within, first=self.from_first)
        # Many causes of one effect fall apart only from the far end, so take that when it has far fewer choices.
        if (ends & ends - 1 or not ends) and self.may_switch:
            others = self.ties.ends(within, first=not first)
            if not ends or 0 < 2 * others.bit_count() <= ends.bit_count():
                first, ends = not first, others
        return Cut.FIRST if first else Cut.LAST, [within ^ 1 << v for v in bitsets.members(ends)]


def race(
    cutters: Sequence[Cutter], roots: Sequence[int], known: Plan, most: int, deadline: Deadline
) -> tuple[Cutter, Plan]:
    """Let the cutters take turns, and return the first to finish with its new sets, smallest first."""
    plans: list[Plan] = [{} for _ in cutters]
    runners = [(cutter, plan, cutter.steps(roots, known, plan)) for cutter, plan in zip(cutters, plans, strict=True)]
    with progress.task("Counting the best orders") as advance:
        for cutter, plan, steps in cycle(runners):
            finished = next(steps, plan) is plan
            if len(plan) > most:
                break
            if finished:
                return cutter, {within: plan[within] for within in sorted(plan, key=int.bit_count)}
            deadline.check()
            advance(_BATCH)
    raise OutOfBudget


class Counts:
    """The exact number of best orders of the whole, and of any stretch of a best order."""

    def __init__(self, ties: Ties, most: int, deadline: Deadline, *, ends: Ends = Ends.EITHER) -> None:
        self.ties = ties
        self.plan: Plan = {}
        self._counts = dict.fromkeys([0, *(1 << v for v in range(ties.size))], 1)
        if ends is Ends.FIRST_ONLY:
            cutters = [Cutter(ties, ties.neighbours, from_first=True, may_switch=False)]
        else:  # one end is often many times cheaper than the other, and nothing tells which in advance
            cutters = [Cutter(ties, ties.neighbours, first, may_switch=not ties.is_charted) for first in (True, False)]
        self.cutter, plan = race(cutters, [ties.everything], {}, most, deadline)
        self.sets = list(plan)
        """The sets that the whole leads to, smallest first."""
        self._add(plan)

    def __getitem__(self, within: int) -> int:
        return self._counts[within]

    def learn(self, roots: Sequence[int], most: int, *, from_first: bool) -> None:
        """Count these sets too, meeting at most `most` new ones on the way."""
        self._add(race([replace(self.cutter, from_first=from_first)], roots, self.plan, most, Deadline())[1])

    def _add(self, plan: Plan) -> None:
        counts = self._counts
        for within, (cut, children) in plan.items():
            if cut is Cut.APART:
                count, size = 1, 0
                for part in children:
                    size += part.bit_count()
                    count *= counts[part] * comb(size, part.bit_count())
            else:
                count = sum([counts[child] for child in children])
            counts[within] = count
        self.plan.update(plan)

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
