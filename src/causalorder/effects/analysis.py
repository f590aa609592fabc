"""The whole analysis of one effect: a headline that allows for doubt about the order, and the answers beside it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from causalorder.answers.knowledge import Knowledge, checked_knowledge
from causalorder.answers.scores import PairScores
from causalorder.data.schema import Schema
from causalorder.data.table import DataTable
from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.checks.orders import subgroup_checks
from causalorder.effects.design.covariates import check_categories
from causalorder.effects.design.rows import repeated
from causalorder.effects.design.sample import Roles, Sample, check_for_codes, declared_for, lookalikes
from causalorder.effects.effect import Effect
from causalorder.effects.estimators import estimator_for
from causalorder.effects.fitting import Fitter
from causalorder.effects.method import Codes, Learner, Method
from causalorder.effects.questions import Question
from causalorder.effects.subgroups import Subgroup
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph, HoldsGraph
from causalorder.orders import BestOrders, OrderDistribution, dense_mpdag, identify, knowledge_orders, optimal_orders
from causalorder.runtime.arguments import settings_among, suggests_keywords
from causalorder.runtime.audience import option
from causalorder.runtime.check import Check
from causalorder.runtime.display import Displayable, words
from causalorder.runtime.names import require_known

_EFFORT_BESIDE = 0.25
"""The share of the headline's fits that each other answer gets, so that all together cost less than it does."""


@dataclass(frozen=True, eq=False, repr=False)
class EffectAnalysis(Displayable):
    """Several answers to one question, all from the same rows.

    Attributes:
        headline: Over the plausible orders, weighted by the scores and the data, with the treatment before the outcome.
            Without scores, it is over all that knowledge allows, or else over the graph.
            With `adjust`, it is under that set.
        plausible: Over the orders, if the headline is under a given set instead.
        best: Over the best orders, if there were scores.
        mpdag: From the scores' MPDAG, if that identifies the effect.
        graph: Over the graph's possible parent sets, if a graph was given beside scores or knowledge.
        findings: For "mpdag", why it does or does not identify the effect; and why any answer could not be given.
        orders: The orders behind the headline, if it is not from a graph.
        best_orders: The best orders, if there were scores.
    """

    headline: Effect
    plausible: Effect | None
    best: Effect | None
    mpdag: Effect | None
    graph: Effect | None
    findings: Mapping[str, Check]
    orders: OrderDistribution | None
    best_orders: BestOrders | None

    @property
    def reasons(self) -> dict[str, str]:
        """The `findings` in sentences."""
        return {key: finding.text for key, finding in self.findings.items()}

    @property
    def estimate(self) -> float:
        """The headline's estimate."""
        return self.headline.estimate

    @property
    def interval(self) -> tuple[float, float]:
        """The headline's 95% interval."""
        return self.headline.interval

    @property
    def population(self) -> str:
        """Whom every answer is about."""
        return self.headline.population

    @property
    def inclusion(self) -> pd.Series:
        """Each variable's chance of being adjusted for in the headline."""
        return self.headline.inclusion

    @property
    def subgroups(self) -> tuple[Subgroup, ...]:
        """The headline's subgroups."""
        return self.headline.subgroups

    @property
    def estimand(self) -> str:
        """What is estimated, in words."""
        return self.headline.estimand

    @property
    def rows_used(self) -> int:
        """The rows that every answer was fitted on."""
        return self.headline.rows_used

    @property
    def answers(self) -> dict[str, Effect]:
        """The answers that there are, the headline first."""
        return {"headline": self.headline} | {key: effect for key, effect in self._beside.items() if effect is not None}

    @property
    def _beside(self) -> dict[str, Effect | None]:
        return {"plausible": self.plausible, "best": self.best, "mpdag": self.mpdag, "graph": self.graph}

    @property
    def questions(self) -> tuple[Question, ...]:
        """What to check next."""
        return self.headline.questions

    @property
    def checks(self) -> tuple[Check, ...]:
        """The headline's checks, then any warning that comes with the source of another answer."""
        headline, *others = self.answers.values()
        beside = (
            replace(check, about={**check.about, "answer": effect.source})
            for effect in others
            for check in effect.cautions
            if check.warning and check not in headline.checks
        )
        return (*headline.checks, *beside)

    def to_frame(self) -> pd.DataFrame:
        """The headline's adjustment sets."""
        return self.headline.to_frame()

    def to_dict(self) -> dict[str, Any]:
        """The headline as JSON values, with the other answers under `best`, `mpdag` and `graph`."""
        result = self.headline.to_dict() | {"checks": [check.to_dict() for check in self.checks]}
        for key, effect in self._beside.items():
            result[key] = None if effect is None else effect.to_dict(brief=True)
        return result | {"reasons": self.reasons}

    def __repr__(self) -> str:
        return words("analysis", self)


