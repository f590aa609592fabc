"""The graphs that Baldo, Ferreira and Assaad read straight from the scores, without solving for an order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from causalorder.answers.knowledge import Knowledge
from causalorder.graphs.graph import CausalGraph
from causalorder.numerics.bitsets import transitive_closure
from causalorder.orders.margins import Problem, Scores, ahead
from causalorder.runtime.names import listed, require_known


def semi_complete_graph(scores: Scores, knowledge: Knowledge | None = None) -> CausalGraph:
    """Each pair directed by its higher score, or undirected where the two tie. It may have cycles."""
    problem = Problem.of(scores, knowledge)
    return CausalGraph.from_matrix(problem.names, (problem.margins >= 0) & ~np.eye(len(problem.names), dtype=bool))


def order_invariant(scores: Scores, knowledge: Knowledge | None = None) -> tuple[str, ...]:
    """The variables that tie with every other one, and so can stand anywhere in a best order."""
    problem = Problem.of(scores, knowledge)
    return tuple(name for name, row in zip(problem.names, problem.margins, strict=True) if not row.any())


def dense_mpdag(scores: Scores, knowledge: Knowledge | None = None) -> CausalGraph:
    """The semi-complete graph with the arrows on cycles made undirected, closed under Meek's rules.

    Every pair is adjacent, so only the rule against cycles applies, and it amounts to the transitive closure. An
    undirected edge has the note "cycle" or "tie".
    """
    problem = Problem.of(scores, knowledge)
    arcs = problem.margins > 0
    reach = transitive_closure(arcs)
    on_cycle = reach & reach.T
    directed = transitive_closure((arcs & ~on_cycle) | (problem.margins == np.inf))
    graph = CausalGraph.from_matrix(problem.names, ~directed.T & ~np.eye(len(arcs), dtype=bool))
    index = {name: i for i, name in enumerate(problem.names)}
    edges = [
        edge
        if edge.directed
        else replace(edge, note="cycle" if on_cycle[index[edge.cause], index[edge.effect]] else "tie")
        for edge in graph.edges
    ]
    return CausalGraph(problem.names, edges)


@dataclass(frozen=True)
class Identification:
    """Whether a dense MPDAG identifies an effect, and by adjusting for what."""

    status: Literal["adjust", "zero", "unidentified"]
    adjustment: frozenset[str]
    reason: str


def identify(mpdag: CausalGraph, treatment: str, outcome: str) -> Identification:
    """Test whether a dense MPDAG identifies the total effect of `treatment` on `outcome`.

    The effect is zero when the outcome precedes the treatment. Otherwise it is identified, by adjusting for the
    treatment's parents, exactly when no undirected edge touches the treatment.
    """
    require_known([treatment], mpdag.nodes, "The treatment", "the graph")
    require_known([outcome], mpdag.nodes, "The outcome", "the graph")
    parents = frozenset(edge.cause for edge in mpdag.edges if edge.directed and edge.effect == treatment)
    if outcome in parents:
        return Identification(
            "zero", frozenset(), f"{outcome} precedes {treatment}, so the effect is zero by assumption."
        )
    undecided: dict[bool, list[str]] = {}
    for edge in mpdag.edges:
        if not edge.directed and treatment in (edge.cause, edge.effect):
            undecided.setdefault(edge.note == "cycle", []).append(
                edge.effect if edge.cause == treatment else edge.cause
            )
    if undecided:
        causes = " and ".join(
            f"{'lies on a cycle of answers with' if cyclic else 'ties with'} {listed(others)}"
            for cyclic, others in undecided.items()
        )
        return Identification("unidentified", frozenset(), f"{treatment} {causes}, so what precedes it is not known.")
    how = f"adjust for {listed(sorted(parents))}" if parents else "nothing precedes it to adjust for"
    return Identification("adjust", parents, f"Every edge at {treatment} is directed, so {how}.")


def is_consistent(scores: Scores, order: Sequence[str], *, strictly: bool = False) -> bool:
    """Whether every pair scores at least as high with this total order as against it; or, `strictly`, higher."""
    problem = Problem.of(scores, None)
    margins = problem.margins[ahead(problem.whole_order(order))]
    return bool((margins > 0).all() if strictly else (margins >= 0).all())
