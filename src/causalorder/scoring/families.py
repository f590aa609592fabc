"""The data's local score for every set of predecessors at once: the cost of the best family inside each set.

Every family of a child is scored, which takes 2^terms steps. Sets are the bits of an integer.
"""

import numpy as np

from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.runtime.compiled import kernel
from causalorder.scoring.continuous import SINGULAR, price, shape_credit
from causalorder.scoring.data import Score


def best_families(score: Score, child: int) -> tuple[Floats, Flags, Indices]:
    """For each set of predecessors the cost, and which of the returned families has it."""
    model, required = score.model, score.required[child]
    # Curves come first, because the enumeration works least on the first terms.
    free = np.flatnonzero(~model.fixed[child])[::-1]

    def families(subsets: Indices) -> Flags:
        terms = np.tile(required, (len(subsets), 1))
        terms[:, free] = subsets[:, None] >> np.arange(len(free)) & 1
        return terms

    if model.discrete[child]:
        costs = np.array([score.categories.score(child, terms) for terms in families(np.arange(1 << len(free)))])
    else:
        listed = np.concatenate([np.flatnonzero(required), free, [child]]).tolist()
        features = np.concatenate([np.arange(model.starts[term], model.starts[term + 1]) for term in listed])
        starts = np.cumsum([0, *np.diff(model.starts)[listed[:-1]]])
        prices = np.full((starts[-1] + 1, len(listed)), np.inf)
        for used in range(min(starts[-1], max(model.most_features, starts[required.sum()])) + 1):
            base = price(model, used, 0)
            prices[used] = base + (price(model, used, 1) - base) * np.arange(len(listed))
        gram = np.ascontiguousarray(model.gram[features][:, features])
        costs = _least_squares_costs(gram, starts, required.sum(), prices, model.n_rows)
    subsets, chosen = np.unique(_best_within(costs, 1 << model.owners[free], len(model.discrete)), return_inverse=True)
    best = families(subsets)
    return (costs[subsets] - [shape_credit(model, child, terms) for terms in best])[chosen], best, chosen


@kernel
def _least_squares_costs(gram: Floats, starts: Indices, required: int, prices: Floats, n_rows: float) -> Floats:
    """The cost of each subset of the terms after the `required` ones, for the child whose feature is last.

    Depth first, so that a subset needs only one term eliminated from the later features of the subset before it.
    """
    terms, size = len(starts) - 1, len(gram)
    costs = np.empty(1 << (terms - required))
    residual, path = np.empty((terms + 1, size, size)), np.empty(terms + 1, np.int64)
    for a in range(size):
        for b in range(size):
            residual[0, a, b] = gram[a, b]
    depth = term = subset = used = 0
    while True:
        if depth >= required:
            variance = max(residual[depth, size - 1, size - 1], SINGULAR)
            costs[subset >> required] = n_rows * np.log(variance) + prices[used, depth]
        while term == terms:
            if depth == required:
                return costs
            depth -= 1
            term = path[depth] + 1
            subset, used = subset ^ (1 << (term - 1)), used - (starts[term] - starts[term - 1])
        source = depth
        for pivot in range(starts[term], starts[term + 1]):
            inverse = 1 / residual[source, pivot, pivot] if residual[source, pivot, pivot] > SINGULAR else 0.0
            for a in range(pivot + 1, size):
                ratio = residual[source, pivot, a] * inverse
                for b in range(a, size):
                    residual[depth + 1, a, b] = residual[source, a, b] - ratio * residual[source, pivot, b]
            source = depth + 1
        path[depth], subset, used = term, subset | (1 << term), used + starts[term + 1] - starts[term]
        depth, term = depth + 1, term + 1


@kernel
def _best_within(costs: Floats, owner_bits: Indices, size: int) -> Indices:
    """For each set of variables, the cheapest subset of terms that they own."""
    best, owners = np.zeros(1 << size, np.int64), np.zeros(len(costs), np.int64)
    for term in range(len(owner_bits)):
        for subset in range(1 << term, 2 << term):
            owners[subset] = owners[subset - (1 << term)] | owner_bits[term]
            if costs[subset] < costs[best[owners[subset]]]:
                best[owners[subset]] = subset
    for variable in range(size):
        for within in range(1 << size):
            smaller = best[within & ~(1 << variable)]
            if costs[smaller] < costs[best[within]]:
                best[within] = smaller
    return best
