"""Search over orders for many variables: insertion moves to a local optimum, then kicks to leave it.

A kick reverses one edge, taking the child's ancestors along so that it keeps its other parents. Only the variables that
this disturbs are moved again, and the result is kept unless it is worse. Draws go by position in the order, so names
decide nothing but exact ties.
"""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from causalorder.discovery.search import kernels
from causalorder.discovery.search.found import Found
from causalorder.discovery.search.kernels import FINISHED, NOBODY, ROWS, UNSCORED, WORK, State, Table
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.runtime import progress
from causalorder.runtime.compiled import kernel
from causalorder.runtime.deadline import Deadline, OutOfBudget
from causalorder.scoring.continuous import TIE
from causalorder.scoring.data import Score

_PATIENCE = 2
"""In prices of an edge. A slide that has lost this much seldom wins it back, and meets the largest families."""


class Room(NamedTuple):
    """What the search may use between two looks at the clock, and for its table. Neither changes the result."""

    work: int = 50_000_000
    """In multiplications: about a twentieth of a second."""
    table_cells: int = 40_000_000
    """Five bytes each."""


_USUAL_ROOM = Room()


def search_by_insertion(
    score: Score,
    precedence: Flags,
    margins: Floats,
    *,
    tries: int,
    deadline: Deadline,
    seed: int = 0,
    start: Indices | None = None,
    room: Room = _USUAL_ROOM,
) -> Found:
    """The best order found, stopping once `tries` kicks in a row have found no better one.

    ``margins[a, b]`` is the fall in cost from having a before b, rather than after.
    """
    model = score.model
    if start is None:
        plain = model.starts[: len(precedence)]
        start = _chain_order(np.ascontiguousarray(model.gram[plain][:, plain]), precedence)
    with progress.task("Searching orders") as advance:
        search = _Search(score, start, precedence | precedence.T, margins, deadline, room, advance)
        try:
            search.run(tries, np.random.default_rng(seed))
        except OutOfBudget:
            return search.found(finished=False)
    return search.found(finished=True)


