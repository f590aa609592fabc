"""The cost of a continuous child under least squares, in BIC units (-2 log likelihood plus penalties).

A *family* is a child with a set of terms. Scoring one also gives, from the same Cholesky factor, the change in cost
from adding or dropping each other term. That takes about (features chosen)^2 x (all features) steps, and no rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.runtime.compiled import kernel

TIE = 1e-6
"""Costs this close are equal: it is above their rounding error, and far below any evidence."""
SINGULAR = 1e-10
"""A feature with less than this share of its variance left adds nothing but rounding error."""


class Model(NamedTuple):
    """The score. The first four fields are those of `Features`."""

    gram: Floats
    starts: Indices
    owners: Indices
    values: Floats
    n_rows: float
    per_feature: float
    per_term: float
    most_features: int
    shapes: Flags
    discrete: Flags
    fixed: Flags
    """Children by terms: True where a term is required or forbidden."""


@kernel
def price(model: Model, features: int, terms: int) -> float:
    """BIC's penalty and the prior against edges, raised as the features use up the rows."""
    room = max(model.n_rows - features - 2, 1.0)
    return (features * model.per_feature + terms * model.per_term) * model.n_rows / room


@kernel
def _explained(block: Floats, vector: Floats, width: int) -> float:
    """``vector' inverse(block) vector`` by elimination, skipping dependent features. Overwrites both."""
    total = 0.0
    for a in range(width):
        if block[a, a] > SINGULAR:
            total += vector[a] ** 2 / block[a, a]
            for b in range(a + 1, width):
                ratio = block[b, a] / block[a, a]
                vector[b] -= ratio * vector[a]
                for c in range(a + 1, b + 1):
                    block[b, c] -= ratio * block[c, a]
    return total


@kernel
def _regress(model: Model, child: int, terms: Flags) -> tuple[Indices, Floats, Floats, Floats]:
    """The chosen features, the inverse of their Cholesky factor, the child in that basis, and its coefficients."""
    gram, starts = model.gram, model.starts
    chosen, size = np.empty(len(gram), np.int64), 0
    for term in range(len(terms)):
        if terms[term]:
            for feature in range(starts[term], starts[term + 1]):
                chosen[size] = feature
                size += 1
    inverse, loads, weights = np.zeros((size, size)), np.empty(size), np.zeros(size)
    for i in range(size):
        pivot = gram[chosen[i], chosen[i]]
        inverse[i, i] = 1.0
        for j in range(i):
            overlap = 0.0
            for k in range(j + 1):
                overlap += inverse[j, k] * gram[chosen[i], chosen[k]]
            pivot -= overlap**2
            for k in range(j + 1):
                inverse[i, k] -= overlap * inverse[j, k]
        scale, load = 1 / np.sqrt(pivot) if pivot > SINGULAR else 0.0, 0.0
        for k in range(i + 1):
            inverse[i, k] *= scale
            load += inverse[i, k] * gram[starts[child], chosen[k]]
        loads[i] = load
        for k in range(i + 1):
            weights[k] += load * inverse[i, k]
    return chosen, inverse, loads, weights


@kernel
def score_continuous(model: Model, child: int, terms: Flags, changes: NDArray[np.float32]) -> float:
    """The cost of a family under least squares. Fills `changes`, with infinity for a step that cannot help."""
    gram, starts, fixed, n_rows = model.gram, model.starts, model.fixed, model.n_rows
    chosen, inverse, loads, weights = _regress(model, child, terms)
    size, count, widest, variance = len(loads), 0, 1, 1.0
    for term in range(len(terms)):
        count += terms[term]
        widest = max(widest, starts[term + 1] - starts[term])
    projected, shared, spread = np.zeros((size, len(gram))), np.empty(len(gram)), np.empty(len(gram))
    for f in range(len(gram)):
        shared[f], spread[f] = gram[starts[child], f], 1.0
    for i in range(size):
        for k in range(i + 1):
            factor, source = inverse[i, k], chosen[k]
            for f in range(len(gram)):
                projected[i, f] += factor * gram[source, f]
        load = loads[i]
        variance -= load**2
        for f in range(len(gram)):
            shared[f] -= load * projected[i, f]
            spread[f] -= projected[i, f] ** 2
    variance, penalty = max(variance, SINGULAR), price(model, size, count)
    block, vector, offset = np.empty((widest, widest)), np.empty(widest), 0
    least = (price(model, size + 1, count + 1) - penalty) / n_rows
    least = variance * least / (1 + least)
    for term in range(len(terms)):
        first, width = starts[term], starts[term + 1] - starts[term]
        changes[term] = np.inf
        if terms[term]:
            for a in range(width):
                vector[a] = weights[offset + a]
                for b in range(a + 1):
                    block[a, b] = 0.0
                    for i in range(offset, size):
                        block[a, b] += inverse[i, offset + a] * inverse[i, offset + b]
            offset += width
            after, step = variance + _explained(block, vector, width), -1
        elif width == 1:
            if shared[first] ** 2 <= least * spread[first] or spread[first] <= SINGULAR:
                continue
            after, step = variance - shared[first] ** 2 / spread[first], 1
        else:
            for a in range(width):
                vector[a] = shared[first + a]
                for b in range(a + 1):
                    overlap = gram[first + a, first + b]
                    for i in range(size):
                        overlap -= projected[i, first + a] * projected[i, first + b]
                    block[a, b] = overlap
            after, step = variance - _explained(block, vector, width), 1
        if not fixed[child, term] and (step < 0 or size + width <= model.most_features):
            extra, ratio = price(model, size + step * width, count + step) - penalty, max(after, SINGULAR) / variance
            if n_rows * (ratio - 1) + extra * ratio < 0:  # a bound that spares most logarithms
                changes[term] = n_rows * np.log(ratio) + extra
    return n_rows * np.log(variance) + penalty


@kernel
def shape_credit(model: Model, child: int, terms: Flags) -> float:
    """How much better than a Gaussian the residuals' own density fits them, less a penalty; 0 if that is no gain.

    Without it, a curve would win in the wrong direction whenever a straight line has noise that is not Gaussian.
    The gain is the negentropy of a kernel density estimate on a grid.
    """
    values, rows = model.values, model.values.shape[1]
    if not model.shapes[child]:
        return 0.0
    chosen, _, loads, weights = _regress(model, child, terms)
    residuals, variance = values[model.starts[child]].copy(), 0.0
    for k in range(len(loads)):
        weight, source = weights[k], chosen[k]
        for i in range(rows):
            residuals[i] -= weight * values[source, i]
    for i in range(rows):
        variance += residuals[i] ** 2 / rows
    width = 0.5 * rows**-0.2
    half, scale = int(8 / width), 1 / (width * np.sqrt(max(variance, SINGULAR)))
    counts, density = np.zeros(2 * half + 2), np.zeros(2 * half + 18)
    for i in range(rows):
        at = min(max(residuals[i] * scale, -half), half) + half
        cell = int(at)
        counts[cell] += cell + 1 - at
        counts[cell + 1] += at - cell
    for shift in range(17):
        bell = np.exp(-((shift - 8) ** 2) / 8) / (np.sqrt(8 * np.pi) * rows)
        for cell in range(len(counts)):
            density[cell + shift] += bell * counts[cell]
    negentropy = 0.5 * np.log(2 * np.pi * np.exp(1) * (width**-2 + 4 + 1 / 6))
    for share in density:
        negentropy += share * np.log(share) if share > 0 else 0.0
    by_chance = 2 / width + np.log(model.n_rows)
    return max(2 * rows * negentropy - by_chance, 0.0) * model.n_rows / rows
