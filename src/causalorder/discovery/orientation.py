"""PC's second half: arrows from knowledge, then from colliders, then from Meek's rules.

Arrows are proposed in rounds, and all those of a round are judged together, so none wins by coming first. An edge that
is proposed both ways, or whose arrow would lie on a cycle, is a conflict: it stays, undirected, and implies nothing.
"""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from causalorder.bitsets import descendants, members, to_masks
from causalorder.compiled import kernel
from causalorder.discovery.skeleton import Skeleton
from causalorder.meek import Arrow, PartialGraph, Triple


@dataclass(frozen=True)
class Orientation:
    """The graph, the edges in conflict (both ways), and the colliders that the knowledge forbade."""

    pdag: NDArray[np.bool_]
    conflicts: NDArray[np.bool_]
    overruled: list[Triple]


def orient(skeleton: Skeleton) -> Orientation:
    """Direct what can be directed. The arrows that knowledge forces must form no cycle: see `break_forced_cycles`."""
    pdag = skeleton.adjacent & skeleton.allowed
    heads, blocked_by = np.zeros_like(pdag), np.full(pdag.shape, -1, dtype=np.int32)
    for middle in np.flatnonzero(skeleton.adjacent.sum(axis=1) > 1).tolist():
        neighbours = np.flatnonzero(skeleton.adjacent[middle])
        sets = skeleton.sizes, skeleton.starts, skeleton.pool
        _mark_colliders(middle, neighbours, skeleton.adjacent, skeleton.allowed, *sets, heads, blocked_by)
    graph = PartialGraph(pdag, _Unsure(skeleton))
    earlier = (pdag & ~pdag.T) | skeleton.precedence
    conflicts = np.zeros_like(pdag)
    proposed = {(a, b) for a, b in np.argwhere(heads & pdag.T).tolist()}
    latest: set[Arrow] | None = None
    while True:
        accepted = _admit(proposed, graph, earlier, conflicts)
        proposed = graph.implied(None if latest is None else accepted) or _along_paths(graph, earlier)
        latest = accepted
        if not proposed:
            return Orientation(graph.matrix(), conflicts, _clear_colliders(skeleton, blocked_by))


def break_forced_cycles(skeleton: Skeleton) -> list[Arrow]:
    """Remove, weakest first, edges whose only allowed direction closes a cycle. Gives them."""
    removed = []
    forced = skeleton.adjacent & ~skeleton.allowed.T & ~skeleton.precedence
    while forced.any():
        component = _components(forced | skeleton.precedence)
        cyclic = forced & (component[:, None] == component)
        if not cyclic.any():
            break
        a, b = divmod(int(np.argmax(np.where(cyclic, skeleton.p_values, -2.0))), len(forced))
        skeleton.adjacent[a, b] = skeleton.adjacent[b, a] = forced[a, b] = False
        removed.append((a, b))
    return removed


@dataclass(frozen=True)
class _Unsure(Container[Triple]):
    """A triple is surely no collider only if its middle is in the set that separates its ends."""

    skeleton: Skeleton

    def __contains__(self, triple: object) -> bool:
        assert isinstance(triple, tuple)
        return triple[1] not in (self.skeleton.separating_set(triple[0], triple[2]) or ())


def _components(arrows: NDArray[np.bool_]) -> NDArray[np.int32]:
    cells, size = np.flatnonzero(arrows), len(arrows)
    starts = np.searchsorted(cells, np.arange(size + 1) * size)
    sparse = csr_array((np.ones(len(cells)), cells % size, starts), shape=arrows.shape)
    return connected_components(sparse, connection="strong")[1]


def _admit(
    proposed: set[Arrow], graph: PartialGraph, earlier: NDArray[np.bool_], conflicts: NDArray[np.bool_]
) -> set[Arrow]:
    """Draw the arrows that clash with nothing, in `graph` and `earlier`, and mark the rest in `conflicts`."""
    accepted = {(a, b) for a, b in proposed if (b, a) not in proposed}
    if accepted:
        causes, effects = np.array(list(accepted)).T
        earlier[causes, effects] = True
        component = _components(earlier)
        earlier[causes, effects] = component[causes] != component[effects]
        accepted = {arrow for arrow in accepted if earlier[arrow]}
    for a, b in proposed:
        if (a, b) in accepted:
            graph.orient(a, b)
        else:
            graph.withdraw(a, b)
            conflicts[a, b] = conflicts[b, a] = True
    return accepted


def _along_paths(graph: PartialGraph, earlier: NDArray[np.bool_]) -> set[Arrow]:
    """Undirected edges whose ends are already ordered by a path of arrows and known orderings."""
    if not any(graph.undirected):
        return set()
    later = descendants(to_masks(earlier), to_masks(earlier.T))
    return {(a, b) for a, nodes in enumerate(later) for b in members(nodes & graph.undirected[a])}


def _clear_colliders(skeleton: Skeleton, blocked_by: NDArray[np.int32]) -> list[Triple]:
    """Of the forbidden colliders, those whose ends do become dependent given the middle."""
    by_size: dict[int, list[list[int]]] = {}
    for x, y in np.argwhere(blocked_by >= 0).tolist():
        question = [x, y, *(skeleton.separating_set(x, y) or ()), int(blocked_by[x, y])]
        by_size.setdefault(len(question) - 2, []).append(question)
    clear = []
    for size, questions in by_size.items():
        p_values = skeleton.test.p_values(skeleton.test.scores(np.array(questions, dtype=np.int32)), size)
        clear += [(q[0], q[-1], q[1]) for q, p in zip(questions, p_values, strict=True) if p <= skeleton.alpha]
    return sorted(clear)


@kernel
def _mark_colliders(
    middle: int,
    neighbours: NDArray[np.intp],
    adjacent: NDArray[np.bool_],
    allowed: NDArray[np.bool_],
    sizes: NDArray[np.int32],
    starts: NDArray[np.int64],
    pool: NDArray[np.int32],
    heads: NDArray[np.bool_],
    blocked_by: NDArray[np.int32],
) -> None:
    """``x -> middle <- y`` wherever x and y are separated by a set without the middle."""
    for x in neighbours:
        for y in neighbours:
            collides = x < y and not adjacent[x, y] and sizes[x, y] >= 0
            for k in range(sizes[x, y] if collides else 0):
                collides &= pool[starts[x, y] + k] != middle
            if collides and allowed[x, middle] and allowed[y, middle]:
                heads[x, middle] = heads[y, middle] = True
            elif collides:
                blocked_by[x, y] = middle
