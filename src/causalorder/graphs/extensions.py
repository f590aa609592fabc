"""The arrows shared by every DAG that extends a partly directed graph and keeps some known orderings.

Meek's rules miss some of these when an ordering joins variables that no edge does. A DAG is built from the end: a node
may go last if nothing left must follow it, and its edges can all point into it without a new collider (Dor and Tarsi
1992). Taking a node away never stops another from going last. So `b` can come after `a` exactly if it can be taken
while `a` is held back, and one pass over the graph for each `a` finds all such `b`.
"""

from collections.abc import Container, Sequence
from itertools import combinations

from causalorder.graphs.meek import Arrow, PartialGraph, Triple
from causalorder.numerics.bitsets import members


def forced_arrows(graph: PartialGraph, later: Sequence[int], unsure: Container[Triple] = ()) -> set[Arrow]:
    """The undirected edges that can point only one way, or none if there is no DAG at all.

    ``later[v]`` is the set that must follow v, by an arrow or a known ordering. An `unsure` triple may be a collider.
    """

    def can_go_last(node: int, left: int) -> bool:
        if later[node] & left:
            return False
        loose = graph.undirected[node] & left
        neighbours = members(loose | graph.parents[node] & left) if loose else ()
        return all(
            graph.adjacent[a] >> b & 1 or not (1 << a | 1 << b) & loose or (a, node, b) in unsure
            for a, b in combinations(neighbours, 2)
        )

    def taken_from(candidates: list[int], held: int = 0) -> list[int]:
        left = held | sum(1 << node for node in candidates)
        taken: list[int] = []
        while True:
            count = len(taken)
            for node in candidates:
                if left >> node & 1 and can_go_last(node, left):
                    left ^= 1 << node
                    taken.append(node)
            if len(taken) == count:
                return taken

    from_last = taken_from(list(range(len(later))))
    if len(from_last) < len(later):
        return set()
    forced = set()
    for position, node in enumerate(from_last):
        earlier = from_last[position + 1 :]
        if rivals := set(members(graph.undirected[node])).intersection(earlier):
            forced |= {(rival, node) for rival in rivals.difference(taken_from(earlier, held=1 << node))}
    return forced
