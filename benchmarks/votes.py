"""Simulated answers: 20 votes a cell from a model that half knows a hidden causal order."""

import numpy as np
import pandas as pd

from causalorder.numerics.bitsets import transitive_closure
from causalorder.simulate import random_dag


def ancestors(n: int, seed: int, edges_per_variable: float = 1.5) -> pd.DataFrame:
    """What a perfect model would answer: Yes for ancestors, and No both ways for every unrelated pair."""
    graph = random_dag(n, edges_per_variable, random_state=seed)
    return pd.DataFrame(transitive_closure(graph.matrix()).astype(int), index=graph.nodes, columns=graph.nodes)


def noisy(n: int, seed: int) -> pd.DataFrame:
    """Votes that favour ancestors and earlier variables, with a Yes bias per variable, per pair and per question.

    The constants give the mean, spread and share of overruled answers of the public `noisy_*` tables.
    """
    rng = np.random.default_rng(seed)
    rank = rng.permutation(n)
    ancestor = transitive_closure((rank[:, None] < rank) & (rng.random((n, n)) < 4 / n))
    names = [f"v{i}" for i in range(n)]
    return pd.DataFrame(votes_on(ancestor, rank, rng), names, names)


def votes_on(ancestor: np.ndarray, rank: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same votes, given who is whose ancestor and each variable's place in the true order."""
    n = len(rank)
    pair = np.triu(rng.normal(size=(n, n)), 1)
    logit = -1.45 + 1.9 * ancestor + 1.4 * (rank - rank[:, None]) / n + 0.35 * rng.normal(size=(n, 1))
    logit += 1.05 * (pair + pair.T) + 1.05 * rng.normal(size=(n, n))
    return rng.binomial(20, 1 / (1 + np.exp(-logit))) * (1 - np.eye(n, dtype=int))
