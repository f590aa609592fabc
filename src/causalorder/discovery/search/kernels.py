"""The compiled part of the search: the score of a continuous child, and insertion moves.

A *family* is a child with a set of terms. Scoring one also gives, from the same Cholesky factor, the change in cost
from adding or dropping each other term. Families are kept in a table, so choosing parents is mostly a walk through
rows that exist, and a variable passes another in constant time unless one of the two uses or wants the other.

Costs are in BIC units (-2 log likelihood plus penalties), and lower is better. A change is only a hint: a step is taken
when the next family's own cost is lower.

A kernel *pauses* by returning -1: when the table is full, when its allowance of work is spent, or when Python must
score a discrete child. Nothing is half done at a pause, so calling it again carries on.

Insertion with warm-started parents follows FLOP (Wienöbst, Henckel and Weichwald, arXiv 2510.04970).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalorder.compiled import kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

TIE = 1e-6
SINGULAR = 1e-10
ROWS, WORK, UNSCORED = range(3)
"""The entries of `Table.counters`."""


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


class Table(NamedTuple):
    """Scored families, a row each, found through `slots` by the XOR of their child's and their terms' `codes`."""

    terms: Flags
    changes: NDArray[np.float32]
    costs: Floats
    credits: Floats
    """From `shape_credit`; NaN until needed."""
    keys: Indices
    slots: Indices
    codes: Indices
    counters: Indices


class State(NamedTuple):
    """An order with its families. `places` is twice each variable's position, which leaves room between two."""

    order: Indices
    places: Indices
    rows: Indices
    waiting: Flags
    """Variables that may have a better position."""
    pulled: Indices
    """For a variable that must move to just before another, that other; otherwise -1."""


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


@kernel
def _slot(slots: Indices, keys: Indices, key: int) -> int:
    slot = key & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def index_rows(slots: Indices, keys: Indices, count: int) -> None:
    """Enter the first `count` rows in empty `slots`."""
    for row in range(count):
        slots[_slot(slots, keys, keys[row])] = row


@kernel
def _settle(model: Model, table: Table, places: Indices, child: int, row: int) -> int:
    """From the family in `row`, drop terms that are no longer before `child`, then take the best steps that help."""
    owners, terms, changes, costs, counters = model.owners, table.terms, table.changes, table.costs, table.counters
    while True:
        step, best = -1, 0.0
        for term in range(len(owners)):
            if terms[row, term] and places[owners[term]] > places[child]:
                step, best = term, -np.inf
                break
            if changes[row, term] < best and places[owners[term]] < places[child]:
                step, best = term, changes[row, term]
        if step < 0:
            if np.isnan(table.credits[row]):
                table.credits[row] = shape_credit(model, child, terms[row])
                counters[WORK] -= 10 * model.values.shape[1]
            return row
        key = table.keys[row] ^ table.codes[step]
        slot = _slot(table.slots, table.keys, key)
        following = table.slots[slot]
        if following < 0:
            following, count = counters[ROWS], 4
            if following == len(costs) or counters[WORK] < 0:
                return -1
            counters[ROWS] += 1
            table.slots[slot], table.keys[following], table.credits[following] = following, key, np.nan
            for term in range(len(owners)):
                terms[following, term] = terms[row, term] != (term == step)
                count += terms[row, term]
            if model.discrete[child]:
                counters[UNSCORED] = child
                return -1
            costs[following] = score_continuous(model, child, terms[following], changes[following])
            counters[WORK] -= count * count * len(model.gram)
        if best == -np.inf or costs[following] < costs[row] - TIE:
            row = following
        else:
            changes[row, step] = np.inf


@kernel
def descend(
    model: Model, table: Table, state: State, twins: Indices, ordered: Flags, margins: Floats, patience: float
) -> int:
    """Make the pulled moves, then move each waiting variable to its best position until none waits.

    `twins` is each variable's curve, or its plain term if it has none. `ordered` marks pairs that may not pass each
    other. ``margins[a, b]`` is the fall in cost from having a before b, rather than after. A variable slides
    no further once that has raised the cost by `patience`.
    """
    order, places, rows, waiting, pulled = state
    terms, changes, costs, credits, owners = table.terms, table.changes, table.costs, table.credits, model.owners
    size = len(order)
    for child in range(size):
        if np.isnan(credits[rows[child]]):  # as yet without parents
            row = _settle(model, table, places, child, rows[child])
            if row < 0:
                return -1
            rows[child] = row
    theirs, cursor = np.empty(size, np.int64), 0
    while True:
        mover = -1
        for position in range(size):
            if pulled[order[position]] >= 0:
                mover = order[position]
                break
        for position in range(cursor, cursor + (size if mover < 0 else 0)):
            if waiting[order[position % size]]:
                mover, cursor = order[position % size], position % size
                break
        if mover < 0:
            return 0
        origin, anchor = places[mover] // 2, pulled[mover]
        target, best, best_row = origin, -TIE, rows[mover]
        for side in range(-1, 2 if anchor < 0 else 0, 2):
            own, change = rows[mover], 0.0
            for position in range(origin + side, size if side > 0 else -1, side):
                other = order[position]
                if ordered[mover, other] or (anchor >= 0 and places[other] < places[anchor]):
                    break
                places[mover] = 2 * position + side
                change += side * margins[mover, other]
                for turn in range(2):
                    child, parent, row = (mover, other, own) if turn else (other, mover, rows[other])
                    twin = twins[parent]
                    if terms[row, parent] or terms[row, twin] or changes[row, parent] < 0 or changes[row, twin] < 0:
                        change -= costs[row] - credits[row]
                        row = _settle(model, table, places, child, row)
                        if row < 0:
                            places[mover] = 2 * origin
                            return -1
                        change += costs[row] - credits[row]
                    if turn:
                        own = row
                    else:
                        theirs[other] = row
                if change < best or anchor >= 0:
                    target, best, best_row = position, change - TIE, own
                elif change > patience:
                    break
        theirs[mover], side = best_row, 1 if target > origin else -1
        for position in range(origin, target + side, side):
            child = order[position + side] if position != target else mover
            if theirs[child] != rows[child]:
                waiting[child] = True
                for term in range(len(owners)):
                    waiting[owners[term]] |= terms[rows[child], term] or terms[theirs[child], term]
            order[position], places[child], rows[child] = child, 2 * position, theirs[child]
        waiting[mover], pulled[mover] = False, -1
        table.counters[WORK] -= 100 * size
        if table.counters[WORK] < 0:
            return -1
