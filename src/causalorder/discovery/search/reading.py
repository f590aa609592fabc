"""How the search reads a table: which columns by rank, and which with curves and noise of any shape."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from causalorder.answers.knowledge import Knowledge
from causalorder.data.table import DataTable
from causalorder.discovery.search.insertion import search_by_insertion
from causalorder.discovery.search.ranks import columns_to_rank, flexible_columns
from causalorder.numerics.arrays import Flags, Indices
from causalorder.runtime.deadline import Deadline
from causalorder.scoring.continuous import shape_credit
from causalorder.scoring.data import Score
from causalorder.scoring.features import Features, by_rank, sample_of

_FEWEST_ROWS_FOR_CURVES = 50  # fewer cannot show a curve or the shape of noise
_ROWS_THAT_NEED_A_PILOT = 100_000  # ten times the sample, from where the pilot saves more than it costs


@dataclass(frozen=True, eq=False)
class Reading:
    """A table and the choices that its resamples share.

    Attributes:
        table: With the `ranked` columns as normal scores.
        sample: The rows that give knots and the shape of noise; None if all is taken as straight and Gaussian.
        shapes, curved: The variables that may have noise of any shape, and a curve.
    """

    table: DataTable
    sample: DataTable | None
    ranked: tuple[str, ...]
    shapes: Flags
    curved: frozenset[int]
    required: Flags
    forbidden: Flags
    penalty: float

    @classmethod
    def of(cls, table: DataTable, knowledge: Knowledge, penalty: float, deadline: Deadline, *, linear: bool) -> Reading:
        """Make the choices."""
        names, size = table.names, len(table.names)
        edges = knowledge.required_edges(names), ~Knowledge(forbidden=knowledge.forbidden).allowed_edges(names)
        if linear or table.n_rows < _FEWEST_ROWS_FOR_CURVES or table.discrete.all():
            return cls(table, None, (), np.zeros(size, dtype=bool), frozenset(), *edges, penalty)
        sample = sample_of(table)
        if ranked := tuple(columns_to_rank(sample, deadline)):
            sample = sample_of(table := by_rank(table, ranked))
        shapes = flexible_columns(table, ranked)
        reading = cls(table, sample, ranked, shapes, frozenset(np.flatnonzero(shapes).tolist()), *edges, penalty)
        if not reading.curved or table.n_rows <= _ROWS_THAT_NEED_A_PILOT:
            return reading
        # Splines of every column on every row would cost some fifty covariances, so a sample says which are needed.
        pilot, no_scores = reading.score(sample), np.zeros((size, size))
        terms = search_by_insertion(pilot, knowledge.precedence(names), no_scores, tries=0, deadline=deadline).terms
        curved = frozenset(pilot.model.owners[size:][terms[:, size:].any(axis=0)].tolist())
        is_shaped = bool(curved) or any(shape_credit(pilot.model, *family) for family in enumerate(terms))
        return replace(reading, curved=curved, shapes=shapes & is_shaped)

    def plain(self) -> Reading:
        """Every amount by rank, and so with straight lines and Gaussian noise."""
        amounts = tuple(compress(self.table.names, ~self.table.discrete))
        table = by_rank(self.table, [name for name in amounts if name not in self.ranked])
        no_shapes = np.zeros_like(self.shapes)
        return replace(self, table=table, sample=sample_of(table), ranked=amounts, shapes=no_shapes, curved=frozenset())

    @property
    def kinds(self) -> Indices:
        """A number for each variable that tells apart categories, ranks and amounts."""
        return self.table.discrete + 2 * np.isin(self.table.names, self.ranked)

    def score(self, rows: DataTable | None = None) -> Score:
        """The score of the table, or of some `rows` of it."""
        table, discrete = rows or self.table, self.table.discrete
        if self.sample is None and (discrete.all() or not discrete.any()):
            features = Features.linear(table)
        else:
            features = Features.of(table, rows or self.sample or table, self.curved)
        return Score.of(table, features, self.required, self.forbidden, self.penalty, shapes=self.shapes)
