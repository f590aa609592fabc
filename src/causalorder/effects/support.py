"""Whether the data can support an effect in some population.

They cannot if much of that population has no counterparts in some arm: its outcome there would come from a model alone.
"""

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
RARE = 0.05
"""A row has little chance of an arm under this fraction of the arm's share: its weight is twenty times the usual."""
_TO_SAY_IN_THE_ANSWER = 0.2
"""When more of a population has so little chance of an arm, the answer must not be read without knowing it."""
_FALLBACKS = ("treated", "untreated", "overlap")


def shortfall(estimator: Estimator, model: Assignment) -> Check | None:
    """A warning if the estimator's population lacks support under this model, naming the first that has it.

    If it has support, but a large part of it could hardly have been in some arm, the warning says that instead.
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

    asked = estimator.population
    about = {"treatment": arms.name, "asked": asked.name}
    if is_supported(asked.name):
        shares = [lacking(asked, rows) for rows in chances < RARE * design.mean(arms.inside)[:, None]]
        about["level"] = arms.levels[int(np.argmax(shares))]
        return (
            Check("support/in part", True, {"share": max(shares)}, about)
            if max(shares) > _TO_SAY_IN_THE_ANSWER
            else None
        )
    supported = next(filter(is_supported, _FALLBACKS))
    figures = {"share": lacking(asked, alone.any(axis=0))}
    return Check(
        "support/lacking", True, figures, about | {"supported": supported, "moved": estimator.keeps_to_support}
    )


def effective_size(weights: Floats) -> float:
    """The number of equally weighted rows that would give as precise a mean (Kish)."""
    weights = weights / weights.max()
    return float(weights.sum() ** 2 / (weights @ weights))
