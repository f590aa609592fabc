"""Adjustment sets with their estimates, as everything after the fitting reads them."""

from dataclasses import dataclass

import numpy as np

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.design.design import Design
from causalorder.effects.drawing import Draws, filled_in, risks_in_range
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
        drawn: The row of each draw in turn.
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
    drawn: Indices
    draw_weight: float
    source_rows: Indices
    source_weights: Floats

    @classmethod
    def of(
        cls,
        design: Design,
        source: AdjustmentSets,
        members: Flags,
        row_of: Indices,
        draws: Draws,
        curves: Moments,
        rough: Floats | None,
    ) -> FittedSets:
        """Put the fits in order.

        Args:
            members, row_of: The source's distinct sets, and where each of its own went.
            curves: The estimates under the sets that `draws` chose.
            rough: Regression's values under every set, if the rest are to be filled in from those.
        """
        shares, width = np.bincount(row_of, source.weights).astype(np.float64), 1 + len(design.treatment.contrasts)
        fitted = kept = draws.fitted
        moments, weights, stands_for = curves.first(width), draws.weights, draws.weights
        drawn = moments.take(np.searchsorted(fitted, draws.drawn)) if len(draws.drawn) else None
        if drawn is not None and rough is not None:
            drawn = drawn._replace(values=drawn.values - rough[draws.drawn] + rough[draws.drawn].mean(axis=0))
            filled = filled_in(members, rough, moments, fitted, draws.stand_ins)
            moments = risks_in_range(filled, moments) if design.outcome.is_binary else filled
            weights, kept = shares, np.arange(len(members))
        source_weights, no_effect = (
            source.weights / shares[row_of] * weights[row_of],
            np.zeros(len(members), dtype=bool),
        )
        if source.no_effect:
            moments = Moments.joined([moments, Moments.of_no_effect(design, width)])
            curves = Moments.joined([curves, Moments.of_no_effect(design, curves.values.shape[1])])
            kept, fitted = np.append(kept, len(members)), np.append(fitted, len(members))
            members = np.vstack([members, np.zeros((1, members.shape[1]), dtype=bool)])
            weights, stands_for = np.append(weights, source.no_effect), np.append(stands_for, source.no_effect)
            no_effect = np.append(no_effect, True)
        heaviest = np.argsort(-weights[kept], kind="stable")
        kept, position = kept[heaviest], np.zeros(len(members), dtype=np.intp)
        position[kept] = np.arange(len(kept))
        return cls(
            members=members[kept],
            no_effect=no_effect[kept],
            weights=weights[kept],
            moments=moments.take(heaviest),
            stands_for=stands_for[kept],
            curves=curves.take(np.argsort(position[fitted])),
            total=len(members),
            draws=drawn,
            drawn=position[draws.drawn],
            draw_weight=draws.each,
            source_rows=position[row_of],
            source_weights=source_weights,
        )

    def draws_among(self, rows: Flags) -> Indices:
        """Where each draw is among these rows, if it is one of them."""
        return (np.cumsum(rows) - 1)[self.drawn[rows[self.drawn]]]

    @property
    def estimable(self) -> Flags:
        """True for each row that has an estimate."""
        return self.moments.estimable

    @property
    def estimated(self) -> Flags:
        """True for each row whose estimate comes from the data."""
        return self.estimable & ~self.no_effect
