"""Best and plausible orders: the order with its doubt, each pair, and where the answers disagree."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.io.knowledge import knowledge_line
from causalorder.orders import (
    BestOrders,
    PlausibleOrders,
    dense_mpdag,
    find_cycles,
    find_ties,
    order_invariant,
    semi_complete_graph,
)
from causalorder.report import figures
from causalorder.report.blocks import Block, Bullets, Chain, Page, Picture, Section, Table, first_of
from causalorder.report.pages.composed import Part, composed
from causalorder.report.pages.scores import ScoresView, some_named
from causalorder.report.pages.view import Drawings, Settings, View, brief_page, knowledge_settings
from causalorder.report.wording.numbers import arrow, joined, percent
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_VARIABLES_IN_DETAIL = 300
"""Above this, sampling the plausible orders just for a report would take far longer than the rest of it."""

_DRAWS, _MOST_DRAWN_PLACES = 2000, 200_000  # smooth bars within a second
_ROWS, _MOST_IN_A_DIAGRAM = 10, 12  # what fits beside the figures
_DOUBTFUL = 0.1
"""A pair is worth the analyst's time when each direction has at least this share."""
_ORDERS_PRINTED = 5  # keeps the findings on the screen
_TIES = {
    "unrelated": "No both ways, so unrelated",
    "feedback or confusion": "Yes both ways, so feedback or confusion",
    "undecided": "Even odds both ways",
}


