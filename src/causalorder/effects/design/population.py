"""Whom an effect is about. A population weights each row by a function of its chances of each arm, its *tilt*.

Every tilt here is the sum of the chances times its own slopes (Li, Morgan and Zaslavsky 2018). Putting the arm that a
row really had in place of the chances gives its membership, which allows for the error of the fitted chances.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from causalorder.effects.design.treatments import Arms
from causalorder.numerics.arrays import Floats


@dataclass(frozen=True)
class Population:
    """`slopes` maps the chances, arms by rows, to the tilt's derivatives in them."""

    name: str
    slopes: Callable[[Floats], Floats]

    def tilt(self, chances: Floats) -> Floats:
        """How much rows like each one count."""
        return (self.slopes(chances) * chances).sum(axis=0)

    def membership(self, chances: Floats, arms: Arms) -> Floats:
        """How much each row itself counts."""
        return self.slopes(chances)[arms.codes, np.arange(len(arms.codes))]

    def weights(self, chances: Floats, arms: Arms) -> Floats:
        """What makes each arm's rows stand for this population."""
        return self.tilt(chances) / chances[arms.codes, np.arange(len(arms.codes))]


def _treated(chances: Floats) -> Floats:
    return 1 - _untreated(chances)


def _untreated(chances: Floats) -> Floats:
    slopes = np.zeros_like(chances)
    slopes[0] = 1
    return slopes


def _overlap(chances: Floats) -> Floats:
    """The tilt is the reciprocal of the sum of the chances' reciprocals: for two arms, their product."""
    return (1 / (1 / chances).sum(axis=0) / chances) ** 2


POPULATIONS = {
    population.name: population
    for population in (
        Population("all", np.ones_like),
        Population("treated", _treated),
        Population("untreated", _untreated),
        Population("overlap", _overlap),
    )
}
