"""The data's local score for every set of predecessors at once: the cost of the best family inside each set.

Every family of a child is scored, which takes 2^terms steps. Sets are the bits of an integer.
"""

import numpy as np

from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.numerics.subsets import residual_log_determinants, subset_sums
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
        widths, fixed = np.diff(starts), int(required.sum())
        costs = model.n_rows * residual_log_determinants(
            model.gram[features][:, features], widths.tolist(), fixed, SINGULAR
        )
        used_by_each = starts[fixed] + subset_sums(widths[fixed:].astype(np.float64)).astype(np.int64)
        costs += prices[used_by_each, fixed + np.bitwise_count(np.arange(len(costs)))]
    subsets, chosen = np.unique(_best_within(costs, 1 << model.owners[free], len(model.discrete)), return_inverse=True)
    best = families(subsets)
    return (costs[subsets] - [shape_credit(model, child, terms) for terms in best])[chosen], best, chosen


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