class OrdersView(View):
    """One class of orders. `plausible` saves finding those again, and `marked` names stand out."""

    def __init__(
        self,
        orders: BestOrders | PlausibleOrders,
        plausible: PlausibleOrders | None = None,
        marked: Collection[str] = (),
    ) -> None:
        self.orders, self._plausible, self.marked = orders, plausible, marked
        self.best = orders if isinstance(orders, BestOrders) else None
        self.count = len(orders.names)
        self.title = f"The causal order of {self.count:,} variables"
        if self.best is not None:
            self.order = list(next(iter(self.best)))
        else:
            self.order = orders.precedence().sum(axis=0).round(9).sort_values(kind="stable").index.tolist()
        self.scores = ScoresView(orders.scores, self.order)

    @cached_property
    def doubt(self) -> BestOrders | PlausibleOrders:
        """The orders that show the doubt: the plausible ones, where they are at hand or quick to find."""
        if self._plausible is None and self.best is not None and self.count <= MOST_VARIABLES_IN_DETAIL:
            return self.best.plausible()
        return self._plausible or self.orders

    def page(self) -> Page:
        return composed([self.part(leading=True)])

    def part(self, *, leading: bool) -> Part:
        """The orders' share of a page, which they lead unless it has an effect."""
        part = Part(
            sections=self.sections(),
            checks=[Bullets(self.scores.notes), *self.checks()] if self.scores.notes else self.checks(),
            cautions=self.cautions(),
            methods=self.methods(),
            settings=self.settings(),
            appendix=[self.scores.descriptions()],
            models=self.scores.models,
        )
        return replace(part, title=self.title, lead=self.lead(), questions=self.doubtful_pairs()) if leading else part

    def text(self, *, title: str = "", in_detail: bool = True) -> list[Section]:
        """The first few best orders and, `in_detail`, the cycles, overruled answers and ties behind them."""
        blocks: list[Block] = [self.orders.summary(), *(self._chains(_ORDERS_PRINTED) if self.best else ())]
        return [Section(title, [*blocks, *self.checks(at_any_size=True)] if in_detail else blocks)]

    def abstractions(self) -> dict[str, CausalGraph]:
        """The three graphs that join every pair, from the raw answers to the tightest."""
        assert self.best is not None
        return {
            "semi_complete_graph": semi_complete_graph(self.best.scores, self.best.knowledge),
            "mpdag": dense_mpdag(self.best.scores, self.best.knowledge),
            "agreed_graph": self.best.agreed_graph(),
        }

    def every_pair(self) -> Section:
        """A row for each pair: its scores, its edge in each abstraction, and its share of the best orders."""
        graphs, names = [graph.matrix() for graph in self.abstractions().values()], self.orders.names
        scores, shares = self.orders.scores.values, self.orders.precedence().to_numpy()
        rows = [
            [
                names[a],
                names[b],
                *("not asked" if np.isnan(score) else f"{score:.3g}" for score in (scores[a, b], scores[b, a])),
                *(arrow("--" if graph[a, b] == graph[b, a] else "->" if graph[a, b] else "<-") for graph in graphs),
                f"{shares[a, b]:.0%}",
            ]
            for a, b in combinations(range(self.count), 2)
        ]
        headers = ["A", "B", "A causes B", "B causes A", "Semi-complete", "MPDAG", "All best orders", "A first"]
        return Section("Every pair", [Table("", headers, "ttnntttn", rows, _sampled(self.orders))])

    def brief(self) -> Page:
        return brief_page(self.orders.summary(), *self._chains(), self._precedence_picture(self.orders, False))

    def drawings(self) -> Drawings:
        own: Drawings = {"order": self._places, "precedence": lambda: self._precedence_figure(self.orders)}
        return own | self.scores.drawings() | ({} if self.best is None else {"agreed": self._agreed_figure})

    def lead(self) -> str:
        """The answer."""
        if self.best is None or self.count < 2:
            return self.orders.summary()
        subject = "It" if self.best.count == 1 else "One of them" if self.best.proved else "The best found"
        if self.count <= 8:
            return f"{self.best.summary()} {subject} is {', then '.join(self.order)}."
        return f"{self.best.summary()} {subject} starts with {self.order[0]} and ends with {self.order[-1]}."

    def cautions(self) -> list[str]:
        """What the answer must not be read without."""
        if isinstance(self.doubt, BestOrders):
            return [
                f"Plausible orders are left out above {MOST_VARIABLES_IN_DETAIL} variables, so the figures show only "
                "ties and understate the doubt. In Python, plausible().report(path) shows it in full."
            ]
        return [] if self.best is None or self.doubt.converged else [self._about_doubt()]

    def sections(self) -> list[Section]:
        """The order with its doubt, and the heat maps."""
        which = _named(self.doubt)
        about = "" if self.doubt is self.best else self._about_doubt()
        note = joined(
            f"Bars cover the places that a variable takes in draws from {which}.", about, some_named(self.count)
        )
        summary = "" if self.best is None or not self.marked else self.best.summary()
        reading = "Causes come first. That one variable precedes another does not say that it affects it."
        order = [joined(summary, reading), *self._chains(), Picture(self._places(), "The order and its doubt", note)]
        clickable = self.scores.explorable
        panel = self.scores.panel(self._shares(self.doubt), which, self.marked)
        pairs = [self.scores.picture(clickable), panel, self._precedence_picture(self.doubt, clickable)]
        return [Section("The order", [*order, *self._agreed_picture()]), Section("Pair by pair", pairs)]

    def doubtful_pairs(self) -> list[Block]:
        """The pairs whose direction is least certain."""
        shares = self._shares(self.doubt).to_numpy()
        rows, columns = np.nonzero(np.triu(np.minimum(shares, 1 - shares) >= _DOUBTFUL, 1))
        if not len(rows):
            return [f"Every pair has one direction in over {1 - _DOUBTFUL:.0%} of {_named(self.doubt)}."]
        closest = np.argsort(np.abs(shares[rows, columns] - 0.5).round(9), kind="stable")[:_ROWS]
        cells = [
            (self.order[a], self.order[b], percent(shares[a, b]), knowledge_line(self.order[a], self.order[b]))
            for a, b in zip(rows[closest], columns[closest], strict=True)
        ]
        note = joined(
            f"Shares are of {_named(self.doubt)}. If B comes first, swap the names in the line.",
            first_of(_ROWS, len(rows), f"pairs with at least {_DOUBTFUL:.0%} each way", "precedence()"),
        )
        headers = ["A", "B", "A first", "If so, add to the knowledge file"]
        return [Table("The pairs in most doubt", headers, "ttnc", cells, note)]

    def checks(self, *, at_any_size: bool = False) -> list[Block]:
        """The answers that contradict each other, tie or lose."""
        if self.count > MOST_VARIABLES_IN_DETAIL and not at_any_size:
            skipped = f"Cycles and overruled answers are left out above {MOST_VARIABLES_IN_DETAIL} variables"
            return [Bullets([f"{skipped}; causalorder order --explain lists them."])]
        cycles = find_cycles(self.orders.scores, self.orders.knowledge, most=4)
        shown = "; ".join(f" {arrow()} ".join([*cycle, cycle[0]]) for cycle in cycles[:3])
        found = "The answers form no cycle."
        if cycles:
            found = f"The answers contradict themselves in cycles{', among them' if len(cycles) > 3 else ''}: {shown}."
        lost = self.best.overruled() if self.best is not None and (cycles or self.best.knowledge) else []
        rows = [(f"{a.cause} before {a.effect}", f"{a.margin:.2g}", percent(a.share), a.by) for a in lost[:_ROWS]]
        note = joined(
            "The margin is one direction's score less the other's.",
            first_of(_ROWS, len(lost), "overruled answers", "overruled()", "--explain --json"),
        )
        headers = ["The answers favour", "Margin", "Best orders against", "Overruled by"]
        return [
            Bullets([found, *self._ties()]),
            Table("Answers that the best orders overrule", headers, "tnnt", rows, note),
        ]

    def _ties(self) -> list[str]:
        scores, knowledge = self.orders.scores, self.orders.knowledge
        ties, found = find_ties(scores, knowledge), []
        for reading, label in _TIES.items():
            if pairs := [f"{tie.first} ~ {tie.second}" for tie in ties if tie.reading == reading]:
                found.append(f"{label}: {listed(pairs, _ORDERS_PRINTED)}.")
        if ties and (anywhere := order_invariant(scores, knowledge)):
            found.append(f"Tied with everything, so free to stand anywhere (order-invariant): {listed(anywhere)}.")
        return found

    def methods(self) -> list[str]:
        """How the scores and the orders were found."""
        bound = ", among those that prior knowledge allows" if self.orders.knowledge else ""
        lines = [
            self.scores.methods(),
            "An order's score is the sum of the scores of the pairs as it directs them.",
        ]
        if self.best is not None:
            proof = "proved optimal" if self.best.proved else "not proved optimal, as the time limit was reached"
            lines.append(f"The best orders are those with the highest score{bound}; that score was {proof}.")
        if isinstance(self.doubt, PlausibleOrders):
            how = "summed exactly" if self.doubt.exact else "sampled by Markov chains"
            weight = f"exp({self.doubt.sharpness:.3g} \u00d7 score)"
            lines.append(f"For the plausible orders, each allowed order was weighted by {weight}, and {how}.")
            if (factor := self.doubt.log_bayes_factor) is not None:
                lines.append(
                    "Those weights were mixed with ones that also count the likelihood of a sparse linear graph on the "
                    f"data's normal scores, by the Bayes factor for their agreement (its logarithm was {factor:.1f})."
                )
        return lines

    def settings(self) -> Settings:
        """What is needed to find these orders again."""
        return {**self.scores.settings(), **knowledge_settings(self.orders.knowledge)}

    def _about_doubt(self) -> str:
        return self.doubt.summary().replace("All orders", "The plausible orders are all orders", 1)

    def _chains(self, most: int | None = None) -> list[Block]:
        if self.best is None:
            return []
        orders = list(islice(self.best, most or (3 if self.count <= _MOST_IN_A_DIAGRAM else 1)))
        found = "" if self.best.proved else " found"
        about = f"{'One' if len(orders) == 1 else len(orders)} of the best orders{found}:"
        return [about if len(orders) != self.best.count else "", *map(Chain, orders)]

    def _shares(self, orders: BestOrders | PlausibleOrders) -> pd.DataFrame:
        return orders.precedence().loc[self.order, self.order]

    def _precedence_figure(self, orders: BestOrders | PlausibleOrders) -> Figure:
        return figures.heat_map.draw(self._shares(orders), f"Row before column, % of {_named(orders)}", "share")

    def _precedence_picture(self, orders: BestOrders | PlausibleOrders, clickable: bool) -> Picture:
        note = joined(
            "Blue puts the row first and orange the column. Pale cells are pairs in doubt.",
            _sampled(orders),
            some_named(self.count),
        )
        return Picture(self._precedence_figure(orders), f"Precedence in {_named(orders)}", note, clickable)

    def _places(self) -> Figure:
        index = {name: i for i, name in enumerate(self.order)}
        drawn = self.doubt.sample(min(_DRAWS, _MOST_DRAWN_PLACES // self.count))
        ranks = np.argsort([[index[name] for name in order] for order in drawn], axis=1) + 1
        dot = "By mean place" if self.best is None else "Best order" if self.best.count == 1 else "A best order"
        return figures.places.draw(self.order, ranks, dot, self.marked)

    def _agreed(self) -> CausalGraph:
        """What all best orders agree on, without the arrows that others imply."""
        assert self.best is not None
        possible = self.best.agreed_graph().matrix()
        before = (possible & ~possible.T).astype(np.float32)
        return CausalGraph.from_matrix(self.best.names, (before > 0) & (before @ before == 0))

    def _agreed_figure(self) -> Figure:
        if self.count > MOST_VARIABLES_IN_DETAIL or (layout := figures.network.lay_out(self._agreed())) is None:
            raise InputError('What these orders agree on is too large to draw; use kind="precedence".')
        return figures.network.draw(layout, {})

    def _agreed_picture(self) -> list[Block]:
        if self.best is None or self.best.count in (1, None) or self.count > MOST_VARIABLES_IN_DETAIL:
            return []
        layout = figures.network.lay_out(self._agreed()) if self.count <= _MOST_IN_A_DIAGRAM else None
        if layout is None or layout.fit < figures.network.SMALLEST_SCALE:
            pairs = [f"{e.cause} ~ {e.effect}" for e in self.best.agreed_graph().edges if not e.directed]
            return [f"The best orders differ only on {listed(pairs, _ROWS)}."]
        note = "An arrow says which comes first, and is not an effect. Variables with no path between them may swap."
        return [Picture(figures.network.draw(layout, {}), "What all best orders agree on", note)]


def _sampled(orders: BestOrders | PlausibleOrders) -> str:
    error = orders.sampling_error
    return f"Shares are sampled, with a standard error of at most {error:.3f}." if error else ""


def _named(orders: BestOrders | PlausibleOrders) -> str:
    return "the best orders" if isinstance(orders, BestOrders) else "the plausible orders"
