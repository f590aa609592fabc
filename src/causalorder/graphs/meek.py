"""Meek's rules: the arrows that follow from those already drawn, if there is to be no cycle and no new collider.

Matrices are boolean: row causes column, and an undirected edge is True both ways. Each node's neighbours are the bits
of one integer, and after an arrow only the edges near it are looked at again, so the cost follows the edges.

Meek (1995), Causal inference and causal explanation with background knowledge.
"""

from collections.abc import Container, Iterable

import numpy as np
from numpy.typing import NDArray

from causalorder.numerics.bitsets import members, to_masks, to_matrix

Arrow = tuple[int, int]
Triple = tuple[int, int, int]
"""``(end, middle, end)``, the lower end first."""


class PartialGraph:
    """A graph whose undirected edges are being oriented.

    An unshielded triple that is not drawn as a collider is taken to be none, unless it is among `unsure`.
    """

    def __init__(self, pdag: NDArray[np.bool_], unsure: Container[Triple] = ()) -> None:
        pdag = np.asarray(pdag, dtype=bool)
        rows, columns = to_masks(pdag), to_masks(pdag.T)
        self.adjacent = [out | into for out, into in zip(rows, columns, strict=True)]
        self.undirected = [out & into for out, into in zip(rows, columns, strict=True)]
        self.children = [out & ~into for out, into in zip(rows, columns, strict=True)]
        self.parents = [into & ~out for out, into in zip(rows, columns, strict=True)]
        self._unsure = unsure

    def withdraw(self, a: int, b: int) -> None:
        """Keep `a` and `b` adjacent, but let no rule orient their edge or rely on its direction."""
        for nodes in (self.undirected, self.children, self.parents):
            nodes[a] &= ~(1 << b)
            nodes[b] &= ~(1 << a)

    def orient(self, cause: int, effect: int) -> None:
        """Draw ``cause -> effect``."""
        self.withdraw(cause, effect)
        self.children[cause] |= 1 << effect
        self.parents[effect] |= 1 << cause

    def implied(self, latest: Iterable[Arrow] | None = None) -> set[Arrow]:
        """The arrows that one step of the rules gives: anywhere, or near the `latest` arrows."""
        near = (1 << len(self.adjacent)) - 1 if latest is None else 0
        for cause, effect in latest or ():
            near |= 1 << cause | 1 << effect | self.children[effect]
        arrows: set[Arrow] = set()
        for node in members(near):
            for other in members(self.undirected[node] & ~(near & ((1 << node) - 1))):
                arrows.update((a, b) for a, b in ((node, other), (other, node)) if self._follows(a, b))
        return arrows

    def matrix(self) -> NDArray[np.bool_]:
        """The adjacency matrix. A withdrawn edge is True both ways."""
        rows = [around & ~into for around, into in zip(self.adjacent, self.parents, strict=True)]
        return to_matrix(rows, len(rows))

    def _follows(self, a: int, b: int) -> bool:
        if not self.parents[a] and not self.parents[b]:
            return False
        return self._rule_1(a, b) or self._rule_2(a, b) or self._rule_3(a, b) or self._rule_4(a, b)

    def _passes_through(self, end: int, middle: int, others: int) -> bool:
        """Whether ``end - middle - other`` is known to be an unshielded non-collider for one of `others`."""
        apart = others & ~self.adjacent[end] & ~(1 << end)
        return any((min(end, other), middle, max(end, other)) not in self._unsure for other in members(apart))

    def _rule_1(self, a: int, b: int) -> bool:
        """``c -> a - b``, with c and b apart."""
        return self._passes_through(b, a, self.parents[a])

    def _rule_2(self, a: int, b: int) -> bool:
        """``a -> c -> b``."""
        return bool(self.children[a] & self.parents[b])

    def _rule_3(self, a: int, b: int) -> bool:
        """``a - c -> b`` and ``a - d -> b``, with c and d apart."""
        between = self.undirected[a] & self.parents[b]
        return any(self._passes_through(c, a, between) for c in members(between))

    def _rule_4(self, a: int, b: int) -> bool:
        """``a - c -> d -> b``, with a next to d, and c and b apart."""
        between = self.adjacent[a] & self.parents[b]
        return any(self._passes_through(b, a, self.undirected[a] & self.parents[d]) for d in members(between))


def apply_meek_rules(pdag: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Orient all that the four rules can. Some DAG must extend `pdag` without a new collider.

    >>> apply_meek_rules(np.array([[0, 1, 0], [0, 0, 1], [0, 1, 0]], dtype=bool)).astype(int).tolist()
    [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    """
    graph = PartialGraph(pdag)
    arrows = graph.implied()
    while arrows:
        for arrow in sorted(arrows):
            graph.orient(*arrow)
        arrows = graph.implied(arrows)
    return graph.matrix()


def cpdag(dag: NDArray[np.bool_], allowed: NDArray[np.bool_] | None = None) -> NDArray[np.bool_]:
    """The arrows shared by all DAGs that are Markov equivalent to `dag`; the other edges are undirected.

    With `allowed`, as from `Knowledge.allowed_edges`, only DAGs made of allowed edges count.
    """
    dag = np.asarray(dag, dtype=bool)
    reversible = dag.copy() if allowed is None else dag & allowed.T
    graph = PartialGraph(dag)
    for effect, parents in enumerate(graph.parents):
        for cause in members(parents):
            if parents & ~graph.adjacent[cause] & ~(1 << cause):
                reversible[cause, effect] = False
    return apply_meek_rules(dag | reversible.T)
