"""The best graph under one reading of a table, and how well the model behind it fits."""

from typing import NamedTuple

import numpy as np

from causalorder.discovery.search.exact import is_small, search_exactly
from causalorder.discovery.search.found import Found
from causalorder.discovery.search.insertion import search_by_insertion
from causalorder.discovery.search.misfit import MISFITS, misfit_p_values
from causalorder.discovery.search.reading import Reading
from causalorder.numerics.arrays import Flags, Floats
from causalorder.runtime.deadline import Deadline
from causalorder.scoring.data import Score


class Fit(NamedTuple):
    """`p_values` are those of each variable's test for misfit, and `exact` says whether every order was considered."""

    reading: Reading
    score: Score
    found: Found
    p_values: Floats
    exact: bool

    @classmethod
    def of(
        cls, reading: Reading, margins: Floats, *, precedence: Flags, tries: int, deadline: Deadline, seed: int
    ) -> Fit:
        """Search exactly if there are few variables, and by insertion otherwise."""
        score = reading.score()
        exactly = search_exactly(score, precedence, margins, deadline) if is_small(score) else None
        found = exactly or search_by_insertion(score, precedence, margins, tries=tries, deadline=deadline, seed=seed)
        return cls(reading, score, found, misfit_p_values(score.model, found.terms), exactly is not None)

    @property
    def misfit(self) -> Flags:
        """The variables whose noise depends on their parents."""
        return self.p_values < MISFITS

    @property
    def dag(self) -> Flags:
        """Row causes column."""
        return self.score.dag(self.found.terms)

    @property
    def curves(self) -> Flags:
        """The edges that were fitted by a spline."""
        size = len(self.found.terms)
        curved = np.zeros((size, size), dtype=bool)
        curved[self.score.model.owners[size:]] = self.found.terms[:, size:].T
        return curved
