"""The rule that tells best orders from the rest, one step at a time.

An order is best exactly when it keeps the *firm* pairs, and loses least within each *block*: a group of variables
held together by pairs that are still open. Whether a variable can start (or end) a best order of some set then depends
only on that set, which is what listing, counting and sampling all build on. Sets are integers, as in `bitsets`.

A block's least loss is a memoised recursion over its subsets. It is exact on every subset that a best order passes
through, and may overestimate elsewhere, which does no harm. Where that recursion is too long, as for a large symmetric
cycle, the block's steps can be handed in as a *chart*. A chart knows only whole prefixes and suffixes, so variables
must then be taken from one end throughout.
"""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from causalorder.numerics import bitsets
from causalorder.orders.margins import Matrix
from causalorder.runtime.deadline import Deadline, OutOfBudget

_LARGEST_BLOCK = 400  # the recursion is as deep as the block is large

Chart = list[tuple[int, int]]
"""Every step of a block's best orders: the set of one variable, and the set that is unplaced after it."""


class Ties:
    """The best orders, given the pairs that are `firm` (row before column). Every other untied pair is open."""

    def __init__(
        self,
        margins: Matrix,
        firm: NDArray[np.bool_],
        tolerance: float,
        deadline: Deadline,
        *,
        most: float = math.inf,
        charts: Sequence[Chart] = (),
    ) -> None:
        self.size = n = len(margins)
        self.everything = (1 << n) - 1
        self._tolerance, self._deadline, self._most = tolerance, deadline, most
        successors, predecessors = bitsets.to_masks(firm), bitsets.to_masks(firm.T)
        self.after = bitsets.descendants(successors, predecessors)
        self.before = bitsets.descendants(predecessors, successors)
        untied = bitsets.to_masks(margins != 0)
        self.neighbours = [untied[v] | self.after[v] | self.before[v] for v in range(n)]
        self._checks = {
            first: [(1 << v, 1 << v | blockers[v]) for v in range(n)]
            for first, blockers in ((True, self.before), (False, self.after))
        }
        self.blocks = []
        if any(open_pairs := [untied[v] & ~self.after[v] & ~self.before[v] for v in range(n)]):
            groups = bitsets.strong_components(
                [successors[v] | open_pairs[v] for v in range(n)], [predecessors[v] | open_pairs[v] for v in range(n)]
            )
            self.blocks = [group for group in groups if group & group - 1]
        self._rivals: dict[int, list[tuple[int, float]]] = {}
        self._least = {0: 0.0}
        self._ends: dict[tuple[int, bool], int] = {}
        self.is_charted = bool(charts)
        charted = [self._read(chart) for chart in charts]
        self.blocks = [block for block in self.blocks if not block & sum(charted)]
        for block in self.blocks:
            self._solve(block, margins)
        self.blocks += charted
        self.in_blocks = sum(self.blocks)
        self._deadline, self._most = Deadline(), math.inf

    def ends(self, within: int, *, first: bool) -> int:
        """The variables that can start (or else finish) a best order of the set."""
        free = sum([bit for bit, with_blockers in self._checks[first] if within & with_blockers == bit])
        if free & self.in_blocks:
            for block in self.blocks:
                if free & block:
                    free &= ~block | self._block_ends(within & block, first)
        return free

    def orders(self) -> Iterator[tuple[int, ...]]:
        """Every best order, lazily, in lexicographic order."""
        order: list[int] = []
        unplaced = self.everything
        untried = [self.ends(unplaced, first=True)]
        while untried:
            if not unplaced:
                yield tuple(order)
            if untried[-1]:
                bit = untried[-1] & -untried[-1]
                untried[-1] ^= bit
                unplaced ^= bit
                order.append(bit.bit_length() - 1)
                untried.append(self.ends(unplaced, first=True))
            else:
                untried.pop()
                unplaced |= 1 << order.pop() if order else 0

    def any_order(self, rng: random.Random) -> list[int]:
        """A best order drawn at random, though not uniformly."""
        order, unplaced = [], self.everything
        while unplaced:
            order.append(rng.choice(list(bitsets.members(self.ends(unplaced, first=True)))))
            unplaced ^= 1 << order[-1]
        return order

    def _read(self, chart: Chart) -> int:
        block = max(bit | rest for bit, rest in chart)
        for bit, rest in chart:
            for key in ((bit | rest, True), (block ^ rest, False)):
                self._ends[key] = self._ends.get(key, 0) | bit
        for v in bitsets.members(block):
            self.neighbours[v] |= block
        return block

    def _solve(self, block: int, margins: Matrix) -> None:
        nodes = list(bitsets.members(block))
        if len(nodes) > _LARGEST_BLOCK:
            raise OutOfBudget
        for v, row in zip(nodes, margins[nodes][:, nodes].tolist(), strict=True):
            self._rivals[1 << v] = [(1 << u, margin) for u, margin in zip(nodes, row, strict=True) if margin]
        self._least_loss(block)

    def _moves(self, within: int, first: bool) -> Iterator[tuple[int, float]]:
        """Each variable that might be put at this end, with the margins that it would lose there."""
        blockers = self.before if first else self.after
        for v in bitsets.members(within):
            if not blockers[v] & within:
                lost = won = 0.0
                for rival, margin in self._rivals[1 << v]:
                    if rival & within:
                        if margin > 0:
                            won += margin
                        else:
                            lost -= margin
                if not first:
                    lost, won = won, lost
                if lost <= won + 1000 * self._tolerance:  # or else it would do better at the other end
                    yield 1 << v, lost

    def _least_loss(self, within: int) -> float:
        if (least := self._least.get(within)) is None:
            self._deadline.check()
            if len(self._least) > self._most:
                raise OutOfBudget
            moves = []
            for bit, lost in self._moves(within, True):
                if not lost:  # nothing is against putting it first
                    moves = [(bit, lost)]
                    break
                moves.append((bit, lost))
            least = math.inf
            for bit, lost in moves:
                if lost < least:
                    least = min(least, lost + self._least_loss(within ^ bit))
            self._least[within] = least
        return least

    def _block_ends(self, within: int, first: bool) -> int:
        if (ends := self._ends.get((within, first))) is None:
            most = self._least_loss(within) + self._tolerance
            ends = self._ends[within, first] = sum(
                bit
                for bit, lost in self._moves(within, first)
                if lost <= most and lost + self._least_loss(within ^ bit) <= most
            )
        return ends
