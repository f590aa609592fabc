"""Random DAGs."""

import numpy as np

from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.runtime.arguments import checked_whole
from causalorder.runtime.names import MAX_VARIABLES


def random_dag(n_variables: int, edges_per_variable: float = 2.0, *, random_state: int = 0) -> CausalGraph:
    """A DAG whose edges are drawn uniformly among the pairs, and directed by a random order.

    It has ``round(n_variables * edges_per_variable)`` edges, or every pair if that is fewer. Names hide the order.

    >>> graph = random_dag(10)
    >>> graph.nodes[0], len(graph.edges)
    ('X01', 20)
    """
    checked_whole("The number of variables", n_variables, 1, MAX_VARIABLES)
    if not 0 <= edges_per_variable < np.inf:
        raise InputError(f"The number of edges per variable must be 0 or more, not {edges_per_variable!r}.")
    rng = np.random.default_rng(random_state)
    names = [f"X{number + 1:0{len(str(n_variables))}}" for number in rng.permutation(n_variables)]
    early, late = np.triu_indices(n_variables, 1)
    chosen = rng.choice(len(early), min(round(n_variables * edges_per_variable), len(early)), replace=False)
    return CausalGraph(names, [(names[early[pair]], names[late[pair]]) for pair in chosen])
