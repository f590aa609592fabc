"""Standardisation (the g-formula): model the outcome, then average its predictions under each level of treatment.

The model is linear, or logistic for a binary outcome. Standard errors come from the influence function, which counts
both the fitted model and the sampling of the covariates.
"""

import numpy as np

from causalorder.effects.design.treatments import Arms, Dose
from causalorder.effects.estimators.protocol import OneSetAtATime, SetFit
from causalorder.numerics import logistic
from causalorder.numerics.arrays import Flags, Floats
from causalorder.numerics.linear import fit_linear, with_intercept
from causalorder.runtime.names import listed

_UNDETERMINED = 1e-11
"""A direction with less than this share of the largest eigenvalue is rounding error: the data do not fix it."""


class Standardisation(OneSetAtATime):
    """The g-formula, in which the effect may vary with the covariates that the analyst names."""

    leans_on = "outcome"
    takes_interactions = True
    is_linear_in_dose = False

    def description(self) -> str:
        design = self.design
        text = f"Standardisation over a {'logistic' if design.outcome.is_binary else 'linear'} model of the outcome"
        modifiers = sorted({design.covariates[i] for i in design.owner[design.interacting]})
        return f"{text}, in which the effect varies with {listed(modifiers)}" if modifiers else text

    def fit_set(self, members: Flags) -> SetFit | None:
        design = self.design
        covariates = with_intercept(design.adjusting(members))
        modifiers = with_intercept(design.columns[np.flatnonzero(members[design.owner] & design.interacting)])
        y, weights, n = design.outcome.values, design.weights, design.n_rows

        def terms_at(treated: Floats) -> Floats:
            return np.vstack([covariates, *(column * modifiers for column in treated)])

        terms = terms_at(design.columns[design.treated])
        if design.outcome.is_binary:
            coefficients = logistic.fit_logistic(terms, y.astype(np.intp), 2, weights).coefficients
        else:
            coefficients = fit_linear(terms, design.response, weights)

        def predict(terms: Floats) -> tuple[Floats, Floats]:
            """Predictions, and their weighted slopes against the linear predictor."""
            if not design.outcome.is_binary:
                return coefficients @ terms + design.centres[-1], weights
            risks = logistic.probabilities(coefficients, terms)[1]
            return risks, weights * risks * (1 - risks)

        information = logistic.gram(terms, weights)
        eigenvalues, axes = np.linalg.eigh(information)
        undetermined = axes[:, eigenvalues < _UNDETERMINED * eigenvalues[-1]]
        parameters = len(terms) - undetermined.shape[1]
        fitted, slopes = predict(terms)
        if design.outcome.is_binary:
            information = logistic.gram(terms, slopes)
        belongs, predictions, gradients = self._membership(members), [], []
        for treated in self._interventions():
            changed = terms_at(treated)
            if (
                parameters >= n
                or np.abs(design.mean(belongs * changed) @ undetermined).max(initial=0) > _UNDETERMINED**0.5
            ):
                return None
            predicted, slopes = predict(changed)
            predictions.append(predicted)
            gradients.append(changed @ (belongs * slopes) / n)
        means = design.mean(belongs * np.array(predictions))
        through_model = np.array(gradients) @ np.linalg.pinv(information, rcond=1e-12, hermitian=True) @ terms
        return SetFit(
            means, weights * (belongs * (predictions - means[:, None]) / n + through_model * (y - fitted)), parameters
        )

    def _membership(self, members: Flags) -> Floats | float:
        """How much each row counts in the population, with mean 1."""
        if self.method.population == "all":
            return 1.0
        chances, treatment = self.assignment(members).chances, self.design.treatment
        assert chances is not None and isinstance(treatment, Arms)
        belongs = self.population.membership(chances, treatment)
        return belongs / self.design.mean(belongs)

    def _interventions(self) -> list[Floats]:
        """The treatment's model columns under each level; for a dose, as observed and one unit higher."""
        design = self.design
        centres, scales = design.centres[design.treated], design.scales[design.treated]
        if isinstance(design.treatment, Dose):
            return [design.columns[design.treated] + step / scales for step in (0, 1)]
        return [((arm - centres) / scales)[:, None] for arm in np.eye(len(design.treatment.levels))[:, 1:]]
