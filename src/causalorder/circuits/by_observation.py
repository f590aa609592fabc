"""The observational methods: a structure learner on a table of direct logit attributions, with no intervention.

The logit difference is no variable of the table. It is the sum of the columns, which would make their covariance
singular, and its edges are known anyway: each column enters with weight 1. So a component's effect is the change in
that sum, through every path of the learned graph, when the component moves one standard deviation the way
that it usually points.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from causalorder.activations.components import Grid
from causalorder.answers.knowledge import Knowledge
from causalorder.circuits.candidate import Candidate, leading_heads
from causalorder.circuits.settings import CircuitSettings
from causalorder.discovery.learner import FEWEST_ROWS, Learner
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.runtime.check import Check


def by_observation(method: str, signal: str, table: pd.DataFrame, grid: Grid, settings: CircuitSettings) -> Candidate:
    """Learn a graph over every component of `table`, and take the heads that it makes matter most."""
    if len(table) < FEWEST_ROWS:
        raise InputError(f"The method {method} needs at least {FEWEST_ROWS} prompts to learn from; give more.")
    checks, usual_sign = [], np.copysign(1.0, table[list(grid.names)].mean().to_numpy())
    if signal == "difference":
        # Learners centre their columns, which would erase what a reliable head does on every prompt. Exchanging
        # clean and corrupt in every other pair turns that mean into variation.
        table = table.mul(np.resize([1.0, -1.0], len(table)), axis=0)
    if constant := table.columns[table.nunique() == 1].tolist():
        checks.append(Check("components/constant", about={"components": constant}))
    if len(table) <= table.shape[1]:
        checks.append(Check("few rows/prompts", figures={"prompts": len(table), "components": table.shape[1]}))
    table = table.drop(columns=constant)
    knowledge = settings.knowledge or Knowledge()
    if settings.layer_order:
        knowledge = grid.layer_order() | knowledge
    learner = _learner(method, knowledge.restricted_to(table.columns.tolist()), settings).fit(table)
    graph = CausalGraph(grid.names, _weighted(learner.causal_graph_, table).edges)
    effects = _total_effects(graph, table).reindex(grid.names, fill_value=0.0) * usual_sign
    found = Check("components/learned", about={"learner": learner})
    return Candidate(effects, leading_heads(effects, settings.max_heads), graph, (found, *checks, *learner.checks_))


def _learner(method: str, knowledge: Knowledge, settings: CircuitSettings) -> Learner:
    if method == "pc":
        from causalorder.discovery.pc import PC

        return PC(alpha=settings.alpha, test=settings.test, knowledge=knowledge, column_types="continuous")
    if method == "notears":
        from causalorder.discovery.notears import NOTEARS

        return NOTEARS(l1=settings.l1, threshold=settings.threshold, knowledge=knowledge, column_types="continuous")
    from causalorder.discovery.order_search import OrderSearch

    return OrderSearch(knowledge=knowledge, linear=True, column_types="continuous", random_state=settings.random_state)


def _weighted(graph: CausalGraph, table: pd.DataFrame) -> CausalGraph:
    """Give edges without a weight a standardised regression coefficient, or a correlation if they have no direction."""
    correlation = table.corr()
    parents: dict[str, list[str]] = {}
    for edge in graph.edges:
        if edge.directed:
            parents.setdefault(edge.effect, []).append(edge.cause)
    weights: dict[tuple[str, str], float] = {}
    for effect, causes in parents.items():
        solution = np.linalg.lstsq(correlation.loc[causes, causes], correlation.loc[causes, effect])[0]
        weights |= {(cause, effect): weight for cause, weight in zip(causes, solution, strict=True)}
    edges = [
        replace(edge, weight=float(weights.get((edge.cause, edge.effect), correlation.at[edge.cause, edge.effect])))
        if edge.weight is None
        else edge
        for edge in graph.edges
    ]
    return CausalGraph(graph.nodes, edges)


def _total_effects(graph: CausalGraph, table: pd.DataFrame) -> pd.Series:
    """Each component's own spread plus its children's total effects by their weights. Undirected edges carry none."""
    index = {name: i for i, name in enumerate(table.columns)}
    weights = np.zeros((len(index), len(index)))
    for edge in graph.edges:
        if edge.directed:
            weights[index[edge.cause], index[edge.effect]] = edge.weight
    return pd.Series(np.linalg.solve(np.eye(len(index)) - weights, table.std()), index=table.columns)
