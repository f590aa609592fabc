"""The main job: from descriptions of variables to their causal orders and, given data, to a graph and an effect."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalorder.answers.knowledge import Knowledge, checked_knowledge
from causalorder.answers.scores import PairScores
from causalorder.answers.variables import Variables
from causalorder.ask import AskingOptions, ask_pairs
from causalorder.data.schema import Schema
from causalorder.effects import EffectAnalysis, EstimationOptions, Method, analyse_effect
from causalorder.effects.analysis import check_question
from causalorder.effects.design.sample import declared_by, declared_for
from causalorder.errors import InputError
from causalorder.orders import BestOrders, optimal_orders
from causalorder.runtime.arguments import seconds_allowed, suggests_keywords
from causalorder.runtime.check import Check, sentences
from causalorder.runtime.display import Displayable, words
from causalorder.runtime.names import require_known

if TYPE_CHECKING:
    from causalorder.discovery.order_search import OrderSearch


@dataclass(frozen=True, eq=False, repr=False)
class Study(Displayable):
    """What `run_study` found.

    Attributes:
        orders: The best orders. Their `scores` hold the model's answers.
        effect: The effect, if a treatment and an outcome were named.
        graph: The graph learned from the data and the scores together, if there were data.
        checks: Anything that was left out. `notes` has it in sentences.
    """

    orders: BestOrders
    effect: EffectAnalysis | None
    graph: OrderSearch | None
    checks: tuple[Check, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """`checks` in sentences."""
        return tuple(sentences(self.checks))

    @property
    def scores(self) -> PairScores:
        """The model's answers."""
        return self.orders.scores

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return {
            "orders": self.orders.to_dict(),
            "effect": None if self.effect is None else self.effect.to_dict(),
            "graph": None if self.graph is None else self.graph.to_dict(),
            "asking": dict(self.scores.provenance),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return words("study", self)


@suggests_keywords
def run_study(
    variables: Variables | Mapping[str, str] | pd.DataFrame,
    data: Any = None,
    *,
    treatment: str | None = None,
    outcome: str | None = None,
    knowledge: Knowledge | None = None,
    scores: PairScores | pd.DataFrame | None = None,
    asking: AskingOptions | None = None,
    estimation: EstimationOptions | None = None,
    learn_graph: bool = True,
    time_limit: float = 60,
    random_state: int = 0,
) -> Study:
    """Ask a model about the variables, find the best orders, and use the data for a graph and an effect.

    Everything that can be checked is checked before the first question is asked. No data row reaches the model.

    Args:
        variables: ``{name: description}``, or a table with `name`, `description` and optionally `tier`.
        data: A table with a column for each variable that was measured.
        treatment, outcome: The effect to estimate.
        knowledge: What is known for certain, beside any tiers.
        scores: Answers that are already in hand, in place of asking.
        asking: Keywords for `ask_pairs`, such as `model` and `context`.
        estimation: Keywords for `estimate_effect`, such as `estimator`.
        learn_graph: Whether to learn a graph when there are data.
        time_limit: Seconds for each search.
        random_state: The seed of the graph search and of the estimator.
    """
    described = Variables.of(variables)
    options: EstimationOptions = {"random_state": random_state, **(estimation or {})}
    method = Method.of(options)
    schema, known = check_study(described, data, treatment, outcome, knowledge, scores, method, time_limit)
    if scores is None:
        scores = ask_pairs(described, knowledge=known, **(asking or {}))
    best = optimal_orders(scores, known, time_limit, quick_start=True)
    graph, checks = (None, ()) if schema is None or not learn_graph else _graph(schema, best, method, time_limit)
    effect = None
    if treatment is not None and outcome is not None:
        effect = analyse_effect(schema, treatment=treatment, outcome=outcome, best=best, graph=graph, **options)
    return Study(best, effect, graph, checks)


def check_study(
    variables: Variables,
    data: Any,
    treatment: str | None,
    outcome: str | None,
    knowledge: Knowledge | None,
    scores: PairScores | pd.DataFrame | None,
    method: Method,
    time_limit: float,
) -> tuple[Schema | None, Knowledge]:
    """Refuse whatever can be refused without asking. Gives the one schema for every engine, and all the knowledge."""
    known = variables.knowledge | checked_knowledge(knowledge, variables.names, "the variables")
    seconds_allowed(time_limit)
    schema = None if data is None else Schema.of(data)
    if treatment is not None or outcome is not None:
        if schema is None or treatment is None or outcome is None:
            raise InputError("An effect needs data, a treatment and an outcome; give all three.")
        schema = declared_for(schema, treatment, outcome, method)
        require_known([treatment], variables.names, "The treatment", "the variables")
        require_known([outcome], variables.names, "The outcome", "the variables")
        check_question(schema, treatment, outcome, variables.names, known, method)
    elif schema is not None:
        if set(schema.names).isdisjoint(variables.names):
            require_known(variables.names, schema.names, "The variable", "the data")
        schema = declared_by(schema, method)
    if scores is not None:
        names = PairScores.from_frame(scores).names
        require_known(variables.names, names, "The variable", "the scores")
        require_known(names, variables.names, "The scores' variable", "the variables")
    return schema, known


def _graph(
    schema: Schema, best: BestOrders, method: Method, time_limit: float
) -> tuple[OrderSearch | None, tuple[Check, ...]]:
    """The graph over the measured variables. Data that give none may still give the effect, so that is a check."""
    from causalorder.discovery.order_search import OrderSearch

    measured = [name for name in best.names if name in schema.names]
    absent = [name for name in best.names if name not in schema.names]
    scores = replace(best.scores, knowledge=best.knowledge).restricted_to(measured)
    learner = OrderSearch(scores, time_limit=time_limit, random_state=method.random_state)
    try:
        learner.fit(schema.select(measured))
    except InputError as error:
        return None, (Check("graph/refused", about={"error": str(error)}),)
    return learner, (Check("graph/unmeasured", about={"variables": absent}),) if absent else ()
