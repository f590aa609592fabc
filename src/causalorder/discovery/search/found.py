"""What a search over orders returns."""

from dataclasses import dataclass

import numpy as np

from causalorder.numerics.arrays import Flags, Indices
from causalorder.scoring.data import Score


@dataclass(frozen=True)
class Found:
    """An order, each child's terms, and the cost that the data give them."""

    order: Indices
    terms: Flags
    cost: float
    finished: bool = True

    def explained(self, score: Score) -> float:
        """How much better than no graph this one scores."""
        nothing = np.zeros(len(self.order), dtype=bool)
        return sum(score.cost_with_parents(child, nothing) for child in range(len(nothing))) - self.cost
