"""A causal graph over named variables, whose edges may be directed, undetermined or confounded."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.errors import InputError
from causalorder.runtime.display import Displayable
from causalorder.runtime.names import checked_names, require_known

EdgeKind = Literal["directed", "undirected", "bidirected"]
ARROWS: dict[EdgeKind, str] = {"directed": "->", "undirected": "--", "bidirected": "<->"}

REQUIRED, CONFLICT, UNDECIDABLE, WITHHELD = "required", "conflict", "undecidable", "withheld"
"""The codes that learners put in `Edge.note`."""


@dataclass(frozen=True)
class Edge:
    """One edge. Unless it is directed, `cause` and `effect` are just its two ends, sorted.

    `note` is "required" for the analyst's own edge, "conflict" where tests disagree about the direction,
    "undecidable" where the data fit both directions equally well, and "withheld" where a direction was not trusted.
    """

    cause: str
    effect: str
    kind: EdgeKind = "directed"
    weight: float | None = None
    note: str | None = None

    @property
    def directed(self) -> bool:
        """Whether this is an arrow from `cause` to `effect`."""
        return self.kind == "directed"

    @property
    def decided(self) -> bool:
        """Whether it is an arrow that could not as well point the other way."""
        return self.directed and self.note != UNDECIDABLE

    def to_dict(self) -> dict[str, Any]:
        """The edge as JSON values."""
        return vars(self) | {"directed": self.directed}

    def __str__(self) -> str:
        return f"{self.cause} {ARROWS[self.kind]} {self.effect}"


@dataclass(frozen=True, init=False)
class CausalGraph(Displayable):
    """Nodes and edges, both sorted, so equal graphs compare equal.

    Args:
        nodes: Names. The ends of `edges` are added, so only isolated nodes need listing.
        edges: `Edge` values or ``(cause, effect)`` pairs.
        attributes: Text about nodes that a file carried, such as dagitty's `exposure` or `pos`.
    """

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    attributes: Mapping[str, Mapping[str, str]] = field(hash=False, repr=False)

    def __init__(
        self,
        nodes: Iterable[str] = (),
        edges: Iterable[Edge | tuple[str, str]] = (),
        attributes: Mapping[str, Mapping[str, str]] | None = None,
    ) -> None:
        unique = {}
        for given in edges:
            edge = given if isinstance(given, Edge) else Edge(*given)
            if edge.cause == edge.effect:
                raise InputError(f"The graph has an edge from {edge.cause!r} to itself; remove it.")
            if not edge.directed and edge.cause > edge.effect:
                edge = replace(edge, cause=edge.effect, effect=edge.cause)
            unique[edge.cause, edge.effect, edge.kind] = edge
        names = {*nodes, *(end for key in unique for end in key[:2])}
        object.__setattr__(self, "nodes", tuple(sorted(checked_names(names, "the graph"))))
        object.__setattr__(self, "edges", tuple(unique[key] for key in sorted(unique)))
        object.__setattr__(self, "attributes", {node: dict(text) for node, text in (attributes or {}).items() if text})

    @classmethod
    def from_matrix(cls, names: Sequence[str], adjacency: NDArray[Any]) -> CausalGraph:
        """Read a matrix in which row causes column and an undirected edge is non-zero both ways."""
        present = np.asarray(adjacency) != 0
        cells = np.argwhere(present).tolist()
        return cls(names, (Edge(names[i], names[j], "undirected" if present[j, i] else "directed") for i, j in cells))

    @classmethod
    def of(cls, graph: Any) -> CausalGraph:
        """Accept a graph, a fitted learner, a square adjacency DataFrame, a networkx graph or a list of pairs."""
        if isinstance(graph, HoldsGraph):
            return graph.found_graph()
        if isinstance(graph, CausalGraph):
            return graph
        if isinstance(graph, pd.DataFrame):
            if set(graph.index) != set(graph.columns) or len(graph.index) != len(graph.columns):
                raise InputError("An adjacency table must be square, with the same names on both sides.")
            return cls.from_matrix(checked_names(graph.columns, "the graph"), graph.loc[graph.columns].to_numpy())
        if is_networkx(graph):
            default = "directed" if graph.is_directed() else "undirected"
            edges = [
                Edge(str(a), str(b), facts.get("kind", default), facts.get("weight"), facts.get("note"))
                for a, b, facts in graph.edges(data=True)
            ]
            attributes = {str(node): {k: str(v) for k, v in facts.items()} for node, facts in graph.nodes(data=True)}
            return cls(attributes, edges, attributes)
        if isinstance(graph, list | tuple | set | frozenset):
            return cls(edges=graph)
        raise InputError(f"A {type(graph).__name__} is not a graph; give a CausalGraph or a fitted learner.")

    def matrix(self, names: Sequence[str] | None = None) -> NDArray[np.bool_]:
        """Adjacency over `names` (default `nodes`). An edge that is not directed is True both ways."""
        names = self.nodes if names is None else names
        require_known(self.nodes, names, "The graph's node", "the variables")
        index = {name: i for i, name in enumerate(names)}
        adjacency = np.zeros((len(names), len(names)), dtype=bool)
        for edge in self.edges:
            adjacency[index[edge.cause], index[edge.effect]] = True
            if not edge.directed:
                adjacency[index[edge.effect], index[edge.cause]] = True
        return adjacency

    def to_frame(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """`matrix` as a 0/1 DataFrame."""
        labels = list(self.nodes if names is None else names)
        return pd.DataFrame(self.matrix(labels).astype(int), index=labels, columns=labels)

    def to_networkx(self) -> Any:
        """A networkx DiGraph (a MultiDiGraph if two edges share ends). Edges carry `kind`, `weight` and `note`.

        An edge that is not directed is an arc each way.
        """
        import networkx as nx

        arcs = []
        for edge in self.edges:
            facts = {key: value for key in ("kind", "weight", "note") if (value := getattr(edge, key)) is not None}
            arcs.append((edge.cause, edge.effect, facts))
            if not edge.directed:
                arcs.append((edge.effect, edge.cause, facts))
        graph = nx.DiGraph() if len({arc[:2] for arc in arcs}) == len(arcs) else nx.MultiDiGraph()
        graph.add_nodes_from((node, dict(self.attributes.get(node, {}))) for node in self.nodes)
        graph.add_edges_from(arcs)
        return graph


class SharedGraph(NamedTuple):
    """A graph, and its share of the weight."""

    graph: CausalGraph
    share: float


class HoldsGraph:
    """A result that serves wherever a graph is taken, such as a fitted learner."""

    causal_graph_: CausalGraph

    def found_graph(self) -> CausalGraph:
        """`causal_graph_`, or an error that says how to get one."""
        try:
            return self.causal_graph_
        except AttributeError:
            raise InputError(f"This {type(self).__name__} has no graph yet; call fit first.") from None

    def shared_graphs(self) -> Sequence[SharedGraph]:
        """The graphs that it stands for."""
        return [SharedGraph(self.found_graph(), 1.0)]


def is_networkx(value: object) -> bool:
    """Whether this is a networkx graph, without loading networkx for the question."""
    return "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph)
