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

from causalorder.discovery.skeleton import Skeleton
from causalorder.graphs.extensions import forced_arrows
from causalorder.graphs.meek import Arrow, PartialGraph, Triple
from causalorder.numerics.bitsets import descendants, members, to_masks


@dataclass(frozen=True)
class Orientation:
    """The graph, the edges in conflict (both ways), and the colliders that the knowledge forbade."""

    pdag: NDArray[np.bool_]
    conflicts: NDArray[np.bool_]
    overruled: NDArray[np.int32]


def orient(skeleton: Skeleton, colliders: NDArray[np.int32]) -> Orientation:
    """Direct what can be directed. The arrows that knowledge forces must form no cycle: see `break_forced_cycles`."""
    pdag = skeleton.adjacent & skeleton.allowed
    permitted = skeleton.allowed[colliders[:, ::2], colliders[:, 1:2]].all(axis=1)
    heads = np.zeros_like(pdag)
    heads[colliders[permitted, ::2], colliders[permitted, 1:2]] = True
    graph = PartialGraph(pdag, _Unsure(skeleton))
    earlier = (pdag & ~pdag.T) | skeleton.precedence
    conflicts = np.zeros_like(pdag)
    proposed = {(a, b) for a, b in np.argwhere(heads & pdag.T).tolist()}
    latest: set[Arrow] | None = None
    while True:
        accepted = _admit(proposed, graph, earlier, conflicts)
        proposed = graph.implied(None if latest is None else accepted) or _along_paths(graph, earlier)
        if not proposed and skeleton.has_orderings and not conflicts.any():
            proposed = forced_arrows(graph, to_masks(earlier), _Unsure(skeleton))
        latest = accepted
        if not proposed:
            return Orientation(graph.matrix(), conflicts, colliders[~permitted])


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
