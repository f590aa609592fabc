"""Which arrows of the best graph are really decided, and by what. The search itself must point every edge some way."""

from typing import NamedTuple

import numpy as np

from causalorder.discovery.search.found import Found
from causalorder.graphs.meek import cpdag
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.scoring.continuous import shape_credit
from causalorder.scoring.data import Score

DECISIVE = 10.0
"""A difference in BIC that counts as very strong evidence (Kass and Raftery 1995)."""


def cells(matrix: Flags) -> list[list[int]]:
    """The row and column of each True cell."""
    return np.argwhere(matrix).tolist()


class Rules(NamedTuple):
    """The knowledge, as matrices in which row precedes or causes column."""

    precedence: Flags
    allowed: Flags
    required: Flags


class Directed(NamedTuple):
    """The best DAG and an order of it; its arrows that the data decide; and those that the scores decide too."""

    dag: Flags
    order: Indices
    by_data: Flags
    graph: Flags


def directed(score: Score, found: Found, rules: Rules, margins: Floats, kinds: Indices) -> Directed:
    """`kinds` tells apart categories, ranks and amounts."""
    dag, order = score.dag(found.terms), found.order
    by_data = graph = decided_by_data(score, dag, rules.allowed)
    # Between unlike columns, one direction fits better by mere misfit, which must not outweigh the scores.
    if (turnable := dag & by_data.T & (margins < 0) & (kinds != kinds[:, None])).any():
        dag, order = turned_to_scores(dag, order, turnable, rules.precedence)
    if margins.any():
        graph = cpdag(dag, by_data & ~decided_by_scores(dag, margins).T)
    return Directed(dag, order, by_data, graph)


def near(dag: Flags, marked: Flags) -> Flags:
    """The pairs in which either is `marked` or joined to a variable that is."""
    close = marked | (dag | dag.T)[marked].any(axis=0)
    return close | close[:, None]


def by_shape(score: Score, found: Found, misfit: Flags) -> Flags:
    """The pairs with a `misfit` variable at one end, and at either end one whose curves or noise were scored."""
    size = len(misfit)
    shaped = np.asarray(found.terms[:, size:].any(axis=1))
    shaped[score.model.owners[size:][found.terms[:, size:].any(axis=0)]] = True
    for child in np.flatnonzero(~shaped & score.model.shapes).tolist() if misfit.any() else ():
        shaped[child] = shape_credit(score.model, child, found.terms[child]) > 0
    return (misfit | misfit[:, None]) & (shaped | shaped[:, None])


def decided_by_data(score: Score, dag: Flags, allowed: Flags) -> Flags:
    """The CPDAG, plus the directions in which a curve or the shape of the noise fits decisively better.

    That argument needs noise that is added to the effect, so it is not made for a category or a ranked column.
    """
    graph, shapes = cpdag(dag, allowed), score.model.shapes
    if not shapes.any():
        return graph
    for cause, effect in cells(dag & graph.T & shapes & shapes[:, None]):
        shared = dag[:, cause] & dag[:, effect]
        gains = []
        for parent, child in ((cause, effect), (effect, cause)):
            both = shared | (np.arange(len(dag)) == parent)
            gains.append(score.cost_with_parents(child, shared) - score.cost_with_parents(child, both))
        graph[effect, cause] = gains[0] < gains[1] + DECISIVE
    return cpdag(dag, graph)


def decided_by_scores(dag: Flags, margins: Floats) -> Flags:
    """The edges whose ends the scores do not tie: directly, or by placing a third variable between them."""
    decided = dag & (margins != 0)
    for cause, effect in cells(dag & ~decided):
        forward, backward = (
            ((margins[a] > 0) & (margins[:, b] > 0)).sum() for a, b in ((cause, effect), (effect, cause))
        )
        decided[cause, effect] = forward > backward
    return decided


def turned_to_scores(dag: Flags, order: Indices, turnable: Flags, precedence: Flags) -> tuple[Flags, Indices]:
    """Reverse the `turnable` arrows for as long as that gives an equivalent graph that `precedence` allows."""
    import networkx as nx

    turnable = turnable.copy()
    while covered := [
        (a, b) for a, b in cells(dag & turnable) if np.flatnonzero(dag[:, a] != dag[:, b]).tolist() == [a]
    ]:
        (a, b), turned = covered[0], dag.copy()
        turnable[a, b], turned[a, b], turned[b, a] = False, False, True
        if nx.is_directed_acyclic_graph(nx.DiGraph(cells(turned | precedence))):
            dag = turned
    graph = nx.DiGraph(cells(dag | precedence))
    graph.add_nodes_from(range(len(dag)))
    return dag, np.array(list(nx.lexicographical_topological_sort(graph, np.argsort(order).__getitem__)))
