"""The figures for one graph: from answers alone, from simulated data alone, and from both.

Each function yields ``(method, measure, value, spread)``. The spread is over the class of orders or graphs that the
method returns. As in the paper's tables, SHD counts a reversed edge twice.
"""

import math
from collections.abc import Iterator

import numpy as np

from causalorder import metrics
from causalorder.datasets import Dataset
from causalorder.discovery.notears import NOTEARS
from causalorder.discovery.order_search import OrderSearch
from causalorder.discovery.ordered_pc import OrderedPC
from causalorder.discovery.pc import PC
from causalorder.effects import Effect, analyse_effect
from causalorder.orders import BestOrders, OrderDistribution
from causalorder.simulate import Simulation

Figure = tuple[str, str, float, float]

_ALPHA = 0.05  # as in the paper
_REVERSAL = 2  # the paper counts a reversed edge as one removed and one added


def of_orders(method: str, orders: OrderDistribution, study: Dataset) -> Iterator[Figure]:
    """Reversed edges, and the Brier score of the shares given to the true directions."""
    wrong = metrics.d_top(orders, study.graph)
    yield method, "D_top", wrong.mean, wrong.sd
    reversed_shares = orders.precedence().to_numpy().T[study.graph.matrix(orders.names)]
    yield method, "Brier", float(np.mean(reversed_shares**2)), 0.0


def of_data(truth: Simulation) -> Iterator[Figure]:
    """The learners that use no text."""
    for method, learner in (("PC", PC(alpha=_ALPHA)), ("NOTEARS", NOTEARS())):
        wrong = metrics.d_top(learner.fit(truth.data), truth.graph)
        distance = metrics.shd(learner, truth.graph, reversal=_REVERSAL)
        yield method, "D_top", wrong.mean, wrong.sd
        yield method, "SHD", distance.mean, distance.sd


def of_both(best: BestOrders, truth: Simulation) -> Iterator[Figure]:
    """The paper's way of joining text and data, and ours."""
    graphs, shares = zip(*OrderedPC(best, alpha=_ALPHA).fit(truth.data).graphs_, strict=True)
    distances = [metrics.shd(graph, truth.graph, reversal=_REVERSAL).mean for graph in graphs]
    yield "MATS+PC", "SHD", *_weighted(np.array(distances), np.array(shares))
    joint = metrics.shd(OrderSearch(best.scores, best.knowledge).fit(truth.data), truth.graph, reversal=_REVERSAL)
    yield "Joint", "SHD", joint.mean, joint.sd


def of_effect(best: BestOrders, truth: Simulation, treatment: str, outcome: str) -> Iterator[Figure]:
    """The absolute error of the total effect, by regression as in the paper, and whether the interval holds it."""
    analysis = analyse_effect(truth.data, treatment=treatment, outcome=outcome, best=best, estimator="regression")
    true = truth.total_effect(treatment, outcome)
    answers: dict[str, Effect | None] = {"MPDAG": analysis.mpdag, "MATS": analysis.best, "Plausible": analysis.headline}
    for method, effect in answers.items():
        if method == "MPDAG":
            yield method, "identified", float(effect is not None), 0.0
        if effect is None:
            yield method, "error", math.nan, math.nan
            continue
        sets = effect.to_frame()
        yield method, "error", *_weighted(np.abs(sets["estimate"].to_numpy() - true), sets["weight"].to_numpy())
        if method != "MPDAG":
            yield method, "coverage", float(effect.interval[0] <= true <= effect.interval[1]), 0.0


def _weighted(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    mean = float(np.average(values, weights=weights))
    return mean, math.sqrt(np.average((values - mean) ** 2, weights=weights))
