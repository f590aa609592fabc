"""The parent sets that a partly directed graph leaves possible for the treatment.

Each way of directing the treatment's undirected edges counts once, unless it closes a cycle or makes a new collider
at the treatment. For a CPDAG or MPDAG these are exactly the parent sets of the DAGs that it stands for, and the
DAGs are never listed.
"""

from collections import defaultdict
from typing import Any

from causalorder.effects.check import Check
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph, Edge
from causalorder.numerics.bitsets import members, reached
from causalorder.runtime.names import listed

MOST_PARENT_SETS = 100_000


def parent_sets(learned: Any, treatment: str, outcome: str) -> dict[frozenset[str], float]:
    """Each possible parent set with its weight. The outcome is added to those that make it an ancestor."""
    sets: dict[frozenset[str], float] = defaultdict(float)
    for graph, share in learned.graphs_ if hasattr(learned, "graphs_") else [(CausalGraph.of(learned), 1.0)]:
        found = _possible_parents(graph, treatment, outcome)
        for parents in found:
            sets[parents] += share / len(found)
    return sets


def doubts_about(graph: CausalGraph, treatment: str, learned: bool) -> tuple[Check, ...]:
    """What a reader must know about an effect that rests on this graph."""
    opening = (
        "The graph was learned from data. If these are the same data" if learned else "If these data chose the graph"
    )
    notes = [f"{opening}, the data were used twice: the interval ignores errors in the graph, so it is too narrow."]
    if hidden := [str(e) for e in graph.edges if e.kind == "bidirected" and treatment in (e.cause, e.effect)]:
        notes.append(
            f"The graph has {listed(hidden)}, a sign of a hidden common cause. Both directions were tried, "
            "but that does not remove such confounding."
        )
    return tuple(Check("source", note, True) for note in notes)


def _possible_parents(graph: CausalGraph, treatment: str, outcome: str) -> list[frozenset[str]]:
    causes: dict[str, set[str]] = defaultdict(set)
    touching: dict[str, set[str]] = defaultdict(set)
    open_edges: dict[str, Edge] = {}
    for edge in graph.edges:
        touching[edge.cause].add(edge.effect)
        touching[edge.effect].add(edge.cause)
        if edge.directed and edge.note != "undecidable":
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
    for name in sorted(free, key=lambda name: (len(ancestry[name]), name)):
        needed = ancestry[name] & open_edges.keys() - {name}
        exempt = open_edges[name].kind != "undirected"
        found += [parents | {name} for parents in found if needed <= parents and (exempt or parents <= touching[name])]
        if len(found) > MOST_PARENT_SETS:
            raise InputError(
                f"The graph leaves over {MOST_PARENT_SETS:,} parent sets for {treatment!r}; "
                "give knowledge that directs some of its edges."
            )
    through = {name for name in open_edges if outcome in ancestry[name]}
    return [parents | {outcome} if outcome in certain or parents & through else parents for parents in found]
