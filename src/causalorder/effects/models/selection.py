"""Finding the curves, steps and products that clearly matter, by forward selection much as in MARS (Friedman 1991).

Each round scores every factor, and every product of a factor with a chosen term, against the residuals: two matrix
products. The best few are then added one at a time on their exact gain. A term must beat the largest gain that chance
would give among the candidates of its kind, so almost none is noise. That is why all rows may choose the terms, which
no seed then changes, while their coefficients are cross-fitted.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.models.features import FEWEST_ROWS_IN_A_LEVEL, Factor, Features, Shape, Singles
from causalorder.effects.models.target import Target, Term, always, blocks, matrix
from causalorder.numerics import logistic
from causalorder.numerics.arrays import Flags, Floats, Indices, by_cluster
from causalorder.numerics.links import IDENTITY, LOGIT

MOST_ROWS = 50_000
"""More rows show only terms so weak that the splines and the trees serve as well."""
_MOST_CELLS = 30_000_000
"""Rows times factors. A wide table is searched on fewer rows, which bounds memory and time."""
_ROUNDS = 8
"""A product of three factors needs three, and little is found after five."""
_SHORTLIST = 40
"""Of single factors, and of products, in each round."""
_MOST_CELLS_OF_PAIRS = 2_000_000
"""Rows times pairs of covariates, up to which every product of three is scored. Otherwise its parts must show first."""
_MOST_TERMS = 120
_ROWS_FOR_A_TERM = 10
"""The usual rule for a stable model. For a binary variable these are rows of its rarer value."""
_MARGIN = 2.0
"""Added to twice the logarithm of the number of candidates, which chance passes in about one search in five."""
_NEW = 1e-4
"""A candidate with a smaller share of its variance left over repeats the chosen terms, to single precision."""
RIDGE = 0.5
"""On standardised terms. It keeps a coefficient finite when a term separates the classes."""
_LARGEST_FACTOR = 6.0
"""In standard deviations. A factor in a product stops growing there, so that one outlier cannot lead it."""


class Selection(NamedTuple):
    """The chosen terms, and each row's fitted value under them on the link's scale."""

    terms: list[Term]
    fitted: Floats


class _Recipe(NamedTuple):
    """A term: the product of some factors, and of the treatment's column `times` unless that is None."""

    factors: tuple[int, ...]
    times: int | None = None


