"""Whether the data can support an effect in some population.

They cannot if much of that population has no counterparts in some arm: its outcome there would come from a model alone.
"""

from __future__ import annotations

import numpy as np

from causalorder.effects.design.population import POPULATIONS, Population
from causalorder.effects.design.treatments import Arms
from causalorder.effects.estimators.assignment import Assignment
from causalorder.effects.estimators.protocol import Estimator
from causalorder.numerics.arrays import Flags, Floats
from causalorder.runtime.check import Check

_EDGE = 0.05
"""A row has no counterparts in an arm if few rows there were as unlikely to be: this share of the smallest arm."""
_UNLIKELY = 0.5
"""Its chance must also be under this part of the arm's share, or mere noise would set the edge in a trial."""
_MOST_WITHOUT_COUNTERPARTS = 0.75
"""Good overlap gives under 0.1, and confounding strong enough to classify four rows in five about 0.55."""
_FALLBACKS = ("treated", "untreated", "overlap")


def shortfall(estimator: Estimator, model: Assignment, *, moved: bool) -> Check | None:
    """A warning if the estimator's population lacks support under this model, naming the first that has it.

    `moved` says whether the answer is then given for that one.
    """
    design, chances = estimator.design, model.chances
    arms = design.treatment
    if chances is None or not isinstance(arms, Arms):
        return None
    rank = int(_EDGE * np.bincount(arms.codes).min())
    edges = [np.partition(chance[inside], rank)[rank] for chance, inside in zip(chances, arms.inside, strict=True)]
    alone = chances < np.minimum(edges, _UNLIKELY * design.mean(arms.inside))[:, None]

    def lacking(population: Population, rows: Flags) -> float:
        tilt = population.tilt(chances)
        return float(design.mean(rows * tilt) / design.mean(tilt))

    def is_supported(name: str) -> bool:
        return name == "overlap" or lacking(POPULATIONS[name], alone.any(axis=0)) <= _MOST_WITHOUT_COUNTERPARTS

    if is_supported(estimator.population.name):
        return None
    shares = [lacking(estimator.population, rows) for rows in alone]
    arm, supported = int(np.argmax(shares)), next(filter(is_supported, _FALLBACKS))
    about = {"treatment": arms.name, "level": arms.levels[arm], "asked": estimator.population.name}
    return Check("support", True, {"share": shares[arm]}, about | {"supported": supported, "moved": moved})


def effective_size(weights: Floats) -> float:
    """The number of equally weighted rows that would give as precise a mean (Kish)."""
    weights = weights / weights.max()
    return float(weights.sum() ** 2 / (weights @ weights))
