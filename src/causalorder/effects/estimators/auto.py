"""The default: doubly robust and cross-fitted, over stacks of linear, product, spline and boosted models.

The mean under each treatment is the outcome model's mean, plus its residuals under weights that stand for the
population. For arms the weights start from the inverse of the treatment model's chances. For a dose they come from
balancing alone: the outcome's model holds a spline in the dose, and the weights balance the dose that the covariates
predict. For arms the estimate is right, to first order, if either model is. For a dose that holds of the confounding,
but how the curve differs between people must be right in the outcome's model.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.design.folds import folds_of
from causalorder.effects.design.treatments import Arms, Dose
from causalorder.effects.estimators.assignment import Assignment
from causalorder.effects.estimators.protocol import OneSetAtATime, SetFit
from causalorder.effects.method import Method
from causalorder.effects.models.balancing import ToBalance, balance
from causalorder.effects.models.covariates import Covariates
from causalorder.effects.models.features import Features, standardised
from causalorder.effects.models.outcome import OutcomeTarget
from causalorder.effects.models.stack import Stack
from causalorder.effects.models.target import Target
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.numerics.intervals import TAIL
from causalorder.numerics.links import IDENTITY, LOGIT
from causalorder.numerics.splines import spline_through
from causalorder.runtime.workers import in_threads, one_thread

_FEWEST_ROWS, _FEWEST_IN_AN_ARM = 20, 5
"""With fewer rows or clusters than these there is nothing to hold out, and a plain model is all that they support."""
_FEWEST_TREATED_AS_ONE = 50
"""Clusters, when each has one treatment. With fewer, holding some out makes the error half as large again."""
_WEIGHT_ROOM = 3.6
"""A row weighs at most sqrt(rows or clusters) / this times its arm's usual weight. The rest is left to balancing."""
_LEAST_CHANCE = 1e-6
"""Keeps ratios finite. It is far below what any table could show."""
_CELLS_FOR_ALL_SETS = 2_500_000
"""Rows times columns, summed over the sets that are fitted: about five seconds."""
_CELLS_OF_ANY_FIT = 50_000
"""What a fit costs before its first row, in cells."""
_FEWEST_DEGREES = 4
"""One outlier would give 2, and more than double an interval that already counts it."""
_POINTS_ON_THE_CURVE = 21
_FREEDOM_IN_THE_EXPECTED_DOSE = 4
"""Of the spline in it that is balanced: the usual number for a confounder."""