@suggests_keywords
def analyse_effect(
    data: Any,
    *,
    treatment: str,
    outcome: str,
    scores: PairScores | pd.DataFrame | None = None,
    knowledge: Knowledge | None = None,
    best: BestOrders | None = None,
    graph: CausalGraph | HoldsGraph | None = None,
    time_limit: float = 60,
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
) -> EffectAnalysis:
    """Estimate an effect in every way that the inputs allow, and say what to check next.

    Args:
        data, treatment, outcome: As for `estimate_effect`.
        scores: Pair scores. Only their variables are used; without scores, only those that `knowledge` names.
        knowledge: What is known for certain.
        best: Best orders that are already solved, in place of `scores` and `knowledge`.
        graph: A `CausalGraph` or a fitted learner, to answer from as well.
        time_limit: Seconds for finding the best orders.

    `Method` describes the other keywords.
    """
    method, treatment, outcome = settings_among(locals(), Method), str(treatment), str(outcome)
    estimator_for(method)
    schema = declared_for(data, treatment, outcome, method)
    if best is not None and (scores is not None or knowledge is not None):
        raise InputError("Best orders already hold their scores and knowledge; give either best or those.")
    if scores is not None:
        _require_question(PairScores.from_frame(scores).names, treatment, outcome)
        best = optimal_orders(scores, knowledge, time_limit=time_limit)
    orders: OrderDistribution | None = None
    sources: dict[str, AdjustmentSets] = {}
    findings: dict[str, Check] = {}
    if best is not None:
        _require_question(best.names, treatment, outcome)
        plausible = best.plausible(_people(schema, method), random_state=method.random_state)
        sources["headline"] = AdjustmentSets.of(plausible, treatment, outcome)
        orders = plausible.given(treatment, outcome)
        sources["best"] = AdjustmentSets.of(best, treatment, outcome)
        found = identify(dense_mpdag(best.scores, best.knowledge), treatment, outcome)
        sources["mpdag"] = AdjustmentSets.from_mpdag(found, best.names)
        findings["mpdag"] = Check("answer/mpdag", about={"identification": found})
    elif knowledge is not None:
        orders = _allowed_orders(knowledge, schema.names, treatment, outcome)
        sources["headline"] = replace(AdjustmentSets.of(orders, treatment, outcome), source="allowed orders")
    if method.adjust is not None:
        given = AdjustmentSets.from_names(method.adjust, treatment, outcome)
        if "headline" in sources:
            sources["plausible"] = sources["headline"]
            doubts = (
                *_against_the_orders(method.adjust, sources["plausible"]),
                *subgroup_checks(sources["plausible"], method.by),
            )
            given = replace(given, checks=tuple(check for check in doubts if check.warning))
        sources["headline"] = given
    if graph is not None:
        sources["graph" if sources else "headline"] = AdjustmentSets.of(graph, treatment, outcome)
    if not sources:
        raise InputError(
            f"Nothing says what precedes the treatment; give scores, knowledge or a graph, or {option('adjust')}."
        )
    sources = {key: source for key, source in sources.items() if not source.not_identified}
    fitter = Fitter(Sample.of(schema, Roles.of(list(sources.values())), method), method)
    effects = {"headline": Effect.leading(fitter, sources.pop("headline"))}
    for key, source in sources.items():
        try:
            effects[key] = Effect.of(fitter, source, _EFFORT_BESIDE)
        except InputError as error:
            findings[key] = Check("answer/refused", about={"source": source, "error": str(error)})
    answers = (
        effects["headline"],
        effects.get("plausible"),
        effects.get("best"),
        effects.get("mpdag"),
        effects.get("graph"),
    )
    return EffectAnalysis(*answers, findings, orders, best)


