"""What the search falls back on where its model misfits: straight lines between ranks, and a stricter test of edges.

A model that misfits gains by putting an effect before its cause, and then needs false edges to make up for that order.
Ranks favour no direction, so they do better unless the dependence is mostly in the curves.
"""

from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from causalorder.discovery.search.fit import Fit
from causalorder.numerics.arrays import Flags
from causalorder.runtime.deadline import Deadline

_WIDESPREAD = 0.1
"""The share of continuous variables that must misfit, so that one flagged by chance does not decide for fifty."""
_ENOUGH_EXPLAINED = 0.75
"""Of what curves and shapes explain. In simulation ranks kept more than this where they gave the better graph."""
_BEND_PER_ROW = 0.05
"""In BIC: a curve that explains a twentieth of what was left. Mere misfit seldom gains that."""
_LARGEST_SET = 3
"""Of neighbours to condition on. Larger sets separate few more pairs, and their number grows fast."""


def is_widespread(fit: Fit) -> bool:
    """Whether enough variables misfit to doubt the model as a whole."""
    amounts = int((~fit.score.model.discrete).sum())
    return fit.found.finished and int(fit.misfit.sum()) >= max(_WIDESPREAD * amounts, 1)


def is_enough(plain: Fit, flexible: Fit) -> bool:
    """Whether ranks keep most of what curves and shapes explain."""
    by_ranks, by_curves = (fit.found.explained(fit.score) for fit in (plain, flexible))
    return plain.found.finished and by_ranks >= _ENOUGH_EXPLAINED * by_curves


def bends(fit: Fit) -> Flags:
    """The pairs joined more by a curve than by a line, such as a U, which ranks would miss. Symmetric."""
    score, terms = fit.score, fit.found.terms
    size, owners = len(terms), score.model.owners
    bent, changes = np.zeros((size, size), dtype=bool), np.empty(len(owners), dtype=np.float32)
    for child, curve in np.argwhere(terms[:, size:]).tolist():
        parent = owners[size + curve]
        without = terms[child] & (owners != parent)
        straight = without | (np.arange(len(owners)) == parent)
        none, line, full = (score.cost(child, chosen, changes) for chosen in (without, straight, terms[child]))
        bent[parent, child] = line - full > max(none - line, _BEND_PER_ROW * score.model.n_rows)
    return bent | bent.T


def separable(fit: Fit, deadline: Deadline) -> Flags:
    """The edges at a variable that misfits which some few of its other neighbours make worthless, as PC would ask.

    Such an edge is there to make up for the model, as when rows of several conditions are pooled. Symmetric.
    """
    joined, model = fit.dag | fit.dag.T, fit.score.model
    free = replace(fit.score, model=model._replace(fixed=np.zeros_like(model.fixed)))
    separated, changes = np.zeros_like(joined), np.empty(len(joined), dtype=np.float32)
    for variable in np.flatnonzero(fit.misfit).tolist():
        neighbours = np.flatnonzero(joined[variable])
        for some in chain.from_iterable(combinations(neighbours, size) for size in range(_LARGEST_SET + 1)):
            if deadline.passed:
                break
            given = np.zeros(len(joined), dtype=bool)
            given[list(some)] = True
            free.cost(variable, given, changes)
            separated[variable] |= joined[variable] & ~given & (changes >= 0)
    return separated | separated.T
