"""Adjustment sets with their estimates, as everything after the fitting reads them."""

from __future__ import annotations

from dataclasses import dataclass

from causalorder.effects.inference import Moments
from causalorder.numerics.arrays import Flags, Floats, Indices


@dataclass(frozen=True, eq=False, repr=False)
class FittedSets:
    """Adjustment sets with their estimates, heaviest first. Any weight on no effect is one more row.

    Attributes:
        members: A row for each set over the design's covariates.
        no_effect: True for the row of orders in which the outcome precedes the treatment.
        weights: The rows' weights. They sum to 1.
        moments: The estimates.
        stands_for: The weight of each row among those that were really fitted; 0 for one that was filled in.
        curves: For the rows that were fitted, the estimates followed by those on the dose-response curve.
        total: How many rows there were before any drawing.
        draws: The estimate of each draw in turn, less whatever is known of it for all sets. None if all were fitted.
        draw_weight: The weight of one draw.
        source_rows, source_weights: For each of the source's own sets, its row and its part of that weight.
    """

    members: Flags
    no_effect: Flags
    weights: Floats
    moments: Moments
    stands_for: Floats
    curves: Moments
    total: int
    draws: Moments | None
    draw_weight: float
    source_rows: Indices
    source_weights: Floats

    @property
    def estimable(self) -> Flags:
        """True for each row that has an estimate."""
        return self.moments.estimable

    @property
    def estimated(self) -> Flags:
        """True for each row whose estimate comes from the data."""
        return self.estimable & ~self.no_effect
