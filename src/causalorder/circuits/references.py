"""Reference circuits: the published ones for GPT-2 small, and the user's own. No method ever sees them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from causalorder.activations.components import heads_among, place
from causalorder.graphs.graph import CausalGraph
from causalorder.io import read_graph


@dataclass(frozen=True)
class Reference:
    """A known circuit, as a graph over names such as ``L9H6`` and ``MLP8``. It may have no edges."""

    name: str
    graph: CausalGraph

    @property
    def heads(self) -> tuple[str, ...]:
        """Its attention heads."""
        return heads_among(self.graph.nodes)


def reference_of(reference: Any) -> Reference:
    """Accept a `Reference`, a graph file, a graph, a list of edges or a list of heads."""
    if isinstance(reference, Reference):
        return reference
    if isinstance(reference, str | PathLike):
        return Reference(Path(reference).name, read_graph(Path(reference)))
    if isinstance(reference, list | tuple | set | frozenset):
        nodes = [item for item in reference if isinstance(item, str)]
        reference = CausalGraph(nodes, [item for item in reference if not isinstance(item, str)])
    return Reference("your reference", CausalGraph.of(reference))


def _heads(text: str) -> list[str]:
    return ["L{}H{}".format(*head.split(".")) for head in text.split()]


def _pathways(*groups: tuple[Iterable[str], Iterable[str]]) -> CausalGraph:
    """Every edge from a head of each first group to a later component of the second."""
    pairs = (pair for causes, effects in groups for pair in product(causes, effects))
    return CausalGraph(edges=[(a, b) for a, b in pairs if (place(a)[0], False) < (place(b)[0], b.startswith("MLP"))])


def _ioi(*, duplicate: str, induction: str, movers: str, duplicate_feeds_induction: bool) -> CausalGraph:
    inhibition = _heads("7.3 7.9 8.6 8.10")
    return _pathways(
        (_heads("2.2 4.11") + (_heads(duplicate) if duplicate_feeds_induction else []), _heads(induction)),
        (_heads(duplicate) + _heads(induction), inhibition),
        (inhibition, _heads(movers)),
    )


_MOVERS = "9.6 9.9 10.0 10.7 11.10"
_IOI_CORE = _ioi(duplicate="0.1 3.0", induction="5.5 6.9", movers=_MOVERS, duplicate_feeds_induction=True)
_IOI = _ioi(
    duplicate="0.1 0.10 3.0",
    induction="5.5 5.8 5.9 6.9",
    movers=f"{_MOVERS} 9.0 9.7 10.1 10.2 10.6 10.10 11.2 11.9",
    duplicate_feeds_induction=False,
)
_SVA = CausalGraph(_heads("0.4 0.8 1.0 1.1 2.1 2.6 6.0 9.4 10.0 11.4 11.6 11.7"))
_GREATER_THAN = _pathways((_heads("5.1 5.5 6.9 7.10 8.8 8.11 9.1"), ["MLP8", "MLP9", "MLP10", "MLP11"]))

PUBLISHED = {
    "ioi": (Reference("Wang et al. 2023, core", _IOI_CORE), Reference("Wang et al. 2023, all", _IOI)),
    "sva": (Reference("arXiv 2506.22105", _SVA),),
    "greater-than": (Reference("Hanna et al. 2023", _GREATER_THAN),),
}
