"""The compiled part of the search: insertion moves.

Scored families are kept in a table, so choosing parents is mostly a walk through rows that exist, and a variable passes
another in constant time unless one of the two uses or wants the other. Lower costs are better. A family's `changes` are
only hints: a step is taken when the next family's own cost is lower.

A kernel returns `PAUSED` when the table is full, when its allowance of work is spent, or when Python must score a
discrete child. Nothing is half done at a pause, so calling it again carries on.

Insertion with warm-started parents follows FLOP (Wienöbst, Henckel and Weichwald, arXiv 2510.04970).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.runtime.compiled import kernel
from causalorder.scoring.continuous import TIE, Model, score_continuous, shape_credit

ROWS, WORK, UNSCORED = range(3)
"""The entries of `Table.counters`: rows in use, work left before a pause, and the child that Python must score."""
PAUSED, FINISHED = -1, 0
"""How a kernel returns. One that finds a row or a position gives that in place of `FINISHED`."""
NOBODY = -1
"""In place of a variable, a term or a row."""
EARLIER, LATER = -1, 1
"""The directions in which a variable can slide."""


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
    """For a variable that must move to just before another, that other; otherwise `NOBODY`."""


@kernel
def _slot(slots: Indices, keys: Indices, key: int) -> int:
    slot = key & (len(slots) - 1)
    while slots[slot] != NOBODY and keys[slots[slot]] != key:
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
        step, best = NOBODY, 0.0
        for term in range(len(owners)):
            if terms[row, term] and places[owners[term]] > places[child]:
                step, best = term, -np.inf
                break
            if changes[row, term] < best and places[owners[term]] < places[child]:
                step, best = term, changes[row, term]
        if step == NOBODY:
            if np.isnan(table.credits[row]):
                table.credits[row] = shape_credit(model, child, terms[row])
                counters[WORK] -= 10 * model.values.shape[1]
            return row
        key = table.keys[row] ^ table.codes[step]
        slot = _slot(table.slots, table.keys, key)
        following = table.slots[slot]
        if following == NOBODY:
            following, count = counters[ROWS], 4
            if following == len(costs) or counters[WORK] < 0:
                return PAUSED
            counters[ROWS] += 1
            table.slots[slot], table.keys[following], table.credits[following] = following, key, np.nan
            for term in range(len(owners)):
                terms[following, term] = terms[row, term] != (term == step)
                count += terms[row, term]
            if model.discrete[child]:
                counters[UNSCORED] = child
                return PAUSED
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
    size = len(state.order)
    for child in range(size):
        never_settled = np.isnan(table.credits[state.rows[child]])
        if never_settled:
            row = _settle(model, table, state.places, child, state.rows[child])
            if row == PAUSED:
                return PAUSED
            state.rows[child] = row
    new_rows, cursor = np.empty(size, np.int64), 0
    while True:
        mover = _first_pulled(state)
        if mover == NOBODY:
            mover = _next_waiting(state, cursor)
            if mover == NOBODY:
                return FINISHED
            cursor = state.places[mover] // 2
        target = _best_position(model, table, state, twins, ordered, margins, patience, mover, new_rows)
        if target == PAUSED:
            return PAUSED
        _move(state, table.terms, model.owners, mover, target, new_rows)
        table.counters[WORK] -= 100 * size
        if table.counters[WORK] < 0:
            return PAUSED


@kernel
def _first_pulled(state: State) -> int:
    for variable in state.order:
        if state.pulled[variable] != NOBODY:
            return variable
    return NOBODY


@kernel
def _next_waiting(state: State, cursor: int) -> int:
    """The first waiting variable from position `cursor` on, going round the end."""
    size = len(state.order)
    for position in range(cursor, cursor + size):
        if state.waiting[state.order[position % size]]:
            return state.order[position % size]
    return NOBODY


@kernel
def _best_position(
    model: Model,
    table: Table,
    state: State,
    twins: Indices,
    ordered: Flags,
    margins: Floats,
    patience: float,
    mover: int,
    new_rows: Indices,
) -> int:
    """Slide `mover` both ways and give its best position; if it is pulled, the nearest to its anchor.

    `new_rows` gets the family that the mover has there, and that of each variable once the mover has passed it.
    """
    order, places, rows = state.order, state.places, state.rows
    terms, changes, costs, credits = table.terms, table.changes, table.costs, table.credits
    origin, anchor = places[mover] // 2, state.pulled[mover]
    is_pulled = anchor != NOBODY
    target, least_change = origin, -TIE
    new_rows[mover] = rows[mover]
    for direction in (EARLIER, LATER):
        if is_pulled and direction == LATER:
            break
        own_row, change = rows[mover], 0.0
        for position in range(origin + direction, len(order) if direction == LATER else -1, direction):
            other = order[position]
            if ordered[mover, other] or (is_pulled and places[other] < places[anchor]):
                break
            places[mover] = 2 * position + direction
            change += direction * margins[mover, other]
            for is_mover in (False, True):
                child, parent, row = (mover, other, own_row) if is_mover else (other, mover, rows[other])
                twin = twins[parent]
                if terms[row, parent] or terms[row, twin] or changes[row, parent] < 0 or changes[row, twin] < 0:
                    change -= costs[row] - credits[row]
                    row = _settle(model, table, places, child, row)
                    if row == PAUSED:
                        places[mover] = 2 * origin
                        return PAUSED
                    change += costs[row] - credits[row]
                if is_mover:
                    own_row = row
                else:
                    new_rows[other] = row
            if change < least_change or is_pulled:
                target, least_change = position, change - TIE
                new_rows[mover] = own_row
            elif change > patience:
                break
    places[mover] = 2 * origin
    return target


@kernel
def _move(state: State, terms: Flags, owners: Indices, mover: int, target: int, new_rows: Indices) -> None:
    """Put `mover` at `target`. A variable whose family changes must be looked at again, and so must its parents."""
    order, places, rows, waiting, pulled = state
    origin = places[mover] // 2
    direction = LATER if target > origin else EARLIER
    for position in range(origin, target + direction, direction):
        child = mover if position == target else order[position + direction]
        if new_rows[child] != rows[child]:
            waiting[child] = True
            for term in range(len(owners)):
                waiting[owners[term]] |= terms[rows[child], term] or terms[new_rows[child], term]
        order[position], places[child], rows[child] = child, 2 * position, new_rows[child]
    waiting[mover], pulled[mover] = False, NOBODY
