"""The parent sets that a partly directed graph leaves possible for the treatment.

Each way of directing the treatment's undirected edges counts once, unless it closes a cycle or makes a new collider
at the treatment. For a CPDAG or MPDAG these are exactly the parent sets of the DAGs that it stands for, and the
DAGs are never listed.
"""

from collections import defaultdict

from causalorder.errors import InputError
from causalorder.graphs.graph import WITHHELD, CausalGraph, Edge
from causalorder.numerics.bitsets import members, reached

MOST_PARENT_SETS = 100_000
"""Each undirected edge can double the sets. This many take seconds to list, and say nothing about the effect."""


def possible_parents(graph: CausalGraph, treatment: str, outcome: str) -> list[frozenset[str]]:
    """Each possible parent set. The outcome is added to those that make it an ancestor of the treatment."""
    causes: dict[str, set[str]] = defaultdict(set)
    touching: dict[str, set[str]] = defaultdict(set)
    open_edges: dict[str, Edge] = {}
    for edge in graph.edges:
        touching[edge.cause].add(edge.effect)
        touching[edge.effect].add(edge.cause)
        if edge.decided:
            causes[edge.effect].add(edge.cause)
        elif treatment in (edge.cause, edge.effect):
            open_edges[edge.effect if edge.cause == treatment else edge.cause] = edge
    bit = {name: 1 << i for i, name in enumerate(graph.nodes)}
    masks = [sum(bit[cause] for cause in causes[name]) for name in graph.nodes]
    ancestry = {
        name: {graph.nodes[i] for i in members(reached(bit[name], masks, (1 << len(masks)) - 1))}
        for name in (treatment, *open_edges)
    }
    certain = ancestry[treatment] - {treatment}
    if any(treatment in causes[name] for name in certain):
        raise InputError(f"The graph has a directed cycle through {treatment!r}; remove one of its edges.")
    # An open neighbour that is an ancestor must be a parent, and one that is a descendant cannot be.
    found = [frozenset(causes[treatment] | (certain & open_edges.keys()))]
    free = [name for name in open_edges if name not in certain and treatment not in ancestry[name]]
    # Only an edge that is undirected for want of a collider says that there is none.
    exempt = {name for name, edge in open_edges.items() if edge.kind != "undirected" or edge.note == WITHHELD}
    for name in sorted(free, key=lambda name: (len(ancestry[name]), name)):
        needed = ancestry[name] & open_edges.keys() - {name}
        joins = (parents for parents in found if name in exempt or parents - exempt <= touching[name])
        found += [parents | {name} for parents in joins if needed <= parents]
        if len(found) > MOST_PARENT_SETS:
            raise InputError(
                f"The graph leaves over {MOST_PARENT_SETS:,} parent sets for {treatment!r}; "
                "give knowledge that directs some of its edges."
            )
    through = {name for name in open_edges if outcome in ancestry[name]}
    return [parents | {outcome} if outcome in certain or parents & through else parents for parents in found]
