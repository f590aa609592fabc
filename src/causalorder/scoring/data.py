"""The data's score: the cost of a child given its terms, in BIC units, for a child of either type."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causalorder.data.table import DataTable
from causalorder.numerics.arrays import Flags
from causalorder.scoring.categorical import Categories
from causalorder.scoring.continuous import TIE, Model, score_continuous, shape_credit
from causalorder.scoring.features import Features, edge_price, most_features


@dataclass(frozen=True)
class Score:
    """`required` is children by terms: the terms that each child must have."""

    model: Model
    categories: Categories
    required: Flags

    @classmethod
    def of(
        cls,
        table: DataTable,
        features: Features,
        required: Flags,
        forbidden: Flags,
        penalty: float,
        *,
        shapes: Flags,
    ) -> Score:
        """The score of `table`, where `required` and `forbidden` are edges, row causing column.

        Noise is taken to be Gaussian, but for the continuous variables marked in `shapes`.
        """
        size = len(table.names)
        required_terms = np.zeros((size, len(features.owners)), dtype=bool)
        required_terms[:, :size] = required.T
        banned = forbidden | np.eye(size, dtype=bool)
        model = Model(
            features.gram,
            features.starts,
            features.owners,
            features.values,
            n_rows=float(table.n_rows),
            per_feature=penalty * math.log(table.n_rows),
            per_term=edge_price(size),
            most_features=most_features(table.n_rows),
            shapes=shapes,
            discrete=table.discrete,
            fixed=np.ascontiguousarray(required_terms | banned[features.owners].T),
        )
        return cls(model, Categories.of(table, model), required_terms)

    def cost(self, child: int, terms: Flags, changes: NDArray[np.float32]) -> float:
        """The penalised misfit of a family. Fills `changes` with a hint of what adding or dropping each term does."""
        if self.model.discrete[child]:
            return self.categories.score(child, terms, changes)
        return score_continuous(self.model, child, terms, changes)

    def cost_with_parents(self, child: int, parents: Flags) -> float:
        """The cost less the shape credit, with the plain terms of `parents` and the curves of theirs that help."""
        owners = self.model.owners
        terms, changes = np.zeros(len(owners), dtype=bool), np.empty(len(owners), dtype=np.float32)
        terms[: len(parents)] = parents
        cost = self.cost(child, terms, changes)
        for curve in sorted(np.flatnonzero(parents[owners] & ~terms), key=changes.__getitem__):
            terms[curve] = True
            trial = self.cost(child, terms, changes)
            terms[curve] = trial < cost - TIE
            cost = min(cost, trial)
        return cost - shape_credit(self.model, child, terms)

    def dag(self, terms: Flags) -> Flags:
        """Children by terms, as a graph in which row causes column."""
        size = len(terms)
        edges = terms[:, :size].T.copy()
        edges[self.model.owners[size:]] |= terms[:, size:].T
        return edges
