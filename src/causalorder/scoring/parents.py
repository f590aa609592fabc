"""How likely the data are under an order: for each variable, the sum of ``exp(BIC)`` over its possible parent sets.

The model is linear and Gaussian in the normal scores of amounts and in the contrasts of categories (Andrews, Ramsey and
Cooper 2019). It gives equivalent graphs the same score, so only patterns of independence can favour an order, and never
the skew, the curve or the type of a column.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalorder.data.schema import Schema
from causalorder.data.table import DataTable
from causalorder.errors import InputError
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.numerics.subsets import residual_log_determinants, subset_sums
from causalorder.runtime.names import require_known
from causalorder.scoring.features import Features, by_rank, edge_price, most_features, sample_of

_MOST_LEVELS = 20
"""A category with more would need more rows than are read to be anything's parent, so it is taken as unmeasured."""
_RIDGE = 1e-4
"""Noise that is imagined in every column, so that one that repeats others has a finite likelihood."""
_FEWEST_ROWS = 10
"""Fewer cannot pay for a single edge."""


@dataclass(frozen=True, eq=False)
class ParentScore:
    """Variable v has the features from ``starts[v]`` up to ``starts[v + 1]``, and none if it is unmeasured.

    The `unread` variables are in the data, but count as unmeasured.
    """

    gram: Floats
    starts: Indices
    n_rows: int
    unread: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Any, names: Sequence[str]) -> ParentScore | None:
        """The score of those of `names` that the data have. None if they could not tell any orders apart."""
        schema = Schema.of(data)
        if set(names).isdisjoint(schema.names):
            require_known(names, schema.names, "The variable", "the data")
        if len(measured := [name for name in names if name in schema.frame and _is_usable(schema, name)]) < 3:
            return None
        table = _mostly_complete(DataTable.of(schema, columns=measured))
        if table.n_rows < _FEWEST_ROWS:
            return None
        table = sample_of(table)
        useless = {*table.constant_columns(), *(n for n in table.labels if len(table.levels(n)) > _MOST_LEVELS)}
        if len((table := table.select(set(table.names) - useless)).names) < 3:
            return None
        table = by_rank(table, [name for name in table.names if name not in table.labels])
        features = Features.of(table, table, ())
        widths = dict(zip(table.names, np.diff(features.starts).tolist(), strict=True))
        starts = np.cumsum([0, *(widths.get(name, 0) for name in names)])
        unread = tuple(name for name in names if name in schema.names and name not in widths)
        return cls(features.gram + _RIDGE * np.eye(len(features.gram)), starts, table.n_rows, unread)

    @property
    def widths(self) -> Indices:
        """Each variable's number of features."""
        return np.diff(self.starts)

    def families(self, child: int, candidates: Indices) -> Floats:
        """The log likelihood, by BIC, with each subset of `candidates` as the parents, over that with none."""
        features = self._features([*candidates, child])
        widths = self.widths[candidates]
        left = residual_log_determinants(self.gram[np.ix_(features, features)], widths.tolist(), 0, _RIDGE / 2)
        costs = self.n_rows * (left - left[0]) + subset_sums(self._prices(child)[candidates])
        too_many = subset_sums(widths.astype(np.float64)) > most_features(self.n_rows)
        return np.where(too_many, -np.inf, -costs / 2)

    def summed(self, child: int, candidates: Indices) -> Floats:
        """The same, summed over the parent sets within each subset."""
        table = self.families(child, candidates)
        for bit in range(len(candidates)):
            halves = table.reshape(-1, 2, 1 << bit)
            np.logaddexp(halves[:, 0], halves[:, 1], out=halves[:, 1])
        return table

    def forward(self, child: int, among: Flags, most: int, *, worthwhile: bool) -> Indices:
        """Up to `most` variables, each the one that then predicts `child` best; if `worthwhile`, while that pays."""
        own, owners = slice(self.starts[child], self.starts[child + 1]), np.repeat(np.arange(len(among)), self.widths)
        left, prices = among & (self.widths > 0) & (self.widths[child] > 0), self._prices(child)
        left[child] = False
        shared, spread, basis = self.gram[own], np.diag(self.gram), np.zeros((0, len(owners)))
        chosen: list[int] = []
        while len(chosen) < most and left.any():
            squares = (shared**2 / spread[own, None]).sum(axis=0) / np.maximum(spread, _RIDGE / 2)
            gains = -self.n_rows * np.log1p(-np.minimum(squares, 1 - _RIDGE))
            surplus = np.where(left, np.bincount(owners, gains, len(among)) - prices, -np.inf)
            if worthwhile and surplus.max() <= 0:
                break
            chosen.append(best := int(surplus.argmax()))
            left[best] = False
            for feature in range(self.starts[best], self.starts[best + 1]):
                row = (self.gram[feature] - basis[:, feature] @ basis) / math.sqrt(max(spread[feature], _RIDGE / 2))
                shared, spread, basis = shared - np.outer(row[own], row), spread - row**2, np.vstack([basis, row])
        return np.array(chosen, dtype=np.int64)

    def parents(self, child: int, among: Flags, most: int) -> Indices:
        """The best family within what forward selection finds."""
        found = self.forward(child, among, most, worthwhile=True)
        return found[int(self.families(child, found).argmax()) >> np.arange(len(found)) & 1 == 1]

    def around(self, centres: Sequence[int], most: int) -> Indices:
        """Up to `most` variables: the `centres`, those that predict them, those that predict these, and so on."""
        near, everyone = list(centres), np.ones(len(self.widths), dtype=bool)
        for v in near:
            if len(near) >= most:
                break
            near += [u for u in self.forward(v, everyone, most // 2, worthwhile=True).tolist() if u not in near]
        return np.sort(near[:most])

    def select(self, variables: Indices) -> ParentScore:
        """The score of these alone."""
        features = self._features(variables)
        return ParentScore(self.gram[np.ix_(features, features)], np.cumsum([0, *self.widths[variables]]), self.n_rows)

    def _features(self, variables: Iterable[int]) -> Indices:
        return np.concatenate([np.arange(self.starts[v], self.starts[v + 1]) for v in variables])

    def _prices(self, child: int) -> Floats:
        """Of each variable as a parent, in BIC's units."""
        widths = self.widths
        return widths[child] * widths * math.log(self.n_rows) + edge_price(int(np.count_nonzero(widths)))


def _is_usable(schema: Schema, name: str) -> bool:
    """A faulty column is taken as unmeasured. An estimate that needs it says what is wrong."""
    try:
        return not np.isinf(schema[name].numbers).any()
    except InputError:
        return False


def _mostly_complete(table: DataTable) -> DataTable:
    """The complete rows, of all columns but those whose blanks would cost over half of them. The fullest go first."""
    complete, dropped = np.ones(table.n_rows, dtype=bool), set()
    for count in sorted(set(table.missing.values())):
        names = [name for name, blanks in table.missing.items() if blanks == count]
        fewer = complete & ~np.isnan(sum(table.numbers(name) for name in names))
        if 2 * fewer.sum() >= table.n_rows:
            complete = fewer
        else:
            dropped.update(names)
    return table.select(set(table.names) - dropped).take(complete) if table.missing else table
