"""D-separation in a known DAG, in the place of a statistical test: what PC would find with unlimited data."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.graphs.separation import d_connected
from causalorder.numerics.bitsets import members, to_masks
from causalorder.runtime.names import require_known


class Oracle(IndependenceTest):
    """The p-value is 1 for a d-separated pair and 0 for any other. Nodes that are not among `names` are hidden."""

    name = "oracle"
    first_batch = 256

    def __init__(self, dag: CausalGraph, names: Sequence[str]) -> None:
        require_known(names, dag.nodes, "The variable", "the oracle's graph")
        adjacency = dag.matrix([*names, *sorted(set(dag.nodes) - set(names))])
        self._children, self._parents = to_masks(adjacency), to_masks(adjacency.T)
        try:
            TopologicalSorter({node: members(nodes) for node, nodes in enumerate(self._parents)}).prepare()
        except CycleError:
            raise InputError("The oracle's graph has a cycle or an edge without a direction; give a DAG.") from None

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """P-values."""
        p_values, previous, connected = [], None, 0
        for x, y, *given in questions.tolist():
            if (x, given) != previous:
                previous, connected = (
                    (x, given),
                    d_connected(self._parents, self._children, x, sum(1 << z for z in given)),
                )
            p_values.append(1 - (connected >> y & 1))
        return np.array(p_values, dtype=np.float64)
