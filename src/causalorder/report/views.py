"""Which page shows each kind of result."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from causalorder.report.pages.view import View

# By name, so that showing one kind of result does not import the libraries behind all the others.
_VIEWS = {
    "causalorder.study.Study": "study.StudyView",
    "causalorder.answers.scores.PairScores": "scores.ScoresView",
    "causalorder.orders.best.BestOrders": "orders.OrdersView",
    "causalorder.orders.plausible.PlausibleOrders": "orders.OrdersView",
    "causalorder.effects.effect.Effect": "effects.EffectView",
    "causalorder.effects.analysis.EffectAnalysis": "effects.EffectView",
    "causalorder.graphs.graph.CausalGraph": "graphs.GraphView",
    "causalorder.discovery.learner.Learner": "learners.LearnerView",
    "causalorder.discovery.bootstrap.EdgeFrequencies": "learners.FrequenciesView",
    "causalorder.circuits.result.Circuit": "circuits.CircuitsView",
    "causalorder.circuits.result.Circuits": "circuits.CircuitsView",
}


def view_class(kind: type) -> type:
    """The view of a class of results, or of the nearest base class that has one."""
    for base in kind.__mro__:
        if found := _VIEWS.get(f"{base.__module__}.{base.__qualname__}"):
            module, name = found.split(".")
            return getattr(import_module(f"causalorder.report.pages.{module}"), name)
    raise NotImplementedError(f"A {kind.__name__} has no figure or report; give it a view in causalorder.report.pages.")


def view_of(result: object) -> View:
    """How to show a result."""
    return view_class(type(result))(result)
