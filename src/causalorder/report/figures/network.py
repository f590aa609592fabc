"""A graph as boxes and arrows. Graphviz places them, and sees only numbers and sizes, never a name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pygraphviz
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from causalorder.graphs.graph import CausalGraph, Edge
from causalorder.report.figures.sheet import (
    BLUE,
    ORANGE,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    PALE_BLUE,
    PALE_ORANGE,
    QUIET,
    Sheet,
    width_of,
    wrapped,
)

MOST_NODES, MOST_EDGES = 300, 600
"""Past these, placing takes long and no arrow can be followed."""

MOST_EDGES_ON_A_PAGE = 200  # more cannot be followed
SMALLEST_SCALE = 0.6
"""A drawing that must shrink more than this to fit a page has names too small to read."""

# The direction, then the inches between boxes in a rank and between ranks. The first is only for small graphs.
_ARRANGEMENTS = [("LR", 0.22, 0.4), ("LR", 0.09, 0.5), ("TB", 0.09, 0.5), ("LR", 0.06, 0.25), ("TB", 0.06, 0.25)]
FONT = 9.0
_PAD, _KEY_HEIGHT, _KEY_WIDTH = 4.0, 22.0, 96.0
_ROLES = {"Treatment": (PALE_ORANGE, ORANGE), "Outcome": (PALE_BLUE, BLUE)}
_LINES: dict[str, dict[str, Any]] = {
    "Directed": {"color": "#3d454e", "linestyle": "solid"},
    "Undetermined": {"color": BLUE, "linestyle": (0, (4, 2))},
    "In conflict": {"color": ORANGE, "linestyle": (0, (1, 1.5))},
    "Confounded": {"color": ORANGE, "linestyle": (0, (5, 1.5, 1, 1.5))},
}
Points = NDArray[np.float64]


@dataclass(frozen=True)
class Layout:
    """Where everything goes, in points from the top left corner."""

    graph: CausalGraph
    size: Points
    labels: Sequence[Sequence[str]]
    boxes: Points
    centres: Points
    curves: Sequence[Points]
    heads: Sequence[Sequence[Points]]

    @property
    def fit(self) -> float:
        """The scale at which it fits a page, up to 1."""
        return float(min(1, *([PAGE_WIDTH, PAGE_HEIGHT - _KEY_HEIGHT] / self.size)))


def lay_out(graph: CausalGraph) -> Layout | None:
    """The first of `_ARRANGEMENTS` that fits a page, or else the one nearest to it. None if too large to draw."""
    if len(graph.nodes) > MOST_NODES or len(graph.edges) > MOST_EDGES:
        return None
    labels = [wrapped(name, 84, FONT, 3) for name in graph.nodes]
    tried = []
    for direction, between, along in _ARRANGEMENTS[len(graph.nodes) > 15 :][
        : 1 if len(graph.edges) > MOST_EDGES_ON_A_PAGE else None
    ]:
        tried.append(_placed(graph, labels, rankdir=direction, nodesep=between, ranksep=along))
        if tried[-1].fit >= 0.8:
            break
    best = max(tried, key=lambda layout: layout.fit)
    return best if best.fit >= SMALLEST_SCALE else tried[0]


def draw(layout: Layout, roles: Mapping[str, str], strengths: Sequence[float] | None = None) -> Figure:
    """Draw a layout. `roles` names the "Treatment" and the "Outcome", and `strengths` from 0 to 1 thicken the edges."""
    graph = layout.graph
    kinds = [_kind(edge) for edge in graph.edges]
    key = [(k, _LINES[k] | {"linewidth": 0.9}) for k in _LINES if k in kinds]
    key = key if set(kinds) - {"Directed"} else []
    for name, role in roles.items():
        if name in graph.nodes:
            key.append((role, {"marker": "s", "markersize": 7, "mfc": _ROLES[role][0], "mec": _ROLES[role][1]}))
    sheet = Sheet(max(layout.size[0], _KEY_WIDTH * len(key)), layout.size[1] + (_KEY_HEIGHT if key else 0))
    if kinds:
        colours = [_LINES[kind]["color"] for kind in kinds]
        paths = [Path(curve, [Path.MOVETO] + [Path.CURVE4] * (len(curve) - 1)) for curve in layout.curves]
        widths = (0.75 if len(paths) <= 40 else 0.5) * (1 if strengths is None else 0.3 + 1.2 * np.asarray(strengths))
        dashes = [_LINES[kind]["linestyle"] for kind in kinds]
        sheet.add(PathCollection(paths, facecolors="none", edgecolors=colours, linewidths=widths, linestyles=dashes))
        fills = [colour for colour, heads in zip(colours, layout.heads, strict=True) for _ in heads]
        sheet.add(PolyCollection([head for heads in layout.heads for head in heads], facecolors=fills, linewidths=0))
    if graph.nodes:
        corners, shape = layout.centres - layout.boxes / 2, "round,pad=0,rounding_size=3"
        boxes = [FancyBboxPatch(at, w, h, shape).get_path() for at, (w, h) in zip(corners, layout.boxes, strict=True)]
        faces, rims = zip(*(_ROLES.get(roles.get(name, ""), ("white", QUIET)) for name in graph.nodes), strict=True)
        sheet.add(PathCollection(boxes, facecolors=faces, edgecolors=rims, linewidths=0.7))
    for (x, y), lines in zip(layout.centres, layout.labels, strict=True):
        sheet.lines(x, y, lines, FONT, "center")
    sheet.key(_PAD, sheet.height - 7, key)
    return sheet.figure


def _kind(edge: Edge) -> str:
    if edge.note == "conflict":
        return "In conflict"
    return {"directed": "Directed", "undirected": "Undetermined", "bidirected": "Confounded"}[edge.kind]


def _placed(graph: CausalGraph, labels: Sequence[Sequence[str]], **spacing: object) -> Layout:
    sizes = [(max(width_of(line, FONT) for line in lines) + 9, 1.2 * FONT * len(lines) + 5) for lines in labels]
    boxes, index = np.reshape(sizes, (-1, 2)), {name: i for i, name in enumerate(graph.nodes)}

    # The limits bound the iterations. Without them one dense graph can take minutes.
    drawing = pygraphviz.AGraph(directed=True, strict=False, nslimit=20, nslimit1=20, **spacing)
    for i, (width, height) in enumerate(boxes / 72):
        drawing.add_node(i, label="", shape="box", fixedsize=True, width=f"{width:.3f}", height=f"{height:.3f}")
    ends = [(index[edge.cause], index[edge.effect], edge.kind) for edge in graph.edges]
    arrows = {"directed": "forward", "undirected": "none", "bidirected": "both"}
    for a, b, kind in ends:
        drawing.add_edge(a, b, kind, dir=arrows[kind], arrowsize=0.5)
    drawing.layout("dot")
    left, bottom, right, top = map(float, drawing.graph_attr["bb"].split(","))

    def point(text: str) -> Points:
        x, y = text.split(",")[-2:]
        return np.array([float(x) - left, top - float(y)]) + _PAD

    curves, heads = [], []
    for end in ends:
        words = drawing.get_edge(*end).attr["pos"].split()
        curves.append(curve := np.array([point(word) for word in words if word[0] not in "se"]))
        heads.append([_head(curve[0 if word[0] == "s" else -1], point(word)) for word in words if word[0] in "se"])
    centres = np.reshape([point(drawing.get_node(i).attr["pos"]) for i in range(len(labels))], (-1, 2))
    return Layout(graph, np.array([right - left, top - bottom]) + 2 * _PAD, labels, boxes, centres, curves, heads)


def _head(base: Points, tip: Points) -> Points:
    side = 0.36 * (tip - base)[::-1] * [1, -1]
    return np.array([tip, base + side, base - side])
