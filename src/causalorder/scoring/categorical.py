"""The score of a discrete child: a table of its parents, or in mixed data a multinomial logistic regression."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causalorder.data.encoding import indicators
from causalorder.data.table import DataTable
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.numerics.logistic import fit_logistic
from causalorder.runtime.compiled import kernel
from causalorder.scoring.continuous import SINGULAR, Model

_RIDGE = 1e-3
"""Keeps the coefficients finite when the parents separate the categories."""


@dataclass(frozen=True)
class Categories:
    """`codes` is variables by rows, and is 0 for a continuous variable."""

    model: Model
    codes: Indices
    levels: Indices

    @classmethod
    def of(cls, table: DataTable, model: Model) -> Categories:
        """Read the discrete columns of `table`."""
        codes = np.zeros((len(table.names), table.n_rows if table.labels else 1), dtype=np.int64)
        for variable in np.flatnonzero(table.discrete):
            codes[variable] = table.codes(table.names[variable])
        return cls(model, codes, codes.max(axis=1) + 1)

    def score(self, child: int, terms: Flags, changes: NDArray[np.float32] | None = None) -> float:
        """The cost of a family, under the better of the models that apply. Fills `changes` if they are given."""
        discrete = self.model.discrete
        wanted = np.zeros_like(terms) if changes is None else ~self.model.fixed[child]
        cost, neighbours = np.inf, np.full(len(terms), np.inf)
        if discrete[self.model.owners[terms]].all():
            cost = self._tabulate(child, terms, wanted & discrete[self.model.owners], neighbours)
        if not discrete.all() and self.levels[child] > 1:
            cost = min(cost, self._regress(child, terms, wanted, neighbours))
        if changes is not None:
            changes[:] = np.minimum(neighbours - cost, 1e30)
        return cost

    def _tabulate(self, child: int, terms: Flags, wanted: Flags, neighbours: Floats) -> float:
        model, parents = self.model, np.flatnonzero(terms)
        penalty = model.per_feature * (self.levels[child] - 1) * self.levels[parents].prod(dtype=float)
        strata = _strata(self.codes, self.levels, parents)
        deviance = _deviance(strata, self.codes[child], self.codes[child], self.levels[child], 0)
        for other in np.flatnonzero(wanted).tolist():
            if terms[other]:
                fewer = terms.copy()
                fewer[other] = False
                neighbours[other] = self._tabulate(child, fewer, np.zeros_like(terms), neighbours)
            elif penalty * (self.levels[other] - 1) < deviance:
                rest = _deviance(strata, self.codes[child], self.codes[other], self.levels[child], self.levels[other])
                neighbours[other] = rest + penalty * self.levels[other] + model.per_term * (len(parents) + 1)
        return deviance + penalty + model.per_term * len(parents)

    def _regress(self, child: int, terms: Flags, wanted: Flags, neighbours: Floats) -> float:
        model, classes = self.model, self.levels[child] - 1
        widths = np.diff(model.starts)
        chosen = np.repeat(terms, widths)
        design = np.vstack([np.ones(self.codes.shape[1]), model.values[chosen]])
        coefficients, deviance, fitted = fit_logistic(design, self.codes[child], classes + 1, design[0], _RIDGE)
        prices = model.per_feature * classes * widths + model.per_term
        cost = deviance + model.per_feature * classes + prices[terms].sum()
        if wanted.any():
            # Score and Wald statistics under the mean information, erring towards a step, which is then checked.
            information = np.diag(fitted.sum(axis=1) + _RIDGE) - fitted @ fitted.T
            shared = model.gram[chosen]
            precision = np.linalg.inv(shared[:, chosen] + SINGULAR * np.eye(len(shared)))
            spread = np.maximum(1 - (shared * (precision @ shared)).sum(axis=0), 1e-6)
            observed = indicators(self.codes[child], classes + 1, without_first=True)
            slopes = (observed - fitted) @ model.values.T
            effects = -2 * (slopes * np.linalg.solve(information, slopes)).sum(axis=0) / spread
            weights = coefficients[:, 1:]
            effects[chosen] = 0.1 * (weights * (information @ weights)).sum(axis=0) / np.diag(precision)
            guesses = cost + np.add.reduceat(effects, model.starts[:-1]) + np.where(terms, -prices, prices)
            room = terms | ((prices < deviance) & (len(shared) + widths <= model.most_features))
            np.minimum(neighbours, guesses, out=neighbours, where=wanted & room)
        return float(cost)


@kernel
def _strata(codes: Indices, levels: Indices, parents: Indices) -> Indices:
    """Number the combinations of `parents` that occur."""
    strata, count = np.zeros(codes.shape[1], np.int64), 1
    for parent in parents:
        numbers, count = np.zeros(count * levels[parent], np.int64), 0
        for row in range(len(strata)):
            cell = strata[row] * levels[parent] + codes[parent, row]
            if numbers[cell] == 0:
                count += 1
                numbers[cell] = count
            strata[row] = numbers[cell] - 1
    return strata


@kernel
def _deviance(strata: Indices, child: Indices, extra: Indices, child_levels: int, extra_levels: int) -> float:
    """-2 log likelihood of `child` within `strata`, split further by `extra` unless that has no levels."""
    count, split = 0, min(extra_levels, 1)
    for stratum in strata:
        count = max(count, stratum + 1)
    cells = np.zeros((count * max(extra_levels, 1), child_levels), np.int64)
    for row in range(len(strata)):
        cells[strata[row] + count * split * extra[row], child[row]] += 1
    deviance = 0.0
    for stratum in range(len(cells)):
        total = 0
        for level in range(child_levels):
            total += cells[stratum, level]
        for level in range(child_levels):
            if cells[stratum, level]:
                deviance += 2 * cells[stratum, level] * np.log(total / cells[stratum, level])
    return deviance
