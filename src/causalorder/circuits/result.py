"""A validated circuit, and several of them side by side."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from causalorder.activations.components import Grid
from causalorder.circuits.comparison import Comparison, among
from causalorder.circuits.settings import CircuitSettings
from causalorder.circuits.validation import Validation
from causalorder.graphs.graph import CausalGraph, Edge, HoldsGraph
from causalorder.runtime.check import Check, sentences
from causalorder.runtime.display import Displayable, words


@dataclass(frozen=True, eq=False, repr=False)
class Circuit(HoldsGraph, Displayable):
    """What `find_circuit` returns.

    Attributes:
        grid: The model's layers and heads.
        n_prompts: The number of prompts that it was found on.
        signal: What a learner read, "clean" or "difference". None for patching.
        effects: Every component's estimated effect on the logit difference, largest absolute effect first.
        heads: The circuit, in that order.
        whole_graph: Every component, with every edge that the method found.
        validation: What patching on fresh prompts showed.
        comparisons: One for each reference.
        checks: What a reader should know.
        settings: The options that it was found with, the seed among them.
    """

    task: str
    method: str
    model: str
    grid: Grid
    n_prompts: int
    signal: str | None
    effects: pd.Series
    heads: tuple[str, ...]
    whole_graph: CausalGraph
    validation: Validation
    comparisons: tuple[Comparison, ...]
    checks: tuple[Check, ...]
    settings: CircuitSettings

    @property
    def ranking(self) -> tuple[str, ...]:
        """Every head and MLP, largest absolute effect first."""
        return tuple(self.effects.index)

    @property
    def faithfulness(self) -> float:
        """The share of the clean-corrupt gap that the circuit's heads keep alone, on fresh prompts."""
        return self.validation.kept

    @cached_property
    def causal_graph_(self) -> CausalGraph:  # type: ignore[override]
        """The circuit's heads, and the edges among them and the MLPs. The name is the one that learners use."""
        mlps = set(self.grid.names).difference(self.grid.heads)
        return CausalGraph(self.heads, among(self.whole_graph, mlps.union(self.heads)).edges)

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The circuit's edges, heaviest first."""
        return tuple(sorted(self.causal_graph_.edges, key=lambda edge: -abs(edge.weight or 0.0)))

    def summary(self) -> str:
        """One sentence on what was found."""
        return words("circuit", self)

    @property
    def notes(self) -> tuple[str, ...]:
        """`checks` in sentences."""
        return tuple(sentences(self.checks))

    def to_frame(self) -> pd.DataFrame:
        """A row for each component in the order of `ranking`: its `effect`, and whether it is a head `in_circuit`."""
        frame = pd.DataFrame({"effect": self.effects, "in_circuit": self.effects.index.isin(self.heads)})
        return frame.rename_axis("component")

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return {
            "task": self.task,
            "method": self.method,
            "model": self.model,
            "n_prompts": self.n_prompts,
            "seed": self.settings.random_state,
            "signal": self.signal,
            "faithfulness": self.faithfulness,
            "heads": list(self.heads),
            "edges": [edge.to_dict() for edge in self.edges],
            "ranking": list(self.ranking),
            "effects": self.effects.to_dict(),
            "validation": asdict(self.validation),
            "comparisons": [comparison.to_dict() for comparison in self.comparisons],
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"{self.summary()}\nHeads: {' '.join(self.heads)}"


@dataclass(frozen=True, repr=False)
class Circuits(Displayable):
    """What `find_circuits` returns: a circuit for each task and method. Iterate over it, or index it by position."""

    results: tuple[Circuit, ...]

    def __iter__(self) -> Iterator[Circuit]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, position: int) -> Circuit:
        return self.results[position]

    def to_frame(self) -> pd.DataFrame:
        """A row for each circuit, with its size and what validation showed."""
        return pd.DataFrame(
            {
                "task": circuit.task,
                "method": circuit.method,
                "heads": len(circuit.heads),
                "edges": len(circuit.edges),
                "kept": circuit.validation.kept,
                "random_kept": pd.Series(circuit.validation.random_kept).mean(),
                "lost": circuit.validation.lost,
                "random_lost": pd.Series(circuit.validation.random_lost).mean(),
                "interchange": circuit.validation.interchange_accuracy,
                "second_template": circuit.validation.second_template,
            }
            for circuit in self
        )

    def to_dict(self) -> dict[str, Any]:
        """The results as JSON values."""
        return {"results": [circuit.to_dict() for circuit in self]}

    def __repr__(self) -> str:
        return self.to_frame().round(2).to_string(index=False)
