"""The effect over one class of orders."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from causalorder.effects.adjustment import AdjustmentSets, Orders
from causalorder.effects.checks import all_checks
from causalorder.effects.checks.orders import unmeasured
from causalorder.effects.comparison import alike, rivals
from causalorder.effects.curve import dose_response
from causalorder.effects.design.design import Design
from causalorder.effects.design.sample import Roles, Sample
from causalorder.effects.diagnostics import Diagnostics
from causalorder.effects.estimators import estimator_for
from causalorder.effects.estimators.protocol import Estimator
from causalorder.effects.fitted import FittedSets
from causalorder.effects.fitting import Fitter
from causalorder.effects.measures import Measure
from causalorder.effects.method import Codes, Learner, Method
from causalorder.effects.mixture import Estimates, Summary
from causalorder.effects.questions import Question, next_questions
from causalorder.effects.subgroups import Subgroup, subgroups_of
from causalorder.effects.support import shortfall
from causalorder.errors import InputError
from causalorder.numerics.intervals import TAIL
from causalorder.runtime.arguments import settings_among, suggests_keywords
from causalorder.runtime.check import Check
from causalorder.runtime.display import Displayable, words

MOST_SETS_IN_JSON = 5000
"""About a megabyte."""


@suggests_keywords
def estimate_effect(
    data: Any,
    *,
    treatment: str,
    outcome: str,
    orders: Orders | None = None,
    estimator: str = "auto",
    population: str = "all",
    by: str | None = None,
    adjust: Sequence[str] | None = None,
    contrast: tuple[float, float] | None = None,
    compare: bool = False,
    measure: str = "difference",
    errors: str = "auto",
    cluster: str | None = None,
    weights: str | None = None,
    weight_kind: str = "sampling",
    missing_codes: Codes | None = None,
    keep_values: Codes | None = None,
    squares: Sequence[str] = (),
    interactions: Sequence[str] | bool = (),
    categorical: Sequence[str] = (),
    continuous: Sequence[str] = (),
    reference: object = None,
    event: object = None,
    outcome_model: str | Learner = "linear",
    treatment_model: str | Learner = "linear",
    folds: int = 5,
    max_sets: int | None = None,
    n_jobs: int = 1,
    random_state: int = 0,
) -> Effect:
    """Estimate the total effect of `treatment` on `outcome`, adjusting for what precedes it in each of `orders`.

    Args:
        data: A pandas or Polars table. Only the columns that `orders` names are used.
        treatment: A column of two values, of categories, or of amounts.
        outcome: A column of amounts or counts, or a binary one.
        orders: Best or plausible orders, one order, a list of orders, a `CausalGraph` or a fitted learner.
            Give either this or `adjust`.

    `Method` describes the other keywords.

    >>> data = {"z": [0, 1, 2, 3, 4, 5], "t": [0, 0, 1, 0, 1, 1], "y": [0, 1, 4, 3, 6, 7]}
    >>> round(estimate_effect(data, treatment="t", outcome="y", orders=["z", "t", "y"]).estimate, 6)
    2.0
    """
    method = settings_among(locals(), Method)
    if orders is not None and adjust is None:
        source = AdjustmentSets.of(orders, str(treatment), str(outcome))
    elif orders is None and method.adjust is not None:
        source = AdjustmentSets.from_names(method.adjust, str(treatment), str(outcome))
    else:
        raise InputError("Either orders must say what precedes the treatment, or adjust what to adjust for; give one.")
    estimator_for(method)
    return Effect.leading(Fitter(Sample.of(data, Roles.of([source]), method), method), source)


@dataclass(frozen=True, eq=False, repr=False)
class Effect(Displayable):
    """An effect over weighted adjustment sets.

    Attributes:
        summaries: Each contrast in each measure, with the leading measure first.
        source: The sets and their weights.
        subgroups: With `by`, the effect in each subgroup, and the difference of each from the first.
    """

    summaries: tuple[Summary, ...]
    source: AdjustmentSets
    _fitter: Fitter
    _sets: FittedSets
    _estimates: dict[str, Estimates]
    _withheld: tuple[Check, ...]
    subgroups: tuple[Subgroup, ...] = ()

    @classmethod
    def leading(cls, fitter: Fitter, source: AdjustmentSets) -> Effect:
        """An analysis's first answer, which settles the population and has the subgroups."""
        fitter.settle_population(source)
        effect = cls.of(fitter, source)
        if not fitter.subgroups:
            return effect
        measures = [found.measure for found in effect._estimates.values()]
        return replace(effect, subgroups=tuple(subgroups_of(fitter, effect._sets, measures)))

    @classmethod
    def of(cls, fitter: Fitter, source: AdjustmentSets, effort: float = 1.0) -> Effect:
        """Fit and summarise the sets of `source`."""
        sets, estimates, withheld = fitter.fit(source, effort), {}, []
        for measure in fitter.measures:
            found = Estimates.of_sets(sets, measure, fitter.design.treatment.units)
            if found.holds_for(sets) and (sets.no_effect.all() or fitter.design.has_groups_for(measure)):
                estimates[measure.name] = found
            else:
                withheld.append(Check("measure", about={"measure": measure.name}))
        if fitter.measures[0].name not in estimates:
            raise InputError(withheld[0].text)
        contrasts = fitter.design.treatment.contrasts
        summaries = [found.summary(j, name, sets) for found in estimates.values() for j, name in enumerate(contrasts)]
        if fitter.estimator.keeps_risks_in_range:
            summaries = [summary.in_range(fitter.design.treatment.units) for summary in summaries]
        return cls(tuple(summaries), source, fitter, sets, estimates, tuple(withheld))

    @property
    def design(self) -> Design:
        """The rows and columns that were fitted."""
        return self._fitter.design

    @property
    def estimator(self) -> Estimator:
        """What fitted them."""
        return self._fitter.estimator

    @property
    def method(self) -> Method:
        """The options, with the errors and the estimator as they were settled."""
        return self._fitter.method

    @property
    def treatment(self) -> str:
        """The treatment's name."""
        return self.source.treatment

    @property
    def outcome(self) -> str:
        """The outcome's name."""
        return self.source.outcome

    @property
    def population(self) -> str:
        """Whom the estimate is about. See `shortfall` if this is not what was asked for."""
        return self.method.population

    @cached_property
    def shortfall(self) -> Check | None:
        """A warning that the data cannot support the effect in the population asked for, or in a large part of it."""
        if self.estimator.keeps_to_support or self.diagnostics is None:
            return self._fitter.shortfall
        return shortfall(self.estimator, self.diagnostics.assignment)

    @cached_property
    def diagnostics(self) -> Diagnostics | None:
        """Under the heaviest set: each arm's effective size and propensities, and the balance of each covariate."""
        if not self._sets.estimated.any():
            return None
        rows = np.flatnonzero(self._sets.estimated)
        tied = self._sets.members[rows[np.isclose(self._sets.weights[rows], self._sets.weights[rows[0]], atol=0)]]
        heaviest = tied[tied.sum(axis=1).argmax()]
        return Diagnostics(self.design, heaviest, self.estimator.assignment(heaviest))

    @cached_property
    def dose_response(self) -> pd.DataFrame | None:
        """For a dose, by the default: the `mean` outcome if everyone had each `dose`, with `low` and `high`."""
        return dose_response(self._fitter, self._sets) if len(self.estimator.curve_doses) else None

    @cached_property
    def side_by_side(self) -> pd.DataFrame:
        """The crude, regression, weighted and default estimates, on the same rows and over the same sets.

        One that the data cannot give is NaN.
        """
        rows: list[list[object]] = []
        for name, method, source in rivals(self.method, self.source):
            try:
                is_this = name == self.method.estimator == "auto"
                effect = self if is_this else Effect.leading(Fitter(self.design.sample, method), source)
            except InputError:
                rows.append([name, method.population, None, np.nan, np.nan, np.nan])
                continue
            population = None if name == "crude" else effect.population
            leading = effect.summaries[: len(effect.contrasts)]
            rows += [[name, population, *alike(one, effect.design.treatment, self.design.treatment)] for one in leading]
        return pd.DataFrame(rows, columns=["estimator", "population", "contrast", "estimate", "low", "high"])

    @property
    def over(self) -> str:
        """What the sets come from, such as "the best orders"."""
        return words("over", self.source)

    @property
    def estimate(self) -> float:
        """The weighted mean over the sets. With several contrasts this is the first; see `summaries`."""
        return self.summaries[0].estimate

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `estimate`, allowing for sampling error and for the choice of set."""
        return self.summaries[0].low, self.summaries[0].high

    @property
    def sampling_error(self) -> float:
        """The part of the uncertainty that more rows would remove, as a standard error."""
        return self.summaries[0].sampling_error

    @property
    def order_doubt(self) -> float:
        """The part that only knowing the order would remove, as a standard deviation."""
        return self.summaries[0].order_doubt

    @property
    def sign_change(self) -> bool:
        """Whether the sets disagree about the sign of some contrast."""
        return any(summary.sign_change for summary in self.summaries)

    @property
    def measure(self) -> str:
        """The measure that `estimate` is in."""
        return self.summaries[0].measure

    @property
    def target(self) -> str:
        """The outcome, with its event unless that is plainly 1 or true: "death = survived"."""
        return words("target", self)

    @property
    def contrasts(self) -> tuple[str, ...]:
        """The comparisons, such as "high vs none"."""
        return self.design.treatment.contrasts

    @property
    def rows_used(self) -> int:
        """The rows that every set was fitted on; with frequency weights, the people that they count."""
        return self.design.n_rows

    @property
    def rows_dropped(self) -> int:
        """The rows left out for a blank or a weight of zero."""
        return self.design.sample.rows_dropped

    @property
    def n_sets(self) -> int:
        """The number of distinct adjustment sets, counting the outcome-first row and any that were not drawn."""
        return self._sets.total

    @property
    def inclusion(self) -> pd.Series:
        """For each variable, the weight of the sets that adjust for it, largest first. An unmeasured one has none."""
        names = [name for name in self.source.names if name not in (self.treatment, self.outcome)]
        shares = [
            min(self.source.adjusted.get(name, 0.0), 1.0) if name in self.design.covariates else 0.0 for name in names
        ]
        return pd.Series(shares, names, float, "inclusion").sort_values(
            ascending=False, kind="stable", key=lambda s: s.round(9)
        )

    @property
    def outcome_first(self) -> float:
        """The weight of the orders in which the outcome precedes the treatment."""
        return self.source.no_effect

    @property
    def unmeasured(self) -> tuple[str, ...]:
        """Roles that may precede the treatment but are not in the data."""
        return tuple(unmeasured(self.design, self.source))

    @property
    def cautions(self) -> tuple[Check, ...]:
        """What to know about the orders or the graph, such as that the data were used twice. Also in `checks`."""
        return self.source.checks

    @property
    def estimand(self) -> str:
        """What is estimated, in words."""
        return words("estimand", self)

    @property
    def methods(self) -> str:
        """How it is estimated, in words."""
        return words("methods", self)

    @property
    def headline(self) -> str:
        """The answer in a sentence, followed by anything that it must not be read without."""
        return words("headline", self)

    @property
    def is_assumed(self) -> bool:
        """Whether every order has the outcome first, so that no effect was assumed rather than found."""
        return bool(self._sets.no_effect.all())

    @property
    def is_partly_assumed(self) -> bool:
        """Whether orders with the outcome first have enough weight to move an end of the interval."""
        return self.outcome_first >= TAIL

    @property
    def leading_measure(self) -> Measure:
        """The scale that `measure` names."""
        return self._fitter.measures[0]

    @property
    def is_adjusted(self) -> bool:
        """Whether any set holds a measured variable."""
        return bool(self._sets.members.any())

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        """What to check next: the pairs whose direction moves the estimate most."""
        return next_questions(self.source, self._sets, self._estimates[self.measure], self.contrasts)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """Rows, unmeasured confounding, sign, overlap, balance and E-values, in sentences. Warnings come first."""
        found = [
            *([] if self.shortfall is None else [self.shortfall]),
            *all_checks(self._fitter, self.source, self._sets, self.summaries, self.diagnostics),
            *self._fitter.checks(),
            *self._withheld,
        ]
        return tuple(sorted(found, key=lambda check: not check.warning))

    def to_frame(self, *, most: int | None = None, measure: str | None = None) -> pd.DataFrame:
        """A row for each adjustment set and contrast, heaviest first. The outcome-first row has no `adjustment`.

        Args:
            most: Only this many sets.
            measure: Another of the measures in `summaries`. A ratio's `standard_error` is that of its logarithm.
        """
        measure = self.measure if measure is None else measure.replace("-", " ")
        if measure not in self._estimates:
            raise InputError(f"This effect has no {measure}; choose from {', '.join(self._estimates)}.")
        estimates, members, width = self._estimates[measure], self._sets.members[:most], len(self.contrasts)
        values, margins = estimates.values[:most].ravel(), estimates.margins[:most].ravel()
        no_effect, names = self._sets.no_effect[:most], self.design.covariates
        sets = (
            None if none else tuple(compress(names, row)) for row, none in zip(members.tolist(), no_effect, strict=True)
        )
        return pd.DataFrame(
            {
                "adjustment": np.repeat(np.fromiter(sets, object, len(members)), width),
                "outcome_first": np.repeat(no_effect, width),
                "contrast": self.contrasts * len(members),
                "measure": measure,
                "weight": np.repeat(self._sets.weights[:most], width),
                "fitted": np.repeat(self._sets.stands_for[:most] > 0, width),
                "estimate": estimates.shown(values),
                "standard_error": estimates.errors[:most].ravel(),
                "low": estimates.shown(values - margins),
                "high": estimates.shown(values + margins),
            }
        )

    def to_dict(self, *, brief: bool = False) -> dict[str, Any]:
        """The result as JSON values, with the 5,000 heaviest sets. `brief` leaves out the questions and checks."""
        result: dict[str, Any] = {
            "treatment": self.treatment,
            "outcome": self.outcome,
            "over": self.over,
            "headline": self.headline,
            "estimate": self.estimate,
            "interval": list(self.interval),
            "measure": self.measure,
            "population": self.population,
            "sampling_error": self.sampling_error,
            "order_doubt": self.order_doubt,
            "sign_change": self.sign_change,
            "outcome_first": self.outcome_first,
            "rows_used": self.rows_used,
            "rows_dropped": self.rows_dropped,
            "unmeasured": list(self.unmeasured),
            "inclusion": self.inclusion.to_dict(),
            "n_sets": self.n_sets,
        }
        result["summaries"] = [asdict(summary) | {"sign_change": summary.sign_change} for summary in self.summaries]
        result["adjustments"] = [
            row | {"adjustment": None if row["outcome_first"] else list(row["adjustment"])}
            for row in self.to_frame(most=MOST_SETS_IN_JSON).to_dict("records")
        ]
        if brief:
            return result
        return result | {
            "estimand": self.estimand,
            "methods": self.methods,
            "estimator": self.method.estimator,
            "errors": self.method.errors if self.method.cluster is None else "clustered",
            "seed": self.method.random_state,
            "subgroups": [asdict(subgroup) for subgroup in self.subgroups],
            "diagnostics": None if self.diagnostics is None else self.diagnostics.to_dict(),
            "dose_response": None if self.dose_response is None else self.dose_response.to_dict("records"),
            "side_by_side": self.side_by_side.to_dict("records") if self.method.compare else None,
            "check_next": [question.to_dict() for question in self.questions],
            "checks": [check.to_dict() for check in self.checks],
        }

    def __repr__(self) -> str:
        return words("effect", self)
