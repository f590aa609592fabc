"""Algorithm 1 of Baldo, Ferreira and Assaad (MATS), over igraph: a baseline and a second oracle.

It follows the printed algorithm, with the repairs that Theorem 1 needs. Reversing an arc costs its margin. An
excluded arc gets a weight above all the others together, since igraph refuses infinity. A feedback set that was seen
before is still branched on, and only a worse score prunes the queue. Tied pairs are put back at the end in every
acyclic way. Scores must be integers, so that ties are exact.
"""

from collections import deque
from itertools import chain, combinations

import igraph
import networkx as nx
import numpy as np
import pandas as pd


def feedback_arcs(margins: np.ndarray, excluded: frozenset = frozenset()) -> frozenset:
    """One lightest set of arcs whose reversal leaves no cycle, from igraph's exact solver."""
    arcs = [(int(i), int(j)) for i, j in np.argwhere(margins > 0)]
    barrier = float(np.abs(margins).sum())
    weights = [barrier if arc in excluded else float(margins[arc]) for arc in arcs]
    chosen = igraph.Graph(len(margins), arcs, directed=True).feedback_arc_set(weights or None, method="ip")
    return frozenset(arcs[k] for k in chosen)


def mats(scores: pd.DataFrame) -> set[tuple[str, ...]]:
    """Every maximally consistent order."""
    margins = scores.to_numpy() - scores.to_numpy().T
    first = feedback_arcs(margins)
    least = sum(margins[arc] for arc in first)
    optimal, queue, hopeless = {first}, deque(_subsets(first)), []
    cache = set(queue)
    while queue:
        excluded = queue.popleft()
        if any(worse <= excluded for worse in hopeless):
            continue
        found = feedback_arcs(margins, excluded)
        if found & excluded or sum(margins[arc] for arc in found) > least:
            hopeless.append(excluded)
            continue
        optimal.add(found)
        fresh = [wider for more in _subsets(found) if (wider := excluded | more) not in cache]
        cache.update(fresh)
        queue.extend(fresh)
    orders = set()
    for reversed_arcs in optimal:
        graph = nx.DiGraph(margins > 0)
        graph.remove_edges_from(reversed_arcs)
        graph.add_edges_from((j, i) for i, j in reversed_arcs)
        orders.update(tuple(scores.index[order]) for order in nx.all_topological_sorts(graph))
    return orders


def _subsets(arcs: frozenset) -> list[frozenset]:
    sizes = range(1, len(arcs) + 1)
    return [frozenset(subset) for subset in chain.from_iterable(combinations(sorted(arcs), size) for size in sizes)]