def check_question(
    schema: Schema, treatment: str, outcome: str, names: Sequence[str], knowledge: Knowledge, method: Method
) -> None:
    """Refuse the columns and options that no scores could rescue, before there are any. Nothing is fitted."""
    estimator_for(method)
    precedes, t, y = knowledge.precedence(names), names.index(treatment), names.index(outcome)
    certain = {} if precedes[y, t] else dict.fromkeys(compress(names, precedes[:, t]), 1.0)
    certain |= dict.fromkeys(AdjustmentSets.from_names(method.adjust or (), treatment, outcome).adjusted, 1.0)
    fitter = Fitter(
        Sample.of(schema, Roles(treatment, outcome, frozenset([*names, *certain]), certain), method), method
    )
    if precedes[y, t]:
        return
    if not fitter.design.has_groups_for(fitter.measures[0]):
        raise InputError(Check("measure", about={"measure": fitter.measures[0].name}).text)
    possible = set(compress(names, ~precedes[t] & ~precedes[y])).intersection(schema.names)
    if covariates := sorted(possible - {treatment, outcome}):
        table = DataTable.of(schema, columns=covariates)
        numeric = [name for name in covariates if name not in table.labels or schema[name].is_numeric]
        check_categories(table, [name for name in covariates if name not in table.missing], numeric, method.squares)
        check_for_codes(table, numeric, method)


def _against_the_orders(adjust: Sequence[str], orders: AdjustmentSets) -> Iterator[Check]:
    """A warning for variables that the analyst adjusts for, though most of the weight has them after the treatment."""
    later = [
        name for name in adjust if name in orders.names and orders.adjusted.get(name, 0) < (1 - orders.no_effect) / 2
    ]
    if later:
        yield Check("source/after the treatment", True, about={"variables": later, "treatment": orders.treatment})


def _people(schema: Schema, method: Method) -> Schema:
    """The table with a row for each person, which frequency weights are not."""
    if method.weights is None or method.sampling_weights is not None:
        return schema
    counts = schema[method.weights].numbers
    rows = np.flatnonzero(counts > 0)
    return Schema(schema.frame.iloc[repeated(rows, counts[rows], method.weights)]).declaring(schema.declared)


def _require_question(names: Sequence[str], treatment: str, outcome: str) -> None:
    require_known([treatment], names, "The treatment", "the scores")
    require_known([outcome], names, "The outcome", "the scores")


def _allowed_orders(knowledge: Knowledge, columns: Sequence[str], treatment: str, outcome: str) -> BestOrders:
    mentioned = (*knowledge.names, *knowledge.free) if isinstance(knowledge, Knowledge) else ()
    names = sorted({*mentioned, treatment, outcome})
    # With no descriptions to vouch for it, a name that is nearly a column's is a slip, not an unmeasured variable.
    for name in lookalikes(names, columns):
        require_known([name], set(columns) - set(names), "The knowledge's variable", "the data")
    known = checked_knowledge(knowledge, names, "the data")
    if not known.precedence([outcome, treatment]).any():
        known |= Knowledge(before=[(treatment, outcome)])
    return knowledge_orders(names, known)
