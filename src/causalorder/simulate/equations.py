"""Rows drawn from additive-noise equations on any DAG."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph, Edge
from causalorder.runtime.arguments import checked_whole
from causalorder.runtime.names import require_known

Floats = NDArray[np.float64]

MAX_CELLS = 500_000_000  # 4 GB
_CURVES: dict[str, Callable[[Floats], Floats]] = {"sin": np.sin, "cos": np.cos, "square": np.square}
_CALIBRATION_ROWS = 20_000  # gives each standard deviation to half a percent
_INTERVENTION_ROWS = 200_000  # so that the truth is far more exact than any estimate


@dataclass(frozen=True)
class _Equations:
    """Each variable is the weighted sum of its parents, or of curves of its standardised parents, plus noise."""

    parents: Mapping[str, list[Edge]]
    """Causes first."""
    curves: Mapping[tuple[str, str], str]
    noise: str
    noise_scales: Mapping[str, float]
    moments: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Mean and standard deviation, which the first draw sets."""

    def draw(self, n_rows: int, rng: np.random.Generator, fixed: Mapping[str, float]) -> dict[str, Floats]:
        columns: dict[str, Floats] = {}
        for name, edges in self.parents.items():
            unit = rng.standard_normal(n_rows) if self.noise == "gaussian" else rng.uniform(-(3**0.5), 3**0.5, n_rows)
            column = self.noise_scales[name] * unit
            for edge in edges:
                term = columns[edge.cause]
                if self.curves:
                    mean, spread = self.moments[edge.cause]
                    term = _CURVES[self.curves[edge.cause, name]]((term - mean) / spread)
                column += (edge.weight or 0.0) * term
            if name not in self.moments:
                self.moments[name] = float(column.mean()), float(column.std())
            columns[name] = np.full(n_rows, fixed[name]) if name in fixed else column
        return columns

    def paths(self) -> dict[str, Floats]:
        """For linear equations, each variable's total effects from all the variables, causes first."""
        effects: dict[str, Floats] = {}
        for position, (name, edges) in enumerate(self.parents.items()):
            effects[name] = np.eye(1, len(self.parents), position)[0]
            for edge in edges:
                effects[name] += (edge.weight or 0.0) * effects[edge.cause]
        return effects

    def calibrate(self, rng: np.random.Generator) -> None:
        """Set `moments`: exactly for linear equations, and from a sample of their own otherwise."""
        if self.curves:
            self.draw(_CALIBRATION_ROWS, rng, {})
        else:
            scales = np.array([self.noise_scales[name] for name in self.parents])
            self.moments.update(
                {name: (0.0, float(np.linalg.norm(row * scales))) for name, row in self.paths().items()}
            )


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """Simulated rows with the truth behind them.

    Attributes:
        data: A column per variable, sorted by name.
        graph: The DAG. With linear data, each edge's weight is its coefficient in the units of `data`.
    """

    data: pd.DataFrame
    graph: CausalGraph
    _equations: _Equations
    _units: Mapping[str, tuple[float, float]]

    def total_effect(self, treatment: str, outcome: str, *, low: float = 0.0, high: float = 1.0) -> float:
        """The change in the mean of `outcome` when `treatment` is set to `high` instead of `low`, in `data`'s units.

        Exact for linear data. Otherwise it is the mean over 200,000 rows simulated under both settings.
        """
        require_known([treatment, outcome], self.graph.nodes, "The variable", "the simulation")
        equations = self._equations
        origin, unit = self._units[treatment]
        if equations.curves:
            under_low, under_high = (
                equations.draw(_INTERVENTION_ROWS, np.random.default_rng(0), {treatment: origin + unit * level})[
                    outcome
                ]
                for level in (low, high)
            )
            change = (under_high - under_low).mean()
        else:
            change = equations.paths()[outcome][list(equations.parents).index(treatment)] * unit * (high - low)
        return float(change / self._units[outcome][1])

    def to_dict(self) -> dict[str, Any]:
        """All but the rows, as JSON values."""
        return {
            "rows": len(self.data),
            "mechanism": "nonlinear" if self._equations.curves else "linear",
            "noise": self._equations.noise,
            "variables": list(self.graph.nodes),
            "edges": [{"cause": e.cause, "effect": e.effect, "weight": e.weight} for e in self.graph.edges],
        }

    def __repr__(self) -> str:
        kind = "non-linear" if self._equations.curves else "linear"
        noise = "Gaussian" if self._equations.noise == "gaussian" else "uniform"
        return (
            f"{len(self.data):,} rows of {kind} data with {noise} noise, "
            f"from {len(self.graph.nodes):,} variables and {len(self.graph.edges):,} edges"
        )


