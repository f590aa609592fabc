"""The scales on which the mean outcomes under two treatments are compared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from causalorder.numerics.arrays import Floats

_SMALLEST_RISK = 1e-7
"""A fitted risk this near to 0 or 1 comes from a group without events, and is not an estimate."""


@dataclass(frozen=True)
class Measure:
    """One scale.

    Attributes:
        name: How results call it.
        choice: The value of the option `measure` that makes it lead.
        quantity: What is compared: the "mean", the "risk" or the "odds".
        log_scale: For a ratio, maps means to the scale on which it is a difference, and to that map's slopes.
    """

    name: str
    choice: str
    quantity: str
    log_scale: Callable[[Floats], tuple[Floats, Floats]] | None = None

    @property
    def is_ratio(self) -> bool:
        """Whether no effect is 1 rather than 0."""
        return self.log_scale is not None

    def exists_for(self, means: Floats) -> bool:
        """Whether these means can be compared on this scale."""
        return self.log_scale is None or bool(np.isfinite(self.log_scale(means)[0]).all())


def _log_risks(risks: Floats) -> tuple[Floats, Floats]:
    risks = np.where((risks > _SMALLEST_RISK) & (risks < 1 + _SMALLEST_RISK), risks, np.nan)
    return np.log(risks), 1 / risks


def _log_odds(risks: Floats) -> tuple[Floats, Floats]:
    risks = np.where((risks > _SMALLEST_RISK) & (risks < 1 - _SMALLEST_RISK), risks, np.nan)
    return np.log(risks / (1 - risks)), 1 / (risks * (1 - risks))


MEAN_DIFFERENCE = Measure("mean difference", "difference", "mean")
RISK_DIFFERENCE = Measure("risk difference", "difference", "risk")
RISK_RATIO = Measure("risk ratio", "risk-ratio", "risk", _log_risks)
ODDS_RATIO = Measure("odds ratio", "odds-ratio", "odds", _log_odds)
MEASURES = {measure.name: measure for measure in (MEAN_DIFFERENCE, RISK_DIFFERENCE, RISK_RATIO, ODDS_RATIO)}
