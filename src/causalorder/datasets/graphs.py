"""Causal graphs with descriptions of their variables: the published ones in `graphs.toml`, or a user's own."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from causalorder import io
from causalorder.answers.variables import Variables
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.runtime.names import require_known


@dataclass(frozen=True, repr=False)
class Dataset:
    """A known graph, the words that a model is given about it, and an effect of interest if there is one."""

    name: str
    variables: Variables
    graph: CausalGraph
    field: str | None = None
    treatment: str | None = None
    outcome: str | None = None
    citation: str | None = None

    def __post_init__(self) -> None:
        names, where = self.variables.names, f"the variables of {self.name}"
        require_known(self.graph.nodes, names, "The graph's node", where)
        require_known(filter(None, [self.treatment, self.outcome]), names, "The treatment or outcome", where)
        object.__setattr__(self, "graph", CausalGraph(names, self.graph.edges))

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self.graph.nodes)} variables and {len(self.graph.edges)} edges>"


def available(*, paper_only: bool = False) -> list[str]:
    """The names of the published graphs: all 14, or the 11 in the tables of Baldo, Ferreira and Assaad."""
    return [name for name, entry in _published().items() if entry["in_paper"] or not paper_only]


def load(name: str | PathLike[str]) -> Dataset:
    """A published graph by name, or a folder that holds a `variables` file and a `graph` or `edges` file.

    In a folder's graph, dagitty's `exposure` and `outcome` marks name the effect of interest.

    >>> load("asia")
    <Dataset asia: 8 variables and 8 edges>
    """
    if name not in _published() and Path(name).is_dir():
        return _from_folder(Path(name))
    require_known([str(name)], _published(), "The graph", "the published graphs, nor is it a folder")
    entry = _published()[str(name)]
    edges = [(cause, effect) for cause, effects in entry["effects"].items() for effect in effects]
    facts = (entry[key] for key in ("field", "treatment", "outcome", "citation"))
    return Dataset(str(name), Variables(entry["descriptions"]), CausalGraph(edges=edges), *facts)


@cache
def _published() -> dict[str, Any]:
    return tomllib.loads(files("causalorder.datasets").joinpath("graphs.toml").read_text(encoding="utf-8"))


def _from_folder(folder: Path) -> Dataset:
    variables, graph = io.read_variables(_one(folder, ["variables"])), io.read_graph(_one(folder, ["graph", "edges"]))
    treatment, outcome = (
        next((node for node, marks in graph.attributes.items() if mark in marks), None)
        for mark in ("exposure", "outcome")
    )
    return Dataset(folder.resolve().name, variables, graph, treatment=treatment, outcome=outcome)


def _one(folder: Path, stems: Sequence[str]) -> Path:
    found = [file for file in folder.iterdir() if file.stem.casefold() in stems]
    if len(found) != 1:
        raise InputError(f"The folder {folder} has {len(found)} files called {' or '.join(stems)}; it needs just one.")
    return found[0]