class Auto(OneSetAtATime):
    """Flexible where the rows allow it, and close to a plain regression where they do not."""

    leans_on = "either"
    takes_interactions = True
    takes_many_levels = True
    draws_folds = True
    compares_doses = True
    keeps_to_support = True
    corrects_regression = True
    keeps_risks_in_range = True
    finds_curves = True
    packages = ("lightgbm",)

    def __init__(self, design: Design, method: Method) -> None:
        if isinstance(design.treatment, Dose) and design.treatment.ends is None:
            design = replace(design, treatment=design.treatment.compared(method.contrast, design.weights))
        self.design, self.method = design, method
        self._folds = folds_of(design, min(method.folds, int(_units(design).min())), method.random_state)
        self._covariates = Covariates(design, self._folds)
        self._kept: dict[bytes, list[Stack]] = {}

    @classmethod
    def stand_in(cls, design: Design, method: Method) -> Method | None:
        """Classical errors are regression's, and a handful of rows support only a plain model."""
        if method.errors == "classical":
            return replace(method, estimator="regression")
        too_few = design.n_rows < _FEWEST_ROWS or _units(design).min() < _FEWEST_IN_AN_ARM
        if too_few or _is_a_small_cluster_trial(design):
            return replace(method, estimator="standardisation" if design.outcome.is_binary else "regression")
        return None

    @cached_property
    def curve_doses(self) -> Floats:
        treatment = self.design.treatment
        if treatment.ends is None:
            return np.zeros(0)
        if len(values := np.unique(treatment.values)) <= _POINTS_ON_THE_CURVE:
            return values
        low, high = np.quantile(treatment.values, [TAIL, 1 - TAIL])
        decimals = 2 - math.floor(math.log10(np.ptp([low, high, *treatment.ends])))
        grid = np.linspace(low, high, _POINTS_ON_THE_CURVE).round(decimals).clip(values[0], values[-1])
        return np.union1d(grid, treatment.ends)

    def description(self) -> str:
        return (
            f"Doubly robust estimation, cross-fitted in {self._folds.max() + 1} folds, over stacks of linear, spline, "
            "product and boosted models of the outcome and of the treatment"
        )

    def most_sets(self) -> int:
        return int(np.clip(_CELLS_FOR_ALL_SETS / (_CELLS_OF_ANY_FIT + self.design.columns.size), 5, 40))

    def assignment(self, members: Flags) -> Assignment:
        """From the treatment's own stack, which is kept for the fit of the same set."""
        design, treatment = self.design, self.design.treatment
        if not (features := self._covariates.features(members)).lines:
            return super().assignment(members)
        if members.tobytes() not in self._kept:
            with one_thread():
                self._kept[members.tobytes()] = self._stacks(features)
        _, *stacks = self._kept[members.tobytes()]
        if isinstance(treatment, Dose):
            return Assignment.of_a_dose(design, design.dose - stacks[0].predict())
        chances = _chances(stacks)
        return Assignment(design.weights * self._capped_weights(chances, treatment), chances)

    def fit_set(self, members: Flags) -> SetFit | None:
        design, treatment, outcome = self.design, self.design.treatment, self._outcome
        features, target, n = self._covariates.features(members), outcome.target, design.n_rows
        if features.lines:
            model, *of_treatment = self._kept.get(members.tobytes()) or self._stacks(features)
            predictions = np.array([model.predict(setting[:, None]) for setting in outcome.settings])
            fitted, predictors, smoothness = model.predict(target.treatment), list(model.terms), model.smoothness
        else:
            (predictions, fitted), predictors, of_treatment, smoothness = outcome.unadjusted(), [], [], math.inf
        assigners = [term for stack in of_treatment for term in stack.terms]
        what = ToBalance.of(features, outcome, predictors, assigners, smoothness)

        weights, belongs = np.zeros_like(predictions), np.ones(n)
        if isinstance(treatment, Arms):
            chances = _chances(of_treatment) if of_treatment else np.tile(design.mean(treatment.inside)[:, None], n)
            if Assignment(design.weights, chances).determined:
                return None
            belongs = self.population.membership(chances, treatment)
            belongs /= design.mean(belongs)
            weights = treatment.inside * self._capped_weights(chances, treatment)
            weights /= design.mean(weights)[:, None]
            predictions = outcome.shifted(predictions, weights)
            fitted = predictions[treatment.codes, np.arange(n)]
        elif of_treatment:
            expected = of_treatment[0].predict()
            curves = spline_through(expected, _FREEDOM_IN_THE_EXPECTED_DOSE)(expected)
            what = what.with_predictions([standardised(curve) for curve in curves])

        wanted = design.weights * belongs * target.link.slope(predictions)
        weights, unbalanced = balance(what, outcome, fitted, weights, wanted)
        modelled, residuals = design.mean(belongs * predictions), weights * (target.values - fitted)
        corrections = design.mean(residuals)
        influence = belongs * (predictions - (modelled + corrections)[:, None]) + residuals
        influence *= design.weights * outcome.scale / n
        return SetFit(
            outcome.corrected(modelled, corrections),
            influence,
            extrapolation=unbalanced * outcome.scale / n,
            freedom=_effective_freedom(influence[1 : 1 + len(treatment.contrasts)] - influence[0]),
        )

    def _stacks(self, features: Features) -> list[Stack]:
        """The outcome's stack, then the treatment's: one for a dose or two arms, and otherwise one for each arm."""
        design, nothing = self.design, np.zeros((0, self.design.n_rows))
        if isinstance(design.treatment, Dose):
            link, columns = IDENTITY, design.dose[None]
        else:
            arms = design.treatment.inside.astype(np.float64)
            link, columns = LOGIT, arms[1:] if len(arms) == 2 else arms
        others = [
            Target(column, link, design.weights, self._folds, nothing, design.cluster_starts) for column in columns
        ]
        return in_threads(partial(Stack.fit, features), [self._outcome.target, *others])

    def _capped_weights(self, chances: Floats, arms: Arms) -> Floats:
        shares = np.minimum(self.design.mean(arms.inside), 0.5)[arms.codes]
        return np.minimum(
            self.population.weights(chances, arms), max(math.sqrt(_units(self.design).sum()) / _WEIGHT_ROOM, 2) / shares
        )

    @cached_property
    def _outcome(self) -> OutcomeTarget:
        doses = np.array([*(self.design.treatment.ends or ()), *self.curve_doses])
        return OutcomeTarget.of(self.design, self._folds, doses)


def _is_a_small_cluster_trial(design: Design) -> bool:
    if (starts := design.cluster_starts) is None or len(starts) >= _FEWEST_TREATED_AS_ONE:
        return False
    treatment = design.sample.table.numbers(design.treatment.name)
    return bool((np.minimum.reduceat(treatment, starts) == np.maximum.reduceat(treatment, starts)).all())


def _units(design: Design) -> Indices:
    """The rows, or the clusters if there are any, in each arm."""
    inside = design.treatment.inside if isinstance(design.treatment, Arms) else np.ones((1, design.n_rows), dtype=bool)
    starts = design.cluster_starts
    return (inside if starts is None else np.logical_or.reduceat(inside, starts, axis=1)).sum(axis=1)


def _effective_freedom(influence: Floats) -> int:
    """Satterthwaite's degrees of freedom, which are few if a few rows carry some contrast: rare events, or outliers."""
    squares = influence * influence
    shares = squares / np.maximum(squares.sum(axis=1, keepdims=True), 1e-300)
    unevenness = float(np.vecdot(shares, shares).max()) - 1 / influence.shape[1]
    return max(round(2 / max(unevenness, 1e-9)), _FEWEST_DEGREES)


def _chances(stacks: Sequence[Stack]) -> Floats:
    chances = np.array([stack.predict() for stack in stacks])
    chances = np.maximum(np.vstack([1 - chances, chances]) if len(stacks) == 1 else chances, _LEAST_CHANCE)
    return chances / chances.sum(axis=0)