def simulate(
    graph: Any,
    n_rows: int = 1000,
    *,
    mechanism: Literal["linear", "nonlinear"] = "linear",
    noise: Literal["gaussian", "uniform"] = "gaussian",
    weights: tuple[float, float] = (0.3, 1.0),
    noise_scales: tuple[float, float] = (0.5, 1.5),
    standardize: bool = True,
    random_state: int = 0,
) -> Simulation:
    """Draw rows from a DAG. One seed gives the same equations for any number of rows.

    Args:
        graph: A DAG, in any form that `CausalGraph.of` takes. An edge that has a weight keeps it.
        n_rows: Rows to draw.
        mechanism: With "nonlinear", each edge applies sin, cos or the square to its standardised cause.
        noise: The distribution of the additive noise.
        weights: Range of the size of an edge's weight. Its sign is random.
        noise_scales: Range of the standard deviation of a variable's noise.
        standardize: Give every variable mean 0 and variance 1 in the population, so that variances do not betray
            the order.
        random_state: The seed.

    >>> truth = simulate([Edge("a", "b", weight=2.0), Edge("b", "c", weight=0.25)], 100, standardize=False)
    >>> truth.data.shape, truth.total_effect("a", "c")
    ((100, 3), 0.5)
    """
    dag = CausalGraph.of(graph)
    _check(dag, n_rows, mechanism, noise, weights, noise_scales)
    rng, calibration_rng, row_rng = np.random.default_rng(random_state).spawn(3)
    drawn = rng.uniform(*weights, len(dag.edges)) * rng.choice([-1, 1], len(dag.edges))
    edges = [
        Edge(edge.cause, edge.effect, weight=float(weight) if edge.weight is None else edge.weight)
        for edge, weight in zip(dag.edges, drawn, strict=True)
    ]
    scales = dict(zip(dag.nodes, rng.uniform(*noise_scales, len(dag.nodes)).tolist(), strict=True))
    curves = {(e.cause, e.effect): str(rng.choice(list(_CURVES))) for e in edges if mechanism == "nonlinear"}
    equations = _Equations(_parents_in_order(dag.nodes, edges), curves, noise, scales)
    with np.errstate(over="ignore", invalid="ignore"):
        equations.calibrate(calibration_rng)
        units = equations.moments if standardize else dict.fromkeys(dag.nodes, (0.0, 1.0))
        columns = equations.draw(n_rows, row_rng, {})
        data = pd.DataFrame({name: (columns.pop(name) - units[name][0]) / units[name][1] for name in dag.nodes})
    if not (np.isfinite(list(equations.moments.values())).all() and np.isfinite(data.to_numpy()).all()):
        raise InputError("The simulated values overflow; use smaller weights or a sparser graph.")
    in_data_units = [
        replace(e, weight=None if curves else (e.weight or 0.0) * units[e.cause][1] / units[e.effect][1]) for e in edges
    ]
    return Simulation(data, CausalGraph(dag.nodes, in_data_units), equations, units)


def _parents_in_order(nodes: tuple[str, ...], edges: list[Edge]) -> dict[str, list[Edge]]:
    parents: dict[str, list[Edge]] = {name: [] for name in nodes}
    for edge in edges:
        parents[edge.effect].append(edge)
    sorter = TopologicalSorter({name: [edge.cause for edge in into] for name, into in parents.items()})
    try:
        return {name: parents[name] for name in sorter.static_order()}
    except CycleError as error:
        raise InputError(f"The graph has a cycle, {' -> '.join(error.args[1])}; remove one of those edges.") from None


def _check(
    dag: CausalGraph, n_rows: int, mechanism: str, noise: str, weights: tuple[float, float], scales: tuple[float, float]
) -> None:
    if not dag.nodes:
        raise InputError("The graph has no variables; give at least one.")
    for edge in dag.edges:
        if not edge.directed:
            raise InputError(f"The edge {edge} has no direction; simulating needs a DAG, so give it one.")
    checked_whole("The number of rows", n_rows, 1, MAX_CELLS // len(dag.nodes))
    if mechanism not in ("linear", "nonlinear"):
        raise InputError(f'mechanism must be "linear" or "nonlinear", not {mechanism!r}.')
    if noise not in ("gaussian", "uniform"):
        raise InputError(f'noise must be "gaussian" or "uniform", not {noise!r}.')
    for name, bounds in (("weights", weights), ("noise_scales", scales)):
        if np.shape(bounds) != (2,) or not 0 < bounds[0] <= bounds[1] < np.inf:
            raise InputError(f"{name} must be a range (low, high) of positive numbers, not {bounds!r}.")
