"""A design's covariates as features. Each is made when a set first needs it, and then shared by all sets."""

from itertools import compress

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.models.features import Features
from causalorder.numerics.arrays import Flags, Indices
from causalorder.numerics.linear import fit_linear
from causalorder.runtime.workers import in_threads


class Covariates:
    """The features of any adjustment set."""

    def __init__(self, design: Design, folds: Indices) -> None:
        self._design, self._folds = design, folds
        self._made: dict[str, Features] = {}

    def features(self, members: Flags) -> Features:
        """Those of one set, in an order that does not depend on the columns' names."""
        names = self._design.sample.by_content(list(compress(self._design.covariates, members)))
        new = [name for name in names if name not in self._made]
        self._made |= zip(new, in_threads(self._make, new), strict=True)
        return Features.joined([self._made[name] for name in names])

    def _make(self, name: str) -> Features:
        design, table = self._design, self._design.sample.table
        if np.ptp(table.numbers(name)) == 0:
            return Features()
        if name not in table.labels:
            return Features.of_numbers(table.numbers(name))
        if name in design.sample.numeric:
            return Features.of_codes(table.codes(name), table.numbers(name))
        if name not in design.many_levels:
            return Features.of_category(table.codes(name))
        treated = design.columns[design.treated]
        untreated = design.response - fit_linear(treated, design.response, design.weights) @ treated
        return Features.of_groups(table.codes(name), [untreated, *treated], self._folds)
