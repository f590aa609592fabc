"""The kinds of outcome. A new kind is a `Family`, and a line in `outcome_of` that recognises it."""

from dataclasses import dataclass

import numpy as np

from causalorder.data.table import DataTable
from causalorder.effects.design.levels import levels_of, position
from causalorder.effects.measures import MEAN_DIFFERENCE, ODDS_RATIO, RISK_DIFFERENCE, RISK_RATIO, Measure
from causalorder.errors import InputError
from causalorder.numerics.arrays import Floats
from causalorder.numerics.links import IDENTITY, LOG, LOGIT, Link
from causalorder.runtime.names import listed


@dataclass(frozen=True)
class Family:
    """A kind of outcome, with the measures that it has, the usual one first, and the link for flexible models."""

    name: str
    measures: tuple[Measure, ...]
    link: Link

    @property
    def has_ratios(self) -> bool:
        """Whether some measure needs the mean under the reference, and not just differences from it."""
        return any(measure.is_ratio for measure in self.measures)


CONTINUOUS = Family("continuous", (MEAN_DIFFERENCE,), IDENTITY)
COUNT = Family("count", (MEAN_DIFFERENCE,), LOG)
BINARY = Family("binary", (RISK_DIFFERENCE, RISK_RATIO, ODDS_RATIO), LOGIT)
_LARGEST_USUAL_COUNT = 20
"""Whole numbers whose median above 0 is larger behave like amounts, whose effects add more often than they multiply."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """An outcome's values.

    Attributes:
        event: For a binary outcome, the level whose risk is estimated. `values` are then 1 for it and otherwise 0.
        stated_event: The same, unless it goes without saying: the 1 of 0 and 1, or the true of a boolean.
    """

    name: str
    family: Family
    values: Floats
    event: str | None = None
    stated_event: str | None = None

    @property
    def is_binary(self) -> bool:
        """Whether its mean is a risk."""
        return self.family == BINARY


def outcome_of(table: DataTable, name: str, event: object) -> Outcome:
    """The outcome, by the type that the schema gave its column."""
    levels = levels_of(table, name, "outcome", event)
    if not levels:
        values = table.numbers(name)
        is_count = (
            values.min() == 0
            and (values == np.floor(values)).all()
            and np.median(values[values > 0]) <= _LARGEST_USUAL_COUNT
        )
        return Outcome(name, COUNT if is_count else CONTINUOUS, values)
    if event is None and len(levels) > 2:
        raise InputError(
            f"The outcome {name!r} has the categories {listed(levels)}; name one as the event, or give numbers."
        )
    chosen = len(levels) - 1 if event is None else position(event, levels, f"The event of {name!r}")
    obvious = levels in (("0", "1"), ("0.0", "1.0"), ("False", "True")) and chosen == 1
    return Outcome(
        name,
        BINARY,
        (table.codes(name) == chosen).astype(np.float64),
        levels[chosen],
        None if obvious else levels[chosen],
    )
