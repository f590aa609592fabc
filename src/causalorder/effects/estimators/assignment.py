"""A model of how the treatment was assigned, and the weights that undo that."""

from typing import NamedTuple

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.design.population import Population
from causalorder.effects.design.treatments import Dose
from causalorder.numerics import logistic
from causalorder.numerics.arrays import Flags, Floats
from causalorder.numerics.linear import fit_linear, with_intercept


class Assignment(NamedTuple):
    """What a model of the treatment gives.

    Attributes:
        weights: What makes the treatment unrelated to the covariates, times the sampling weights.
        chances: For arms, each row's chance of each, arms by rows.
        explained: For a dose, the share of its variance that the covariates explain.
    """

    weights: Floats
    chances: Floats | None = None
    explained: float = 0.0

    @classmethod
    def plain(cls, design: Design, members: Flags, population: Population) -> Assignment:
        """By a logistic model for arms, and a normal one for a dose."""
        terms, treatment = with_intercept(design.adjusting(members)), design.treatment
        if isinstance(treatment, Dose):
            return cls.of_a_dose(design, design.dose - fit_linear(terms, design.dose, design.weights) @ terms)
        fit = logistic.fit_logistic(terms, treatment.codes, len(treatment.levels), design.weights)
        chances = logistic.probabilities(fit.coefficients, terms)
        return cls(design.weights * population.weights(chances, treatment), chances)

    @classmethod
    def of_a_dose(cls, design: Design, residual: Floats) -> Assignment:
        """From the standardised dose less its prediction, taken to be normal."""
        left = max(design.mean(residual**2), 1e-300)
        logs = (residual**2 / left - design.dose**2) / 2
        return cls(design.weights * np.exp(logs - logs.max()), explained=float(1 - left))

    @property
    def determined(self) -> bool:
        """Whether the covariates fix the treatment: to rounding error in most rows, or in all but about one."""
        if self.chances is None:
            return self.explained > 1 - 1e-9
        rarest = self.chances.min(axis=0)
        return float(np.median(rarest)) < 1e-7 or float((1 - self.chances.max(axis=0)).sum()) < 0.5
