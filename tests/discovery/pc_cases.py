"""Small data sets with a known graph, and slow, plain twins of what PC computes."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd

from causalorder.graphs.graph import CausalGraph


def noise(count, rows=2000, seed=0):
    return np.random.default_rng(seed).standard_normal((count, rows))


def chain():
    a, b, c = noise(3)
    b = 0.8 * a + b
    return pd.DataFrame({"A": a, "B": b, "C": 0.8 * b + c})


def collider():
    a, b, c = noise(3)
    return pd.DataFrame({"A": a, "B": a + c + b, "C": c})


def hidden():
    a, b, c, d, latent = noise(5)
    return pd.DataFrame({"A": a, "B": a + latent + b, "C": d + latent + c, "D": d})


def drawn(learner):
    return [str(edge) for edge in learner.causal_graph_.edges]


def some_dag(rng, size, density=None):
    """A boolean matrix whose nodes are in no particular order."""
    dag = np.triu(rng.random((size, size)) < (density or rng.uniform(0.1, 0.7)), 1)
    order = rng.permutation(size)
    return dag[order][:, order]


def as_graph(dag):
    return CausalGraph.from_matrix([f"v{i}" for i in range(len(dag))], dag)


def _colliders(dag):
    return {
        (a, middle, b)
        for middle in range(len(dag))
        for a, b in combinations(np.flatnonzero(dag[:, middle]), 2)
        if not dag[a, b] and not dag[b, a]
    }


def union_of_equivalent_dags(dag, allowed=None, precedence=None):
    """By definition: direct the skeleton by every order, and keep the DAGs with the same colliders."""
    skeleton, colliders, union = dag | dag.T, _colliders(dag), np.zeros_like(dag)
    for ranks in map(np.array, permutations(range(len(dag)))):
        before = ranks[:, None] < ranks
        other = skeleton & before
        if (allowed is not None and (other & ~allowed).any()) or (
            precedence is not None and (precedence & ~before).any()
        ):
            continue
        if (other & ~union).any() and _colliders(other) == colliders:
            union |= other
    return union
