"""A circuit on the model's grid of layers and heads."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.ticker import FuncFormatter

from causalorder.activations.components import place
from causalorder.circuits import Circuit, Circuits

_EDGES_DRAWN = 25  # more would hide the grid
_CELL_INCHES = 0.4
_MARK: dict[str, Any] = {"markerfacecolor": "white", "markeredgecolor": "black", "linestyle": "none", "zorder": 4}
_REFERENCE_SHAPES = "oD"


def draw(result: Circuit | Circuits) -> Figure:
    """One panel for each circuit: effects as colours, its heads outlined, its heaviest edges, and the reference."""
    circuits = [result] if isinstance(result, Circuit) else list(result)
    grid, columns = circuits[0].grid, min(len(circuits), 2)
    rows = ceil(len(circuits) / columns)
    width, height = max(_CELL_INCHES * (grid.n_heads + 1) + 1.8, 6.5), max(_CELL_INCHES * grid.n_layers + 1.9, 4.0)
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    for circuit, panel in zip(circuits, figure.subfigures(rows, columns, squeeze=False).flat, strict=False):
        axes = panel.subplots()
        _draw_effects(circuit, panel, axes)
        handles = [*_draw_circuit(circuit, axes), *_draw_references(circuit, axes)]
        legend = panel.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
        title = (
            f"{circuit.task}, {circuit.method}: {len(circuit.heads)} heads, faithfulness {circuit.faithfulness:z.2f}"
        )
        for text in (axes.set_title(title), *legend.get_texts()):
            text.set_parse_math(False)
    return figure


def _cell(circuit: Circuit, name: str) -> tuple[int, int]:
    """The column and the row of a component. MLPs stand to the right of the heads."""
    layer, head = place(name)
    return circuit.grid.n_heads if head is None else head, layer


def _draw_effects(circuit: Circuit, panel: SubFigure, axes: Axes) -> None:
    grid = circuit.grid
    effects = circuit.effects[list(grid.names)].to_numpy().reshape(grid.n_layers, -1)
    largest = float(np.abs(effects).max()) or 1.0
    scale = SymLogNorm(largest / 10, vmin=-largest, vmax=largest)  # a few large effects would wash out the rest
    columns, layers = np.arange(grid.n_heads + 1), np.arange(grid.n_layers)
    mesh = axes.pcolormesh(columns, layers, effects, cmap="RdBu", norm=scale, edgecolor="white", linewidth=1)
    bar = panel.colorbar(mesh, ax=axes, shrink=0.7, label="Effect on the logit difference")
    bar.set_ticks([share * largest for share in (-1, -0.3, -0.1, 0, 0.1, 0.3, 1)])
    bar.formatter = FuncFormatter(lambda value, _: f"{value:.2g}")
    bar.minorticks_off()
    axes.axvline(grid.n_heads - 0.5, color="0.4", linewidth=0.8)
    axes.set_xticks(columns, [*map(str, range(grid.n_heads)), "MLP"])
    axes.set(yticks=layers, xlabel="Head", ylabel="Layer", aspect="equal")
    axes.set(xlim=(-0.5, grid.n_heads + 0.5), ylim=(-0.5, grid.n_layers - 0.5))
    axes.tick_params(length=0, labelsize=9)
    axes.spines[:].set_visible(False)


def _draw_circuit(circuit: Circuit, axes: Axes) -> list[Line2D]:
    for head in circuit.heads:
        column, row = _cell(circuit, head)
        axes.add_patch(Rectangle((column - 0.45, row - 0.45), 0.9, 0.9, fill=False, linewidth=1.8, clip_on=False))
    handles = [Line2D([], [], marker="s", markersize=12, markeredgewidth=1.8, label="In the circuit", **_MARK)]
    # Early MLPs feed nearly everything, and their edges would hide those between heads.
    if edges := [edge for edge in circuit.edges if edge.cause in circuit.heads][:_EDGES_DRAWN]:
        heaviest = abs(edges[0].weight or 1.0)
        for edge in edges:
            arrow = FancyArrowPatch(
                _cell(circuit, edge.cause),
                _cell(circuit, edge.effect),
                arrowstyle="-|>" if edge.directed else "-",
                connectionstyle="arc3,rad=0.12",
                linestyle="solid" if edge.directed else "dashed",
                linewidth=0.5 + 2 * abs(edge.weight or 0.0) / heaviest,
                mutation_scale=9,
                shrinkA=5,
                shrinkB=6,
                color="0.15",
                alpha=0.6,
                zorder=3,
                clip_on=False,
            )
            axes.add_patch(arrow)
        label = "Edges from heads" if len(edges) < _EDGES_DRAWN else f"The {_EDGES_DRAWN} heaviest edges from heads"
        dashed = "" if all(edge.directed for edge in edges) else " (dashed: undetermined)"
        handles.append(Line2D([], [], color="0.15", alpha=0.6, label=label + dashed))
    return handles


def _draw_references(circuit: Circuit, axes: Axes) -> list[Line2D]:
    """Mark each component once, for the first reference that has it."""
    handles, marked = [], set[str]()
    for comparison, shape in zip(circuit.comparisons, _REFERENCE_SHAPES, strict=False):
        cells = [_cell(circuit, name) for name in comparison.reference.graph.nodes if name not in marked]
        label = f"{'Also in' if marked else 'In'} {comparison.reference.name}"
        handles += axes.plot(
            *zip(*cells, strict=True), marker=shape, markersize=4 if marked else 7, label=label, **_MARK
        )
        marked.update(comparison.reference.graph.nodes)
    return handles
