"""PC's first half: which pairs are adjacent, and what separates the others.

Level by level, each edge is tested given every set of that size among the possible parents of either end, as they stood
when the level began (Colombo and Maathuis 2014). A level counts only once it is complete, so a search that runs out of
time equals one with a smaller `max_depth`. The cost is exponential in the largest number of neighbours.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from causalorder.answers.knowledge import Knowledge, Pair
from causalorder.discovery.independence.base import IndependenceTest
from causalorder.discovery.scan import Level, load_kernels, scan
from causalorder.errors import InputError
from causalorder.runtime.deadline import Deadline

_EDGES_DUE, _SETS_DUE = 0.75, 0.9
"""Shares of the time limit. What is left goes to the colliders."""


class Skeleton:
    """The adjacencies among `names`, found on construction.

    Attributes:
        adjacent: Symmetric. Required edges are in it, and pairs forbidden both ways are not.
        allowed, required, precedence: The knowledge, as matrices.
        has_orderings: Whether it orders some pair other than by tiers or an edge, which Meek's rules do not exhaust.
        p_values: Each pair's highest p-value so far, or -1.
        sizes, starts, pool: The set behind that p-value, where it separates, is ``pool[start : start + size]``.
            Elsewhere the size is -1.
        failures: For each pair ``x < y``, the tests that could not be computed.
        depth: The size of the largest conditioning sets that were tried.
        stopped_by: What ended the search while there were sets left to try: "time", "max_depth", "rows" or None.
    """

    def __init__(
        self,
        test: IndependenceTest,
        names: Sequence[str],
        knowledge: Knowledge,
        *,
        alpha: float,
        max_depth: int,
        time_limit: float,
    ) -> None:
        self.test, self.names, self.alpha = test, names, alpha
        self.allowed, self.required = knowledge.allowed_edges(names), knowledge.required_edges(names)
        self.precedence = knowledge.precedence(names)
        self.has_orderings = bool(knowledge.before)
        self.adjacent = self.allowed | self.allowed.T
        shape = self.adjacent.shape
        self.p_values, self.failures = np.full(shape, -1.0), np.zeros(shape, dtype=np.int64)
        self.sizes, self.starts = np.full(shape, -1, dtype=np.int32), np.zeros(shape, dtype=np.int64)
        self.pool = np.zeros(0, dtype=np.int32)
        self.tests = self.depth = 0
        self.stopped_by: str | None = None
        self._max_depth = max_depth
        load_kernels(test)  # before the clock starts
        self.deadline = Deadline(time_limit)
        self._sets_due = self.deadline.share(_SETS_DUE)
        self._remove_edges(self.deadline.share(_EDGES_DUE))

    def separating_set(self, x: int, y: int) -> list[int] | None:
        """The set that separates `x` and `y` with the highest p-value, or None."""
        start, size = self.starts[x, y], self.sizes[x, y]
        return None if size < 0 else self.pool[start : start + size].tolist()

    def sharing_a_neighbour(self) -> NDArray[np.bool_]:
        """True for the two ends of each unshielded triple."""
        linked = np.zeros_like(self.adjacent)
        for node, neighbours in enumerate(self.adjacent):
            linked[node] = self.adjacent[neighbours].any(axis=0)
        return linked & ~self.adjacent & ~np.eye(len(linked), dtype=bool)

    def improve_separating_sets(self) -> None:
        """For the ends of unshielded triples, look among their final neighbours for a set with a higher p-value.

        The smallest separating set often leaves out the middle of a weak chain, which would make it a collider. The
        set with the highest p-value does so far less (Ramsey 2016).
        """
        ends, candidates = self.sharing_a_neighbour(), self._possible_parents()
        largest = int(candidates[ends.any(axis=1)].sum(axis=1).max(initial=-1))
        tried = self.sizes.copy()  # every set up to this size has been
        for size in range(min(largest, self.depth if self.stopped_by else self._max_depth, self.test.deepest) + 1):
            if (level := scan(self.test, ends & (tried < size), candidates, size, self._sets_due)) is None:
                self.stopped_by = "time"
                return
            self._record(level)

    def _remove_edges(self, deadline: Deadline) -> None:
        for size in range(len(self.names)):
            wanted, candidates = self.adjacent & (self.sizes < 0), self._possible_parents()
            if not (wanted & (candidates.sum(axis=1)[:, None] - candidates >= size)).any():
                return
            if size > min(self._max_depth, self.test.deepest):
                self.stopped_by = "max_depth" if size > self._max_depth else "rows"
                return
            if (level := scan(self.test, wanted, candidates, size, deadline)) is None:
                if size == 0:
                    raise InputError("The time limit is too short to test each pair even once; raise it.")
                self.stopped_by = "time"
                return
            self._record(level)
            self.failures[level.x, level.y] += level.failures
            self.adjacent &= (self.sizes < 0) | self.required | self.required.T
            self.depth = size

    def _possible_parents(self) -> NDArray[np.bool_]:
        return self.adjacent & self.allowed.T

    def _record(self, level: Level) -> None:
        self.tests += level.tests
        better = level.p_values > self.p_values[level.x, level.y]
        x, y = level.x[better], level.y[better]
        self.p_values[x, y] = self.p_values[y, x] = level.p_values[better]
        separates = better & (level.p_values > self.alpha)
        x, y, size = level.x[separates], level.y[separates], level.sets.shape[1]
        self.sizes[x, y] = self.sizes[y, x] = size
        if size:
            self.starts[x, y] = self.starts[y, x] = len(self.pool) + size * np.arange(len(x))
            self.pool = np.append(self.pool, level.sets[separates])


class SeparatingSets(Mapping[Pair, frozenset[str]]):
    """For each pair that a test separated, the conditioning set. A pair can be looked up in either order."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._names = skeleton.names
        self._index = {name: i for i, name in enumerate(skeleton.names)}
        self._sizes = np.where(skeleton.allowed | skeleton.allowed.T, skeleton.sizes, -1)
        self._starts, self._pool = skeleton.starts, skeleton.pool

    def __getitem__(self, pair: Pair) -> frozenset[str]:
        x, y = (self._index[name] for name in pair)
        if self._sizes[x, y] < 0:
            raise KeyError(pair)
        return frozenset(self._names[z] for z in self._pool[self._starts[x, y] :][: self._sizes[x, y]])

    def __iter__(self) -> Iterator[Pair]:
        return ((self._names[x], self._names[y]) for x, y in np.argwhere(np.triu(self._sizes >= 0)).tolist())

    def conditional(self) -> Iterator[tuple[Pair, frozenset[str]]]:
        """The items whose set is not empty."""
        pairs = ((self._names[x], self._names[y]) for x, y in np.argwhere(np.triu(self._sizes > 0)).tolist())
        return ((pair, self[pair]) for pair in pairs)

    def __len__(self) -> int:
        return int((self._sizes >= 0).sum()) // 2

    def __repr__(self) -> str:
        return repr(dict(self)) if len(self) <= 50 else f"<separating sets of {len(self):,} pairs>"
