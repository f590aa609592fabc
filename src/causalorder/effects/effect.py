"""The effect over one class of orders."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from causalorder.effects import wording
from causalorder.effects.check import Check, beyond_headline
from causalorder.effects.diagnostics import all_checks, unmeasured
from causalorder.effects.fitting import FittedSets, Fitter
from causalorder.effects.method import Method
from causalorder.effects.mixture import Estimates, Summary
from causalorder.effects.predecessors import Predecessors
from causalorder.effects.questions import Question, next_questions
from causalorder.effects.rows import TAIL
from causalorder.effects.sample import Sample
from causalorder.errors import InputError
from causalorder.runtime.display import Displayable

MOST_SETS_IN_JSON = 5000


def estimate_effect(data: Any, *, treatment: str, outcome: str, orders: Any, **options: Any) -> Effect:
    """Estimate the total effect of `treatment` on `outcome`, adjusting for what precedes it in each of `orders`.

    Args:
        data: A pandas or Polars table. Only the columns that `orders` names are used.
        treatment: A column of two values, of categories, or of amounts.
        outcome: A continuous or binary column.
        orders: Best or plausible orders, one order, a list of orders, a `CausalGraph` or a fitted learner.
        options: Any field of `Method`. The default is linear regression without interactions.

    >>> data = {"z": [0, 1, 2, 3, 4, 5], "t": [0, 0, 1, 0, 1, 1], "y": [0, 1, 4, 3, 6, 7]}
    >>> round(estimate_effect(data, treatment="t", outcome="y", orders=["z", "t", "y"]).estimate, 6)
    2.0
    """
    method = Method.of(options)
    source = Predecessors.of(orders, str(treatment), str(outcome))
    return Effect.of(Fitter(data, [source], method), source)


@dataclass(frozen=True, eq=False, repr=False)
class Effect(Displayable):
    """An effect over weighted adjustment sets.

    Attributes:
        over: What the sets come from, such as "the best orders".
        method: The options, with "auto" and the estimator as they were settled.
        summaries: Each contrast in each measure, with the leading measure first.
    """

    treatment: str
    outcome: str
    over: str
    method: Method
    summaries: tuple[Summary, ...]
    _sample: Sample
    _source: Predecessors
    _sets: FittedSets
    _estimates: dict[str, Estimates]
    _notes: tuple[Check, ...]

    @classmethod
    def of(cls, fitter: Fitter, source: Predecessors) -> Effect:
        """Fit and summarise the sets of `source`."""
        sample, method, sets = fitter.sample, fitter.method, fitter.fit(source)
        measures = ["mean difference"] if sample.event is None else ["risk difference", "risk ratio", "odds ratio"]
        measures.sort(key=lambda measure: not measure.endswith(method.measure.replace("-", " ")))
        estimates, notes = {}, list(fitter.notes)
        for measure in measures:
            found = Estimates.of(sets, measure)
            undefined = sets.estimable & (~found.defined | (~sets.outcome_first & _has_empty_cell(sample, measure)))
            if sets.weights @ undefined < TAIL / 10:
                estimates[measure] = found
                continue
            fix = "standardisation keeps risks in range unless a group has no events"
            text = f"There is no {measure}, because an estimated risk is not between 0 and 1; {fix}."
            if measure == measures[0]:
                raise InputError(text)
            notes.append(Check("measure", text))
        summaries = [e.summary(j, name, sets) for e in estimates.values() for j, name in enumerate(sample.contrasts)]
        names = (sample.treatment, sample.outcome, source.over)
        return cls(*names, method, tuple(summaries), sample, source, sets, estimates, tuple(notes))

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
        return self._sample.target

    @property
    def of_event(self) -> str:
        """What follows a measure in a label: " of death = survived", or nothing if the event is obvious."""
        return f" of {self.target}" * (self.target != self.outcome)

    @property
    def contrasts(self) -> tuple[str, ...]:
        """The comparisons, such as "high vs none"."""
        return self._sample.contrasts

    @property
    def rows_used(self) -> int:
        """The rows that every set was fitted on."""
        return self._sample.n_rows

    @property
    def rows_dropped(self) -> int:
        """The rows left out for a blank or a weight of zero."""
        return self._sample.rows_given - self.rows_used

    @property
    def n_sets(self) -> int:
        """The number of distinct adjustment sets, counting the outcome-first row and any that were not drawn."""
        return self._sets.total

    @property
    def outcome_first(self) -> float:
        """The weight of the orders in which the outcome precedes the treatment."""
        return float(self._sets.weights @ self._sets.outcome_first)

    @property
    def unmeasured(self) -> tuple[str, ...]:
        """Variables that may precede the treatment but are not in the data."""
        return tuple(unmeasured(self._sample, self._source))

    @property
    def cautions(self) -> tuple[Check, ...]:
        """What to know about the orders or the graph, such as that the data were used twice. Also in `checks`."""
        return self._source.notes

    @property
    def estimand(self) -> str:
        """What is estimated, in words."""
        return wording.estimand(self._sample, self.method, self.measure)

    @property
    def methods(self) -> str:
        """How it is estimated, in words."""
        return wording.methods(self._sample, self.method)

    @property
    def headline(self) -> str:
        """The answer in a sentence, followed by anything that it must not be read without."""
        opening = f"Over {self.over}, the effect of {self.treatment} on {self.target} is"
        if self._sets.outcome_first.all():
            return f"{opening} zero by assumption, because {self.outcome} comes first."
        leading = self.summaries[: len(self.contrasts)]
        link = " for " if self._sample.levels else " "
        text = "; ".join(
            wording.figure(s.estimate, s.low, s.high, "95% interval ") + link + s.contrast for s in leading
        )
        sentences = [f"{opening} {'an' if self.measure[0] == 'o' else 'a'} {self.measure} of {text}."]
        if self.of_event and self.method.event is None:
            sentences.append(f"For the other level of {self.outcome}, give --event.")
        if not self._sets.members.any():
            sentences.append(f"It is unadjusted, because no measured variable precedes {self.treatment}.")
        if self.outcome_first >= TAIL:
            share = wording.percent(self.outcome_first)
            sentences.append(
                f"Orders with {share} of the weight put {self.outcome} before {self.treatment}, "
                "and are averaged in as no effect."
            )
        if self.sign_change:
            sentences.append("The sign depends on the order.")
        return " ".join(sentences)

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        """What to check next: the pairs whose direction moves the estimate most."""
        return next_questions(self._source, self._sets, self._estimates[self.measure], self.contrasts)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """Rows, unmeasured confounding, sign, overlap, balance and E-values, in sentences. Warnings come first."""
        found = [*all_checks(self._sample, self.method, self._source, self._sets, self.summaries), *self._notes]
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
        sets = (None if row[-1] else tuple(compress(self._sample.covariates, row)) for row in members.tolist())
        return pd.DataFrame(
            {
                "adjustment": np.repeat(np.fromiter(sets, object, len(members)), width),
                "outcome_first": np.repeat(members[:, -1], width),
                "contrast": self.contrasts * len(members),
                "measure": measure,
                "weight": np.repeat(self._sets.weights[:most], width),
                "estimate": estimates.shown(values),
                "standard_error": estimates.errors[:most].ravel(),
                "low": estimates.shown(values - margins),
                "high": estimates.shown(values + margins),
            }
        )

    def to_dict(self, *, brief: bool = False) -> dict[str, Any]:
        """The result as JSON values, with the 5,000 heaviest sets. `brief` leaves out the questions and checks."""
        fields: tuple[str, ...] = ("treatment", "outcome", "over", "headline", "estimate", "interval", "measure")
        fields += ("sampling_error", "order_doubt", "sign_change", "outcome_first")
        fields += ("rows_used", "rows_dropped", "unmeasured", "n_sets")
        result = {name: getattr(self, name) for name in fields}
        result = {name: list(value) if isinstance(value, tuple) else value for name, value in result.items()}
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
            "check_next": [question.to_dict() for question in self.questions],
            "checks": [check.to_dict() for check in self.checks],
        }

    def __repr__(self) -> str:
        size = f"{self.n_sets:,} adjustment set{'s' * (self.n_sets != 1)}, {self.rows_used:,} rows."
        return "\n".join([self.headline, size, *(f"Warning: {check}" for check in beyond_headline(self.checks))])


def _has_empty_cell(sample: Sample, measure: str) -> bool:
    """Whether some arm has no events, or for odds nothing else. A model's near-zero risk there would look precise."""
    if not (sample.levels and measure.endswith("ratio")):
        return False
    risks = np.bincount(sample.arms, sample.y) / np.bincount(sample.arms)
    return bool(risks.min() == 0 or (measure == "odds ratio" and risks.max() == 1))
