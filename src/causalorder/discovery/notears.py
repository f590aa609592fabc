"""NOTEARS: a linear graph by continuous optimisation (Zheng, Aragam, Ravikumar and Xing 2018)."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from causalorder.answers.knowledge import Knowledge
from causalorder.data.table import DataTable
from causalorder.discovery.learner import Learner
from causalorder.discovery.notears_solver import Flags, Floats, Problem, polish, solve
from causalorder.errors import InputError
from causalorder.graphs.graph import REQUIRED, UNDECIDABLE, CausalGraph, Edge
from causalorder.graphs.meek import cpdag
from causalorder.runtime.arguments import checked_number, seconds_allowed
from causalorder.runtime.check import Check
from causalorder.runtime.deadline import Deadline

_KNOWN_ORDERING = 0.25
"""The squared weight of the arc that stands for a known ordering in the acyclicity constraint."""


class NOTEARS(Learner):
    """Fit a linear model by least squares with an L1 penalty, under a smooth constraint against cycles.

    It assumes no hidden common causes. The result is always a DAG, so it directs even the edges that the data fit
    equally well either way; those have the note "undecidable". A column of two categories counts as 0 and 1.

    Args:
        l1: The penalty on the size of the weights.
        threshold: Smaller weights are dropped.
        standardize: Give each column variance 1, so that units do not matter. Without it, directions rest on all the
            noise having one variance in the units given, as in the paper.
        knowledge: Binds the result. A required edge is neither penalised nor dropped.
        column_types: "continuous" or "discrete", by name or for all columns. The rest are inferred.
        time_limit: Seconds after which the weights so far are used, with each cycle broken at its weakest edge.

    Attributes:
        weights_: A DataFrame in which row causes column, thresholded and acyclic. In standard deviations, if
            `standardize`.
        converged_: Whether the constraint was met.
        constraint_: Its last value, which is 0 for a DAG.
        timed_out_: Whether the time limit cut the search short.

    >>> from causalorder.simulate import simulate
    >>> data = simulate([("tar", "cough")], weights=(1, 1)).data
    >>> [edge.note for edge in NOTEARS().fit(data).causal_graph_.edges]
    ['undecidable']
    """

    method = "notears"

    def __init__(
        self,
        l1: float = 0.1,
        threshold: float = 0.3,
        standardize: bool = True,
        knowledge: Knowledge | None = None,
        *,
        column_types: Mapping[str, str] | str | None = None,
        time_limit: float | None = 300,
    ) -> None:
        self.l1 = l1
        self.threshold = threshold
        self.standardize = standardize
        self.knowledge = knowledge
        self.column_types = column_types
        self.time_limit = time_limit

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        own = {"converged": self.converged_, "constraint": self.constraint_, "timed_out": self.timed_out_}
        return super().to_dict() | own

    def _learn(self, table: DataTable, knowledge: Knowledge) -> CausalGraph:
        l1, threshold = checked_number("l1", self.l1, 0, 1e300), checked_number("threshold", self.threshold, 0)
        deadline = Deadline.after(self.time_limit)
        self._check_categories(table)
        if l1 == 0 and table.n_rows <= len(table.names):
            raise InputError("With no more rows than variables, least squares has no single answer; give l1 above 0.")
        names = table.names
        allowed, required = knowledge.allowed_edges(names), knowledge.required_edges(names)
        precedence = knowledge.precedence(names)
        # Orderings need a place in the constraint only where allowed edges could lead back against them.
        component = connected_components(allowed | precedence, connection="strong")[1]
        matrices = (
            np.round(table.correlation, 12) if self.standardize else table.covariance,
            np.where(required, 0.0, np.where(allowed, l1, np.inf)),
            _KNOWN_ORDERING * (precedence & (component == component[:, None])),
        )
        # Coordinate descent depends on the sequence of the variables, so the data set it; names only break ties.
        sequence = np.argsort(np.round((table.correlation**2).sum(axis=1), 9), kind="stable")
        cells = np.ix_(sequence, sequence)
        problem = Problem(*(matrix[cells] for matrix in matrices))
        point = solve(problem, deadline)
        places = _places(point.weights, precedence[cells])
        weights = np.empty_like(point.weights)
        weights[cells], self.timed_out_ = polish(problem, point, places, precedence[cells], deadline)
        dag = (np.abs(weights) >= threshold) & (weights != 0) | required

        self.constraint_, self.converged_ = point.h, point.acyclic and not self.timed_out_
        frame = pd.DataFrame(np.where(dag, weights, 0.0), index=list(names), columns=list(names))
        self.weights_ = frame.loc[list(table.columns), list(table.columns)]
        undecidable = dag & cpdag(dag, allowed).T
        edges = [
            Edge(names[a], names[b], weight=float(weights[a, b]), note=note)
            for a, b in np.argwhere(dag).tolist()
            for note in [REQUIRED if required[a, b] else UNDECIDABLE if undecidable[a, b] else None]
        ]
        self._add_checks(table, edges)
        return CausalGraph(names, edges)

    def _check_categories(self, table: DataTable) -> None:
        many = [name for name in sorted(table.labels) if len(table.labels[name]) > 2]
        for name in many:
            declared = self.column_types.get(name) if isinstance(self.column_types, Mapping) else self.column_types
            if declared or not all(isinstance(level, Real) for level in table.levels(name)):
                raise InputError(
                    f"NOTEARS needs numbers, and {name!r} has {len(table.labels[name])} categories; "
                    "leave it out, or use OrderSearch or PC."
                )
        if many:
            self.checks_.append(Check("columns/as amounts", about={"columns": many}))

    def _add_checks(self, table: DataTable, edges: list[Edge]) -> None:
        if self.timed_out_:
            self.checks_.append(Check("time/notears", True, {"seconds": seconds_allowed(self.time_limit)}))
        elif not self.converged_:
            self.checks_.append(Check("notears/not converged", True, {"constraint": self.constraint_}))
        if not edges:
            self.checks_.append(Check("notears/no edges", figures={"threshold": self.threshold}))
        if arrows := [(edge.cause, edge.effect) for edge in edges if not edge.decided]:
            self.checks_.append(Check("notears/undecidable", about={"arrows": arrows}))
        if not self.standardize:
            self.checks_.append(Check("notears/units"))
        if table.n_rows <= len(table.names):
            self.checks_.append(
                Check("few rows/notears", figures={"rows": table.n_rows, "variables": len(table.names)})
            )


def _places(weights: Floats, precedence: Flags) -> NDArray[np.intp]:
    """Each variable's position in an order that obeys `precedence`, and then the weights, the strongest first."""
    reaches, used = precedence | np.eye(len(weights), dtype=bool), weights != 0
    for cause, effect in np.argwhere(used)[np.argsort(-np.abs(weights[used]), kind="stable")].tolist():
        if not (reaches[effect, cause] or reaches[cause, effect]):
            reaches[reaches[:, cause] & ~reaches[:, effect]] |= reaches[effect]
    return np.argsort(np.argsort(reaches.sum(axis=0), kind="stable"))