def select(features: Features, target: Target) -> Selection:
    """The terms that predict `target` beyond doubt."""
    n = len(target.values)
    most = min(MOST_ROWS, max(_MOST_CELLS // len(features.factors), 2000))
    rows = np.linspace(0, n - 1, most).astype(np.int64) if n > most else np.arange(n)
    search = _Search(features.factors, target, rows)
    for _ in range(_ROUNDS):
        if not search.add_terms():
            break
    terms = [search.on_all_rows(recipe) for recipe in search.chosen]
    fitted = [
        search.coefficients @ matrix([*always(target), *terms], target.treatment, block)
        for block in blocks(np.arange(n), len(search.coefficients))
    ]
    return Selection(terms, np.concatenate(fitted))


class _Search:
    """The terms so far, and their fit to some of the rows."""

    def __init__(self, factors: Sequence[Factor], target: Target, rows: Indices) -> None:
        self._factors, self._link, self._rows = list(factors), target.link, rows
        self._values, self._weights = target.values[rows], target.weights[rows]
        self._treatment = target.treatment[:, rows].astype(np.float32)
        self._pool = np.array([factor.values(rows) for factor in factors])
        self._centres, self._scales = self._pool.mean(axis=1), self._pool.std(axis=1)
        self._scales[self._scales == 0] = 1
        self._pool -= self._centres[:, None]
        self._pool /= self._scales[:, None]
        self._tame = np.clip(self._pool, -_LARGEST_FACTOR, _LARGEST_FACTOR)
        self._squares = self._tame * self._tame
        self._shapes = np.array([factor.shape for factor in factors])
        self._columns = matrix(always(target), target.treatment, rows)
        informative = min(self._values.sum(), len(rows) - self._values.sum()) if self._link == LOGIT else len(rows)
        self._starts = target.cluster_starts
        if self._starts is not None:
            self._starts = np.unique(np.searchsorted(rows, self._starts))
        self._room = min(_MOST_TERMS, max(int(informative) // _ROWS_FOR_A_TERM, 2))
        self.chosen: list[_Recipe] = []
        self.coefficients = np.zeros(len(self._columns))
        self.coefficients[0] = self._link.of(np.average(self._values, weights=self._weights))
        self._refit()

    def add_terms(self) -> bool:
        """One round. Says whether it found anything."""
        recipes = self._shortlist()
        columns = np.array([self._column(recipe) for recipe in recipes], dtype=np.float64)
        found = self._forward(columns, np.array([self._bar(recipe) for recipe in recipes]))
        if found:
            self.chosen += [recipes[i] for i in found]
            self._columns = np.vstack([self._columns, columns[found]])
            self.coefficients = np.append(self.coefficients, np.zeros(len(found)))
            self._refit()
            self._move_steps()
        return bool(found) and len(self.chosen) < self._room

    def on_all_rows(self, recipe: _Recipe) -> Term:
        """A chosen term, for every row of the table."""
        parts = [(self._factors[i].values() - self._centres[i]) / self._scales[i] for i in recipe.factors]
        if _is_single(recipe):
            return Term(parts[0])
        return Term(np.prod(np.clip(parts, -_LARGEST_FACTOR, _LARGEST_FACTOR), axis=0), recipe.times)

    def _column(self, recipe: _Recipe) -> Singles:
        return self._pool[recipe.factors[0]] if _is_single(recipe) else self._as_parent(recipe)

    def _as_parent(self, recipe: _Recipe) -> Singles:
        column = self._tame[list(recipe.factors)].prod(axis=0)
        return column if recipe.times is None else column * self._treatment[recipe.times]

    def _bar(self, recipe: _Recipe) -> float:
        """The gain that a term must pass: more, the more candidates there are that are as plain as it is."""
        rivals = [int((self._shapes <= self._shapes[i]).sum()) for i in recipe.factors]
        count = rivals[0] if _is_single(recipe) else max(rivals) * (len(self._treatment) + len(self.chosen) + 1)
        if len(rivals) > 1:  # it may have been found without a chosen parent
            count = max(count, math.comb(min(rivals), len(rivals)))
        return 2 * math.log(count) + _MARGIN

    def _move_steps(self) -> None:
        """Move each chosen step from its place on the grid to the value where it fits best."""
        steps = sorted({i for recipe in self.chosen for i in recipe.factors if self._factors[i].is_step})
        fixed = len(self._columns) - len(self.chosen)
        for i in steps:
            holding = [(fixed + k, recipe) for k, recipe in enumerate(self.chosen) if i in recipe.factors]
            jumps = np.zeros(len(self._rows))
            for k, (factors, times) in holding:
                jumps += self.coefficients[k] * self._as_parent(_Recipe(tuple(j for j in factors if j != i), times))
            jumps /= self._scales[i]
            column, above = self._factors[i].column[self._rows], self._pool[i] > 0
            cut = _best_cut(column, above, jumps * self._residuals, jumps**2 * self._working)
            self._factors[i] = Factor.step(self._factors[i].column, cut)
            self._residuals -= self._working * jumps * ((column > cut).astype(np.float64) - above)
            self._pool[i] = (self._factors[i].values(self._rows) - self._centres[i]) / self._scales[i]
            self._tame[i] = np.clip(self._pool[i], -_LARGEST_FACTOR, _LARGEST_FACTOR)
            self._squares[i] = self._tame[i] ** 2
            for k, recipe in holding:
                self._columns[k] = self._column(recipe)
        if steps:
            self._refit()

    def _refit(self) -> None:
        """Newton's method, halving any step that does not shrink the gradient."""
        penalty = np.full(len(self._columns), logistic.RIDGE * len(self._values) if self._link == IDENTITY else RIDGE)
        penalty[0] = 0

        def gradient(coefficients: Floats) -> tuple[Floats, Floats]:
            means = self._link.mean(coefficients @ self._columns)
            return self._columns @ (self._weights * (self._values - means)) - penalty * coefficients, means

        slope, means = gradient(self.coefficients)
        for _ in range(25):
            self._working = self._weights * self._link.slope(means)
            self._information = logistic.gram(self._columns, self._working) + np.diag(penalty + 1e-9)
            step = np.linalg.solve(self._information, slope)
            if slope @ step < 1e-3 and self._link != IDENTITY:
                break
            while (trial := gradient(self.coefficients + step))[0] @ step < -slope @ step:
                step /= 2
            self.coefficients, (slope, means) = self.coefficients + step, trial
            if self._link == IDENTITY:
                break
        self._residuals = self._weights * (self._values - means)

    def _shortlist(self) -> list[_Recipe]:
        """The candidates with the best rough gains over their bars."""
        working, residuals = self._working.astype(np.float32), self._residuals.astype(np.float32)
        noise = float(residuals @ residuals / working.sum()) + 1e-12
        bars = 2 * np.log([max(int((self._shapes <= shape).sum()), 1) for shape in Shape])[self._shapes]
        overlaps = (self._columns * self._working).astype(np.float32) @ self._pool.T
        whole = np.einsum("fr,fr,r->f", self._pool, self._pool, working)
        left = whole - (overlaps * np.linalg.solve(self._information, overlaps)).sum(axis=0)
        gains = np.where(left > _NEW * whole, (self._pool @ residuals) ** 2 / np.maximum(left, 1e-9) / noise, 0)
        singles = [_Recipe((int(i),)) for i in _largest(gains / (bars + _MARGIN))]

        lines = np.flatnonzero(self._shapes == Shape.LINE)
        parents = [_Recipe((), column) for column in range(len(self._treatment))]
        parents += [recipe for recipe in self.chosen if len(recipe.factors) < 3]
        scored = self._products(parents, np.arange(len(self._pool)), bars, noise)
        plain = [_Recipe((i,)) for i in lines.tolist()]
        if math.comb(len(lines), 2) * len(self._rows) <= _MOST_CELLS_OF_PAIRS:
            plain += [_Recipe(pair) for pair in combinations(lines.tolist(), 2)]
        scored += self._products(plain, lines, bars, noise)
        products = [recipe for _, recipe in sorted(scored, key=lambda pair: -pair[0])]
        return [*singles, *list(dict.fromkeys(recipe for recipe in products if recipe not in self.chosen))[:_SHORTLIST]]

    def _products(
        self, parents: Sequence[_Recipe], among: Indices, bars: Floats, noise: float
    ) -> list[tuple[float, _Recipe]]:
        if not parents:
            return []
        columns = np.array([self._as_parent(parent) for parent in parents])
        every = len(among) == len(self._pool)
        pool, squares = (self._tame, self._squares) if every else (self._tame[among], self._squares[among])
        sums = (columns * self._residuals.astype(np.float32)) @ pool.T
        spreads = (columns * columns * self._working.astype(np.float32)) @ squares.T
        ratios = sums**2 / np.maximum(spreads * noise, 1e-9) / (bars[among] + 2 * math.log(len(parents)) + _MARGIN)
        found = []
        for cell in _largest(ratios.ravel()):
            parent, factor = parents[cell // len(among)], int(among[cell % len(among)])
            found.append((float(ratios.flat[cell]), _Recipe(tuple(sorted((*parent.factors, factor))), parent.times)))
        return found

    def _forward(self, columns: Floats, bars: Floats) -> list[int]:
        """Take the candidates in turn by their exact gain, for as long as one passes its bar."""
        overlaps = (self._columns * self._working) @ columns.T
        columns = columns - np.linalg.solve(self._information, overlaps).T @ self._columns
        gram, sums = logistic.gram(columns, self._working), columns @ self._residuals
        floor = _NEW * self._working.sum()
        # Each candidate has its own noise, since an outlier, unequal spread or a cluster would pass for a signal.
        pulls = by_cluster(columns * self._residuals, self._starts)
        if self._starts is not None:  # the signal itself would swell the totals of a few clusters
            sizes = by_cluster(columns * columns * self._working, self._starts)
            pulls -= sizes * (sums / np.maximum(np.diag(gram), floor))[:, None]
        noise = np.vecdot(pulls, pulls) / np.maximum(np.diag(gram), floor)
        noise = np.maximum(noise, self._residuals @ self._residuals / self._working.sum()) + 1e-9
        found: list[int] = []
        while len(self.chosen) + len(found) < self._room:
            left = np.diag(gram)
            gains = np.where(left > floor, sums**2 / np.maximum(left, floor), 0)
            surplus = np.where(gains > bars * noise, gains - bars * noise.min(), 0)
            if surplus.max() <= 0:
                break
            best = int(surplus.argmax())
            found.append(best)
            shares = gram[best] / gram[best, best]
            sums, gram = sums - shares * sums[best], gram - np.outer(shares, gram[best])
        return found


def _best_cut(column: Singles, above: Flags, pulls: Floats, costs: Floats) -> float:
    """The cut that lowers the loss most, when raising a row takes off twice its pull less its cost.

    The rows that are `above` the present cut have been raised already.
    """
    values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    gains = np.bincount(codes, 2 * pulls + np.where(above, costs, -costs))
    below = np.cumsum(counts)
    roomy = np.minimum(below, len(column) - below) >= FEWEST_ROWS_IN_A_LEVEL
    return float(values[np.where(roomy, np.cumsum(gains), np.inf).argmin()])


def _is_single(recipe: _Recipe) -> bool:
    return len(recipe.factors) == 1 and recipe.times is None


def _largest(values: NDArray[np.floating]) -> Indices:
    top = np.argpartition(-values, _SHORTLIST)[:_SHORTLIST] if len(values) > _SHORTLIST else np.arange(len(values))
    return top[np.argsort(-values[top], kind="stable")]
