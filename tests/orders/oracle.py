"""All permutations in exact arithmetic, and random inputs to feed them."""

from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pandas as pd

import causalorder as co


def frame(values, names=None):
    names = list(names or [f"v{i:03}" for i in range(len(values))])
    return pd.DataFrame(np.asarray(values, dtype=float), index=names, columns=names)


def arrows(names, pairs):
    scores = frame(np.zeros((len(names), len(names))), names)
    for cause, effect in pairs:
        scores.loc[cause, effect] = 1
    return scores


def tie_heavy(rng, n):
    """Few distinct votes, often with many zeros, on a scale that floats cannot hold exactly."""
    votes = rng.integers(0, rng.choice([2, 3, 5]), (n, n)) * (rng.random((n, n)) < rng.choice([0.3, 0.6, 1]))
    return frame(votes / rng.choice([1, 3, 10, 21]))


def random_knowledge(rng, names):
    hidden = list(rng.permutation(list(names)))
    tiered = [name for name in hidden if rng.random() < 0.5]
    cut = len(tiered) // 2
    pairs = list(combinations(hidden, 2))
    before, required = ([pair for pair in pairs if rng.random() < 0.05] for _ in range(2))
    return co.Knowledge(tiers=[tiered[:cut], tiered[cut:]], before=before, required=required)


def scored_orders(scores, knowledge=None):
    known = knowledge or co.Knowledge()
    rules = [(a, b) for early, late in combinations(known.tiers, 2) for a in early for b in late]
    rules += [*known.before, *known.required]
    exact = {pair: Fraction(value).limit_denominator(1000) for pair, value in scores.stack().items()}
    whole = {pair: int(value * 2520_000) for pair, value in exact.items()}
    return {
        order: sum(whole[pair] for pair in combinations(order, 2)) / 2520_000
        for order in permutations(sorted(scores.index))
        if all(order.index(a) < order.index(b) for a, b in rules)
    }


def best_orders(scores, knowledge=None):
    scored = scored_orders(scores, knowledge)
    top = max(scored.values())
    return top, [order for order, score in scored.items() if score == top]


def shares(weights, key):
    total, found = sum(weights.values()), {}
    for order, weight in weights.items():
        found[key(order)] = found.get(key(order), 0) + weight / total
    return found


def precedence(weights):
    names = sorted(next(iter(weights)))
    ranks = np.array([[order.index(name) for name in names] for order in weights])
    return np.average(ranks[:, :, None] < ranks[:, None, :], axis=0, weights=list(weights.values()))


def count_by_subsets(values):
    """Best score and count from the plain recursion over all subsets, for integer scores."""
    n = len(values)
    best = {0: (0, 1)}
    for placed in range(1, 1 << n):
        inside = [v for v in range(n) if placed >> v & 1]
        ways = [(best[placed ^ 1 << v], sum(values[u][v] for u in inside if u != v)) for v in inside]
        top = max(score + gain for (score, _), gain in ways)
        best[placed] = top, sum(count for (score, count), gain in ways if score + gain == top)
    return best[(1 << n) - 1]
