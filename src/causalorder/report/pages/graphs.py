"""A graph: its drawing, or its matrix where arrows could not be followed, and its edges."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causalorder.errors import InputError
from causalorder.graphs.graph import ARROWS, CausalGraph, Edge
from causalorder.numerics.bitsets import transitive_closure
from causalorder.report import figures
from causalorder.report.blocks import Block, Page, Picture, Section, Table, first_of
from causalorder.report.pages.scores import some_named
from causalorder.report.pages.view import Drawings, View, brief_page
from causalorder.report.wording.numbers import arrow, joined
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_EDGES_LISTED = 300  # some pages in print
_MOST_EDGES_TO_FOLLOW = 50  # by eye
_MOST_NAMES = 40  # a few lines


def edge_text(edge: Edge) -> str:
    """An edge with the arrow that suits the reader."""
    return f"{edge.cause} {arrow(ARROWS[edge.kind])} {edge.effect}"


class GraphView(View):
    """A graph. `roles` gives a name's part in an effect, and `strengths` each edge's share of the resamples."""

    def __init__(
        self, graph: CausalGraph, roles: Mapping[str, str] | None = None, strengths: Sequence[float] | None = None
    ) -> None:
        self.graph, self.roles, self.strengths = graph, roles or {}, strengths
        ends = {end for edge in graph.edges for end in (edge.cause, edge.effect)}
        # In a large graph, lone boxes would only shrink the rest.
        self.alone = sorted(set(graph.nodes) - ends - set(self.roles)) if len(graph.nodes) > 15 else []

    def page(self) -> Page:
        return Page("A causal graph", self._summary(), [Section("The graph", [self.picture(), self.table()])])

    def brief(self) -> Page:
        return brief_page(self._summary(), self.picture())

    def text(self) -> list[Section]:
        return [Section("", [self._summary(), self.table()])]

    def drawings(self) -> Drawings:
        return {"graph": self._whole, "matrix": self._matrix}

    def picture(self) -> Block:
        """The drawing if it is legible on a page, and otherwise the matrix."""
        if not self.graph.edges:
            return f"No edge joins any of {listed(self.graph.nodes, _MOST_NAMES)}." if self.graph.nodes else ""
        layout = self._layout if len(self.graph.edges) <= figures.network.MOST_EDGES_ON_A_PAGE else None
        if layout is None or layout.fit < figures.network.SMALLEST_SCALE:
            note = joined(
                "Arrows could not be followed at this size, so each edge is a cell, with causes first. "
                "An edge without a direction is paler, and marked both ways.",
                some_named(len(self.graph.nodes)),
            )
            return Picture(self._matrix(), "Edges and their directions, as a matrix", note)
        note = joined(
            "Thicker edges came back in more of the resamples." if self.strengths is not None else "",
            f"Without any edge, and not drawn: {listed(self.alone, _MOST_NAMES)}." if self.alone else "",
        )
        return Picture(figures.network.draw(layout, self.roles, self.strengths), "Edges and their directions", note)

    def close_up(self) -> Block:
        """In a crowded graph, the edges at the treatment and the outcome."""
        edges = [edge for edge in self.graph.edges if edge.cause in self.roles or edge.effect in self.roles]
        if len(self.graph.edges) <= _MOST_EDGES_TO_FOLLOW or not 0 < len(edges) <= _MOST_EDGES_TO_FOLLOW:
            return ""
        layout = figures.network.lay_out(CausalGraph(set(self.roles).intersection(self.graph.nodes), edges))
        if layout is None or layout.fit < figures.network.SMALLEST_SCALE:
            return ""
        return Picture(figures.network.draw(layout, self.roles), "Only the edges at the treatment and the outcome")

    def table(self, more: Mapping[str, Sequence[str]] | None = None, note: str = "") -> Table:
        """The edges, with `more` columns of numbers for the first `MOST_EDGES_LISTED`."""
        edges = self.graph.edges[:MOST_EDGES_LISTED]
        columns = {
            "Edge": [edge_text(edge) for edge in edges],
            "Weight": ["" if edge.weight is None else f"{edge.weight:+.3g}" for edge in edges],
            **(more or {}),
            "Note": [edge.note or "" for edge in edges],
        }
        columns = {header: cells for header, cells in columns.items() if any(cells)}
        kinds = "".join("t" if header in ("Edge", "Note") else "n" for header in columns)
        note = joined(note, first_of(len(edges), len(self.graph.edges), "edges", "to_frame()", "-o FILE or --json"))
        rows = list(zip(*columns.values(), strict=True))
        if len(columns) == 1:  # a bare list, which would run down pages with nothing beside it
            cells = [*columns["Edge"], "", ""]
            rows = [tuple(cells[start : start + 3]) for start in range(0, len(edges), 3)]
            return Table("The edges", (), "ttt", rows, note)
        return Table("The edges", list(columns), kinds, rows, note)

    def causes_first(self) -> list[str]:
        """The nodes by their number of ancestors."""
        joins = self.graph.matrix()
        ancestors = transitive_closure(joins & ~joins.T).sum(axis=0)
        return [self.graph.nodes[i] for i in np.argsort(ancestors, kind="stable")]

    @cached_property
    def _layout(self) -> figures.network.Layout | None:
        return figures.network.lay_out(CausalGraph(set(self.graph.nodes).difference(self.alone), self.graph.edges))

    def _whole(self) -> Figure:
        layout = figures.network.lay_out(self.graph)
        return self._matrix() if layout is None else figures.network.draw(layout, self.roles, self.strengths)

    def _matrix(self) -> Figure:
        if not self.graph.nodes:
            raise InputError("The graph has no variables, so there is nothing to draw; add some.")
        order = self.causes_first()
        joins = self.graph.matrix(order)
        return figures.heat_map.draw(pd.DataFrame(joins / (1 + joins.T), order, order), "", "edges")

    def _summary(self) -> str:
        directed = sum(edge.directed for edge in self.graph.edges)
        return f"Variables: {len(self.graph.nodes):,}. Edges: {len(self.graph.edges):,}, with {directed:,} directed."
