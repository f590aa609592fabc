"""A graph learned from data, and how often its edges return in resamples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from causalorder.discovery.bootstrap import EdgeFrequencies
from causalorder.discovery.learner import Learner
from causalorder.report import figures
from causalorder.report.blocks import Block, Bullets, Facts, Page, Picture, Section, Table, first_of
from causalorder.report.pages.composed import Part
from causalorder.report.pages.graphs import MOST_EDGES_LISTED, GraphView
from causalorder.report.pages.scores import ScoresView, some_named
from causalorder.report.pages.view import (
    Drawings,
    Settings,
    View,
    brief_page,
    knowledge_settings,
    methods_section,
    options_text,
)
from causalorder.report.wording.numbers import arrow, arrows, joined, percent
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from causalorder.discovery.order_search import OrderSearch
    from causalorder.discovery.pc import SkeletonLearner

_ROWS, _MOST_NAMES, _NAMES_PRINTED = 10, 300, 30  # what fits beside the figures, in a record, and on a screen
_SHOWN_ELSEWHERE = ("scores", "orders", "knowledge", "column_types")
_METHODS = {
    "search": "a search over orders for the graph with the best Bayesian information criterion",
    "pc": "the PC algorithm",
    "ordered-pc": "PC's tests for the edges, with every direction taken from the orders",
    "notears": "NOTEARS, which fits linear equations under a constraint against cycles",
}


class FrequenciesView(View):
    """Shares of resamples, with rows in `order`."""

    def __init__(self, shares: EdgeFrequencies, order: list[str] | None = None) -> None:
        self.shares, self.order = shares, order or shares.adjacency.index.tolist()
        self.lead = f"How often each edge came back in {shares.n_resamples:,} resamples of the rows."

    def page(self) -> Page:
        return Page("Edges in resamples", self.lead, [Section("Stability", [self.picture(), self.table()])])

    def brief(self) -> Page:
        return brief_page(self.lead, self.picture())

    def text(self) -> list[Section]:
        return [Section("", [self.lead, self.table()])]

    def drawings(self) -> Drawings:
        return {"frequencies": self._figure}

    def picture(self) -> Picture:
        """The heat map of the arrows."""
        note = joined("An edge without a direction counts half each way.", some_named(len(self.order)))
        return Picture(self._figure(), f"Edges in {self.shares.n_resamples:,} resamples of the rows", note)

    def table(self, without: frozenset[frozenset[str]] = frozenset(), most: int = MOST_EDGES_LISTED) -> Table:
        """The pairs that were joined most often, apart from those `without`."""
        frame = self.shares.to_frame()[["a", "b", "adjacent", "forward", "backward"]]
        pairs = [row for row in frame.to_numpy().tolist() if frozenset(row[:2]) not in without]
        rows = [(a, b, *map(percent, shares)) for a, b, *shares in pairs[:most]]
        title = "Pairs joined in resamples" + (" but not in the graph" if without else "")
        headers = ["A", "B", "Joined", f"As A {arrow()} B", f"As B {arrow()} A"]
        return Table(title, headers, "ttnnn", rows, first_of(most, len(pairs), "pairs", "to_frame()"))

    def _figure(self) -> Figure:
        joined_, arrows = self.shares.adjacency, self.shares.direction
        shares = ((joined_ + arrows - arrows.T) / 2).clip(0, 1)
        return figures.heat_map.draw(shares.loc[self.order, self.order], "Share of resamples with row \u2192 column")


class LearnerView(View):
    """A fitted learner. `roles` gives a name's part in an effect."""

    def __init__(self, learner: Learner, roles: Mapping[str, str] | None = None) -> None:
        self.learner, self.options = learner, learner.get_params(deep=False)
        graph, shares = learner.found_graph(), learner.bootstrap_
        strengths = None if shares is None else [shares.adjacency.at[e.cause, e.effect] for e in graph.edges]
        self.graph = GraphView(graph, roles, strengths)
        self.frequencies = None if shares is None else FrequenciesView(shares, self.graph.causes_first())
        # One order stands for scores in the learner, but there are no answers to show.
        answers = None if isinstance(self.options.get("orders"), list | tuple) else learner.answers()
        self.scores = None if answers is None else ScoresView(answers)

    def page(self) -> Page:
        scores = self.scores
        notes = [*self.learner.notes_, *(scores.notes if scores else ())]
        sections = [
            Section("The graph", self.blocks()),
            Section("Pair by pair", [scores.picture(scores.explorable), scores.panel()] if scores else []),
            Section("Checks", [Bullets(notes)] if notes else []),
            methods_section(
                [scores.methods() if scores else "", *self.methods()],
                {
                    **(scores.settings() if scores else {}),
                    **self.settings(),
                    **knowledge_settings(self.learner.knowledge_),
                },
                scores.descriptions() if scores else "",
                packages=["scikit-learn"],
            ),
        ]
        return Page(
            "A causal graph from data",
            self.learner.summary(),
            sections,
            self.cautions(),
            scores.models if scores else (),
        )

    def part(self) -> Part:
        """The graph's share of a study's page."""
        notes = [f"For the graph: {note}" for note in self.learner.notes_]
        return Part(
            sections=[Section("The graph", [self.learner.summary(), *self.blocks()])],
            checks=[Bullets(notes)] if notes else [],
            cautions=self.cautions(),
            methods=self.methods(),
            settings=self.settings(),
            packages=["scikit-learn"],
        )

    def text(self) -> list[Section]:
        learner, graph = self.learner, self.learner.causal_graph_
        alone = sorted(set(graph.nodes).difference(*((edge.cause, edge.effect) for edge in graph.edges)))
        unsettled = not all(edge.directed for edge in graph.edges)
        blocks: list[Block] = [
            learner.summary(),
            Facts(self._types(_NAMES_PRINTED)),
            self._edges(),
            f"A {arrow('--')} B is an edge whose direction was not settled." if unsettled else "",
            f"Without any edge: {listed(alone, _NAMES_PRINTED)}." if alone else "",
            self._graphs(),
            self._other_pairs(),
        ]
        return [
            Section("Graph from the data", blocks),
            Section("Notes", [Bullets(learner.notes_)] if learner.notes_ else []),
        ]

    def brief(self) -> Page:
        return brief_page(self.learner.summary(), self.graph.picture(), *self.learner.notes_)

    def drawings(self) -> Drawings:
        return self.graph.drawings() | (self.frequencies.drawings() if self.frequencies else {})

    def cautions(self) -> list[str]:
        """What the graph must not be read without."""
        return ["The time limit cut the graph search short, so it may not repeat."] if self.learner.timed_out_ else []

    def blocks(self) -> list[Block]:
        """The graph, its edges, and their stability."""
        blocks: list[Block] = [
            self.graph.picture(),
            self.graph.close_up(),
            self._edges(),
            self._overruled(),
            self._graphs(),
        ]
        if self.frequencies is not None:
            blocks += [self.frequencies.picture(), self._other_pairs()]
        return blocks

    def methods(self) -> list[str]:
        """How the graph was learned."""
        learner = self.learner
        how = _METHODS.get(learner.method, type(learner).__name__)
        if learner.method in ("pc", "ordered-pc"):
            how += f" ({cast('SkeletonLearner', learner).test_} tests at level {self.options['alpha']:g})"
        if self.options.get("scores") is not None:
            how += ", to which the pair scores were added"
        rows = f" from {learner.rows_used_:,} rows" if learner.rows_used_ else ""
        resamples = learner.bootstrap_ and f"It was learned again from {learner.bootstrap_.n_resamples:,} resamples."
        assumed = "This assumes no hidden common causes and no cycles."
        return [f"A graph was learned{rows} by {how}.", assumed, resamples or ""]

    def settings(self) -> Settings:
        """What is needed to learn it again."""
        options = {name: value for name, value in self.options.items() if name not in _SHOWN_ELSEWHERE}
        given, shares = self.options.get("orders"), self.learner.bootstrap_
        return {
            "Graph learner": f"{type(self.learner).__name__}({options_text(options)})",
            "Bootstrap": f"{shares.n_resamples:,} resamples, seed {shares.random_state}" if shares else "",
            "Order given": ", ".join(map(str, given)) if isinstance(given, list | tuple) else "",
            **self._types(_MOST_NAMES),
        }

    def _types(self, most: int) -> dict[str, str]:
        types = self.learner.column_types_
        return {
            f"Read as {kind}": listed(sorted(name for name in types if types[name] == kind), most)
            for kind in ("continuous", "discrete")
        }

    def _other_pairs(self) -> Block:
        drawn = frozenset(frozenset((edge.cause, edge.effect)) for edge in self.learner.causal_graph_.edges)
        return "" if self.frequencies is None else self.frequencies.table(drawn, _ROWS)

    def _edges(self) -> Table:
        if (shares := self.learner.bootstrap_) is None:
            return self.graph.table()
        edges = self.learner.causal_graph_.edges[:MOST_EDGES_LISTED]
        columns = {
            "Joined": shares.adjacency,
            f"As {arrow()}": shares.direction,
            f"As {arrow('<-')}": shares.direction.T,
        }
        cells = {name: [percent(frame.at[e.cause, e.effect]) for e in edges] for name, frame in columns.items()}
        return self.graph.table(cells, f"Shares are of {shares.n_resamples:,} resamples of the rows.")

    def _overruled(self) -> Table:
        found = cast("OrderSearch", self.learner).overruled_ if self.learner.method == "search" else ()
        rows = [(f"{one.cause} {arrow()} {one.effect}", f"{one.margin:.2g}", one.by) for one in found[:_ROWS]]
        note = first_of(_ROWS, len(found), "arrows", "overruled_")
        return Table("Arrows that go against the scores", ["Arrow", "Margin against", "Decided by"], "tnt", rows, note)

    def _graphs(self) -> Block:
        graphs = self.learner.to_dict()["graphs"] if self.learner.method == "ordered-pc" else []
        if len(graphs) < 2:
            return ""
        rows = [(arrows(g["arrows"], most=20), percent(g["share"])) for g in graphs[:_ROWS]]
        return Table("The most common ways to direct the rest", ["Arrows", "Share of orders"], "tn", rows)