class _Search:
    """The current state, the best one so far, and the table of families that both point into."""

    def __init__(
        self,
        score: Score,
        order: Indices,
        ordered: Flags,
        margins: Floats,
        deadline: Deadline,
        room: Room,
        advance: progress.Advance,
    ) -> None:
        self.score, self.ordered, self.margins = score, ordered, margins
        self.deadline, self.room, self.advance = deadline, room, advance
        size, owners = len(order), score.model.owners
        self.twins = np.arange(size)
        self.twins[owners] = np.arange(len(owners))
        codes = np.random.default_rng(0).integers(1 << 62, size=len(owners) + size)
        self.table = table = _empty_table(max(min(256 * size, room.table_cells // len(owners)), 4 * size), codes, size)
        table.terms[:size], table.credits[:size] = score.required, np.nan
        table.keys[:size] = codes[-size:] ^ np.bitwise_xor.reduce(score.required * codes[:-size], axis=1)
        table.costs[:size], table.counters[ROWS] = 0.0, size
        kernels.index_rows(table.slots, table.keys, size)
        self.state = State(
            order.copy(), 2 * np.argsort(order), np.arange(size), np.ones(size, bool), np.full(size, NOBODY)
        )
        self.best = self.state
        self.has_scores, self.last_emptied = margins.any(), b""

    def run(self, tries: int, rng: np.random.Generator) -> None:
        for child in range(len(self.twins)):
            self._check_in()
            self.table.costs[child] = self.score.cost(child, self.table.terms[child], self.table.changes[child])
        patience = _PATIENCE * (self.score.model.per_feature + self.score.model.per_term)
        self._descend(2 * patience)
        self.best = deepcopy(self.state)
        least, failures = self._cost(), 0
        while failures < tries:
            _kick(self.state, self.table.terms, self.score.model.owners, self.ordered, rng.random(2))
            self._descend(patience)
            cost = self._cost()
            source, copy = (self.state, self.best) if cost < least + TIE else (self.best, self.state)
            copy.order[:], copy.places[:], copy.rows[:] = source[:3]
            least, failures = (cost, 0) if cost < least - TIE else (least, failures + 1)
            self.advance(1)
        self.best = self.state
        while True:  # until no variable at all has a better position
            self.state.waiting[:] = True
            self._descend(np.inf)
            if (cost := self._cost()) > least - TIE:
                return
            least = cost

    def found(self, *, finished: bool) -> Found:
        rows = self.best.rows
        cost = self.table.costs[rows].sum() - np.nansum(self.table.credits[rows])
        return Found(self.best.order, self.table.terms[rows], float(cost), finished)

    def _cost(self) -> float:
        rows, places = self.state.rows, self.state.places
        text = np.vdot(self.margins, places[:, None] < places) / 2 if self.has_scores else 0.0
        return (self.table.costs[rows] - self.table.credits[rows]).sum() - text

    def _descend(self, patience: float) -> None:
        while True:
            self._check_in()
            table, counters = self.table, self.table.counters
            counters[WORK], counters[UNSCORED] = self.room.work, NOBODY
            pieces = self.score.model, table, self.state, self.twins, self.ordered, self.margins
            if kernels.descend(*pieces, patience) == FINISHED:
                return
            if counters[UNSCORED] != NOBODY:
                row = counters[ROWS] - 1
                table.costs[row] = self.score.cost(counters[UNSCORED], table.terms[row], table.changes[row])
            if counters[ROWS] == len(table.costs):
                self._make_room()

    def _check_in(self) -> None:
        self.advance(0)
        self.deadline.check()

    def _make_room(self) -> None:
        """Double the table. Once it is large, forget the families not in use, unless one move needs them all."""
        old, size = self.table, len(self.state.order)
        kept, capacity = np.arange(len(old.costs)), 2 * len(old.costs)
        if 2 * old.terms.size > self.room.table_cells and self.last_emptied != self._signature():
            kept, capacity = np.union1d(self.state.rows, self.best.rows), len(old.costs)
            self.last_emptied = self._signature()
            self.state.rows[:], self.best.rows[:] = np.searchsorted(kept, [self.state.rows, self.best.rows])
        self.table = new = _empty_table(capacity, old.codes, size)
        count = len(kept)
        new.terms[:count], new.changes[:count], new.keys[:count] = old.terms[kept], old.changes[kept], old.keys[kept]
        new.costs[:count], new.credits[:count] = old.costs[kept], old.credits[kept]
        new.counters[ROWS] = count
        kernels.index_rows(new.slots, new.keys, count)

    def _signature(self) -> bytes:
        return self.table.keys[self.state.rows].tobytes() + self.state.waiting.tobytes() + self.state.order.tobytes()


def _empty_table(capacity: int, codes: Indices, size: int) -> Table:
    shape = capacity, len(codes) - size
    return Table(
        np.empty(shape, bool),
        np.empty(shape, np.float32),
        np.empty(capacity),
        np.empty(capacity),
        np.empty(capacity, np.int64),
        np.full(1 << (2 * capacity - 1).bit_length(), NOBODY),
        codes,
        np.zeros(3, np.int64),
    )


@kernel
def _kick(state: State, terms: Flags, owners: Indices, ordered: Flags, draw: Floats) -> None:
    """Mark a child, and its ancestors after one of its parents, to be pulled before that parent."""
    order, places, rows, _, pulled = state
    child = order[int(draw[0] * len(order))]
    parents, count = np.empty(len(owners), np.int64), 0
    for term in range(len(owners)):
        if terms[rows[child], term] and not ordered[child, owners[term]]:
            parents[count] = places[owners[term]] // 2
            count += 1
    first = int(draw[1] * (places[child] // 2))
    for a in range(count):
        rank = 0
        for b in range(count):
            rank += (parents[b], b) < (parents[a], a)
        if rank == int(draw[1] * count):
            first = parents[a]
    if order[first] == child:
        return
    pulled[child] = order[first]
    for position in range(places[child] // 2, first, -1):
        later = order[position]
        if pulled[later] == NOBODY:
            continue
        for other in range(len(order)):
            if ordered[later, other] and 2 * first < places[other] < places[later]:
                pulled[other] = order[first]
        for term in range(len(owners)):
            if terms[rows[later], term] and places[owners[term]] > 2 * first:
                pulled[owners[term]] = order[first]


@kernel
def _chain_order(correlation: Floats, precedence: Flags) -> Indices:
    """Start with the most correlated variable, and keep adding the one that those placed explain best."""
    size = len(correlation)
    order, factor = np.empty(size, np.int64), np.zeros((size, size))
    blockers, unexplained = np.zeros(size, np.int64), np.empty(size)
    for a in range(size):
        unexplained[a] = 1.01  # a little ridge, for when the variables outnumber the rows
        for b in range(size):
            blockers[b] += precedence[a, b]
            unexplained[a] -= 1e-3 * correlation[a, b] ** 2 / size
    for position in range(size):
        chosen = -1
        for a in range(size):
            if blockers[a] == 0 and (chosen < 0 or unexplained[a] < unexplained[chosen] - 1e-12):
                chosen = a
        order[position], blockers[chosen] = chosen, -1
        for earlier in range(position):
            overlap = factor[earlier, chosen]
            for a in range(size):
                factor[position, a] += overlap * factor[earlier, a]
        scale = 1 / np.sqrt(max(unexplained[chosen], 1e-3))
        for a in range(size):
            factor[position, a] = (correlation[chosen, a] - factor[position, a]) * scale
            unexplained[a] -= factor[position, a] ** 2
            blockers[a] -= precedence[chosen, a]
    return order
