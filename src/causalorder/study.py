"""The main job: from descriptions of variables to their causal orders and, given data, to a graph and an effect."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalorder.answers.knowledge import Knowledge, checked_knowledge
from causalorder.answers.scores import PairScores
from causalorder.answers.variables import Variables
from causalorder.ask import ask_pairs
from causalorder.data.table import as_frame
from causalorder.effects import EffectAnalysis, Method, analyse_effect
from causalorder.effects.rehearsal import rehearse
from causalorder.errors import InputError
from causalorder.orders import BestOrders, optimal_orders
from causalorder.runtime.arguments import seconds_allowed
from causalorder.runtime.display import Displayable
from causalorder.runtime.names import listed, require_known

if TYPE_CHECKING:
    from causalorder.discovery.order_search import OrderSearch


@dataclass(frozen=True, eq=False, repr=False)
class Study(Displayable):
    """What `run_study` found.

    Attributes:
        orders: The best orders. Their `scores` hold the model's answers.
        effect: The effect, if a treatment and an outcome were named.
        graph: The graph learned from the data and the scores together, if there were data.
        notes: Sentences on anything that was left out.
    """

    orders: BestOrders
    effect: EffectAnalysis | None
    graph: OrderSearch | None
    notes: tuple[str, ...]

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
        effect = [] if self.effect is None else [self.effect.headline.headline]
        graph = [] if self.graph is None else [self.graph.summary()]
        return "\n".join(
            [*effect, self.orders.summary(), *graph, *self.notes, *self.scores.provenance.get("notes", ())]
        )


def run_study(
    variables: Variables | Mapping[str, str] | pd.DataFrame,
    data: Any = None,
    *,
    treatment: str | None = None,
    outcome: str | None = None,
    knowledge: Knowledge | None = None,
    scores: PairScores | pd.DataFrame | None = None,
    asking: Mapping[str, Any] | None = None,
    estimation: Mapping[str, Any] | None = None,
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
    frame = None if data is None else as_frame(data)
    estimation = {"random_state": random_state, **(estimation or {})}
    known = check_study(described, frame, treatment, outcome, knowledge, scores, estimation, time_limit)
    if scores is None:
        scores = ask_pairs(described, knowledge=known, **(asking or {}))
    best = optimal_orders(scores, known, time_limit, quick_start=True)
    graph, notes = (None, ()) if frame is None or not learn_graph else _graph(frame, best, estimation, time_limit)
    effect = None
    if treatment is not None and outcome is not None:
        effect = analyse_effect(frame, treatment=treatment, outcome=outcome, best=best, graph=graph, **estimation)
    return Study(best, effect, graph, notes)


def check_study(
    variables: Variables,
    data: pd.DataFrame | None,
    treatment: str | None,
    outcome: str | None,
    knowledge: Knowledge | None,
    scores: PairScores | pd.DataFrame | None,
    estimation: dict[str, Any],
    time_limit: float,
) -> Knowledge:
    """Refuse whatever can be refused without asking, and return the knowledge together with the tiers."""
    known = variables.knowledge | checked_knowledge(knowledge, variables.names, "the variables")
    seconds_allowed(time_limit)
    _check_question(variables, known, data, treatment, outcome, estimation)
    if scores is not None:
        names = PairScores.from_frame(scores).names
        require_known(variables.names, names, "The variable", "the scores")
        require_known(names, variables.names, "The scores' variable", "the variables")
    return known


def _check_question(
    variables: Variables,
    knowledge: Knowledge,
    data: pd.DataFrame | None,
    treatment: str | None,
    outcome: str | None,
    estimation: dict[str, Any],
) -> None:
    if treatment is None and outcome is None:
        if data is not None and not any(name in data.columns for name in variables.names):
            require_known(variables.names, data.columns, "The variable", "the data")
        return
    if data is None or treatment is None or outcome is None:
        raise InputError("An effect needs data, a treatment and an outcome; give all three.")
    for role, name in (("The treatment", treatment), ("The outcome", outcome)):
        require_known([name], data.columns, role, "the data")
        require_known([name], variables.names, role, "the variables")
    rehearse(data, treatment, outcome, variables.names, knowledge, Method.of(estimation))


def _graph(
    data: pd.DataFrame, best: BestOrders, estimation: dict[str, Any], time_limit: float
) -> tuple[OrderSearch | None, tuple[str, ...]]:
    """The graph over the measured variables. Data that cannot give one may still give the effect, so that is a note."""
    from causalorder.discovery.order_search import OrderSearch

    measured = [name for name in best.names if name in data.columns]
    absent = [name for name in best.names if name not in data.columns]
    notes = (f"Not in the data, and so not in the graph: {listed(absent)}.",) if absent else ()
    scores = replace(best.scores, knowledge=best.knowledge).restricted_to(measured)
    declared = {name: "discrete" for name in estimation.get("categorical", ()) if name in measured}
    learner = OrderSearch(scores, column_types=declared, time_limit=time_limit, random_state=estimation["random_state"])
    try:
        return learner.fit(data[measured]), notes
    except InputError as error:
        return None, (f"No graph was learned. {error}",)
