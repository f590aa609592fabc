"""The graphs that Baldo, Ferreira and Assaad read straight from the scores, without solving for an order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from causalorder.answers.knowledge import Knowledge
from causalorder.graphs.graph import CausalGraph
from causalorder.numerics.bitsets import transitive_closure
from causalorder.orders.margins import Problem, Scores, ahead
from causalorder.runtime.display import words
from causalorder.runtime.names import require_known

CYCLE, TIE = "cycle", "tie"
"""The codes in `Edge.note` that say why an edge of the MPDAG is undirected."""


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
        edge if edge.directed else replace(edge, note=CYCLE if on_cycle[index[edge.cause], index[edge.effect]] else TIE)
        for edge in graph.edges
    ]
    return CausalGraph(problem.names, edges)


@dataclass(frozen=True)
class Identification:
    """Whether a dense MPDAG identifies an effect, and by adjusting for what.

    Attributes:
        tied, on_cycles: The variables whose side of the treatment is not known, for either reason.
    """

    treatment: str
    outcome: str
    status: Literal["adjust", "zero", "unidentified"]
    adjustment: frozenset[str] = frozenset()
    tied: tuple[str, ...] = ()
    on_cycles: tuple[str, ...] = ()

    @property
    def reason(self) -> str:
        """Why, in a sentence."""
        return words("identification", self)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return {"status": self.status, "adjustment": sorted(self.adjustment), "reason": self.reason}


def identify(mpdag: CausalGraph, treatment: str, outcome: str) -> Identification:
    """Test whether a dense MPDAG identifies the total effect of `treatment` on `outcome`.

    The effect is zero when the outcome precedes the treatment. Otherwise it is identified, by adjusting for the
    treatment's parents, exactly when no undirected edge touches the treatment.
    """
    require_known([treatment], mpdag.nodes, "The treatment", "the graph")
    require_known([outcome], mpdag.nodes, "The outcome", "the graph")
    parents = frozenset(edge.cause for edge in mpdag.edges if edge.directed and edge.effect == treatment)
    if outcome in parents:
        return Identification(treatment, outcome, "zero")
    undecided = {
        edge.effect if edge.cause == treatment else edge.cause: edge.note
        for edge in mpdag.edges
        if not edge.directed and treatment in (edge.cause, edge.effect)
    }
    if not undecided:
        return Identification(treatment, outcome, "adjust", parents)
    on_cycles = tuple(name for name, why in undecided.items() if why == CYCLE)
    tied = tuple(name for name in undecided if name not in on_cycles)
    return Identification(treatment, outcome, "unidentified", tied=tied, on_cycles=on_cycles)


def is_consistent(scores: Scores, order: Sequence[str], *, strictly: bool = False) -> bool:
    """Whether every pair scores at least as high with this total order as against it; or, `strictly`, higher."""
    problem = Problem.of(scores, None)
    margins = problem.margins[ahead(problem.whole_order(order))]
    return bool((margins > 0).all() if strictly else (margins >= 0).all())
