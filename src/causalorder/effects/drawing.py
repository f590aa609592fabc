"""Fitting only some of many adjustment sets.

The heavy sets are kept and the rest are drawn by weight: they are lined up by their regression estimate, which is cheap
for all of them, and one is drawn from each stretch of equal weight. That covers the tails, and differences between
neighbouring draws measure the error that drawing adds.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from causalorder.effects.inference import Moments
from causalorder.numerics.arrays import Flags, Floats, Indices


class Draws(NamedTuple):
    """Which sets to fit.

    Attributes:
        weights: The weight that each set stands for; 0 for one that is not to be fitted.
        drawn: The set of each draw in turn, or nothing if all are to be fitted.
        each: The weight of one draw.
        stand_ins: For each set, the one that is fitted in its place.
    """

    weights: Floats
    drawn: Indices
    each: float
    stand_ins: Indices

    @classmethod
    def of(cls, shares: Floats, most: int, rough: Callable[[], Floats | None], seed: int) -> Draws:
        """At most `most` of the sets. `rough` gives each one's values, to line them up by, if it can."""
        stand_ins = np.arange(len(shares))
        if len(shares) <= most:
            return cls(shares, stand_ins[:0], 0.0, stand_ins)
        heaviest = np.argsort(-shares, kind="stable")
        left = np.cumsum(shares[heaviest][::-1])[::-1]
        heavy = shares[heaviest[: most - 2]] * (most - np.arange(most - 2)) >= left[: most - 2]
        certain = int(np.argmin(np.append(heavy, False)))
        light, count = np.sort(heaviest[certain:]), most - certain
        if (estimates := rough()) is not None:
            light = light[np.argsort(estimates[light, 1], kind="stable")]
        edges = np.cumsum(shares[light])
        points = (np.arange(count) + np.random.default_rng(seed).random(count)) / count
        drawn, each = light[np.searchsorted(edges, points * edges[-1])], float(edges[-1] / count)
        weights = shares.copy()
        weights[light] = 0
        np.add.at(weights, drawn, each)
        stand_ins[light] = drawn[np.minimum((edges - shares[light] / 2) // each, count - 1).astype(np.int64)]
        stand_ins[drawn] = drawn
        return cls(weights, drawn, each, stand_ins)

    @property
    def fitted(self) -> Indices:
        """The sets to fit, sorted."""
        return np.flatnonzero(self.weights)


def risks_in_range(filled: Moments, fitted: Moments) -> Moments:
    """Keep risks that were filled in at most halfway from the fitted ones to 0 or 1."""
    seen = fitted.means[fitted.estimable]
    risks = np.clip(filled.means, seen.min(initial=1) / 2, (1 + seen.max(initial=0)) / 2)
    return filled._replace(values=np.column_stack([risks[:, 0], risks[:, 1:] - risks[:, :1]]))


def filled_in(members: Flags, rough: Floats, fitted: Moments, rows: Indices, stand_ins: Indices) -> Moments:
    """Estimates for all sets: each one's `rough` values, plus the correction that the fitted sets show.

    The correction is what the set's members explain of it, plus what they leave in its stand-in.

    Args:
        fitted, rows: The estimates under the sets that were fitted, and which those are, sorted.
        stand_ins: For each set, the one that was fitted in its place.
    """
    corrections = np.nan_to_num(fitted.values - rough[rows])
    centred = members[rows] - members[rows].mean(axis=0)
    # The ridge is the information of four draws, since the fitted sets are few beside the variables.
    slopes = np.linalg.solve(centred.T @ centred + np.eye(members.shape[1]), centred.T @ corrections)
    expected = rough + np.einsum("sv,vc->sc", members, slopes)
    moments = fitted.take(np.searchsorted(rows, stand_ins))
    return moments._replace(values=moments.values + (expected - expected[stand_ins]))
