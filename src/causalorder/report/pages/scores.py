"""Pair scores: their heat map, the replies behind them, and how they were obtained."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalorder.answers.scores import PairScores
from causalorder.report import figures
from causalorder.report.blocks import Block, Bullets, Page, Picture, Section, Table, first_of
from causalorder.report.pages import replies
from causalorder.report.pages.view import Drawings, Settings, View, brief_page, knowledge_settings, methods_section
from causalorder.report.wording.numbers import joined
from causalorder.runtime.names import counted, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_DESCRIPTIONS = 300  # some pages in print
_PROTOCOLS = {
    "default": "whether the first causes the second, in several wordings; a pair's score is the model's mean support "
    "for Yes",
    "paper": "whether the first causes the second, in its own rephrasings; a pair's score is its share of Yes votes",
    "triplets": "for its edge, within every set of three variables; a pair scores 1 if its edge won the vote and was "
    "kept when cycles were removed",
}


def some_named(count: int) -> str:
    """The note for a figure with too many rows to name each."""
    merged = ", and neighbouring cells of heat maps are merged" if count > figures.heat_map.MOST_CELLS else ""
    return (
        f"With {count:,} variables, only some of the rows are named{merged}."
        if count > figures.heat_map.MOST_NAMED
        else ""
    )


class ScoresView(View):
    """Scores, with rows in `order`; by default, those that most often cause the others come first."""

    def __init__(self, scores: PairScores, order: Sequence[str] | None = None) -> None:
        self.scores, self.facts = scores, scores.provenance
        if order is None:
            lead = np.nansum(scores.values - scores.values.T, axis=1).round(9)
            order = [scores.names[i] for i in np.argsort(-lead, kind="stable")]
        self.order = list(order)
        self.sources: Sequence[Mapping[str, Any]] = self.facts.get("sources") or [self.facts]
        self.models = [name for name in str(self.facts.get("model") or "").split(" + ") if name]
        self.notes = [str(note) for note in self.facts.get("notes") or ()]
        self.explorable = 2 <= len(self.order) <= replies.MOST_VARIABLES

    def page(self) -> Page:
        sections = [
            Section("Pair by pair", [self.picture(self.explorable), self.panel()]),
            Section("Checks", [Bullets(self.notes)] if self.notes else []),
            methods_section(
                [self.methods()], {**self.settings(), **knowledge_settings(self.scores.knowledge)}, self.descriptions()
            ),
        ]
        return Page("Pair scores", self._summary(), sections, models=self.models)

    def brief(self) -> Page:
        return brief_page(self._summary(), self.picture(False), *self.notes, models=self.models)

    def text(self) -> list[Section]:
        return [Section("", [*self.asking(), self.clearest()])]

    def asking(self) -> list[str]:
        """Who was asked, at what cost, and the notes that go with every run."""
        if not (self.facts.get("model") and self.facts.get("date")):
            return self.notes
        calls, reused = counted(self.facts.get("calls", 0), "call"), self.facts.get("reused", 0)
        stored = f"{reused:,} {'reply' if reused == 1 else 'replies'}"
        return [f"Answers from {self.facts['model']}: {calls} made, {stored} taken from the store.", *self.notes]

    def clearest(self, most: int = 15) -> Table:
        """The pairs with the clearest direction."""
        names, values = self.scores.names, self.scores.values
        margins = values - values.T
        cells = np.argwhere((margins > 0) | np.triu(margins == 0, 1))
        clearest = cells[np.argsort(-margins[tuple(cells.T)], kind="stable")[:most]]
        rows = [(names[i], names[j], f"{values[i, j]:.2f}", f"{values[j, i]:.2f}") for i, j in clearest]
        title = "Scores (the model's support for each direction, from 0 to 1), clearest first"
        note = first_of(most, len(cells), "pairs", "to_frame()")
        return Table(title, ["A", "B", "A causes B", "B causes A"], "ttnn", rows, note)

    def drawings(self) -> Drawings:
        return {"scores": self._figure}

    def picture(self, clickable: bool) -> Picture:
        """The heat map of the scores."""
        note = joined("Darker is stronger support for the row causing the column.", some_named(len(self.order)))
        return Picture(self._figure(), "The scores", note, clickable)

    def panel(self, shares: pd.DataFrame | None = None, among: str = "", marked: Collection[str] = ()) -> Block:
        """The replies for a chosen pair, or why there are none."""
        if self.explorable:
            return replies.pair_panel(self.scores, self.order, shares, among, marked)
        return (
            f"Single pairs are left out above {replies.MOST_VARIABLES} variables; "
            "the command causalorder answers shows any pair's replies."
            if len(self.order) > 1
            else ""
        )

    def methods(self) -> str:
        """Where the scores came from."""
        count = f"{len(self.order):,} variables"
        if not self.models:
            return f"Scores for the ordered pairs of {count} were supplied, with no record of their source."
        asked = _PROTOCOLS.get(str(self.facts.get("protocol")), "about its causal direction")
        who = (
            f"The language model {self.models[0]} was" if len(self.models) == 1 else f"{listed(self.models)} were each"
        )
        settled = " that prior knowledge left open" if np.isnan(self.scores.values).any() else ""
        return joined(
            f"{who} given descriptions of {count} and no data, and asked of each ordered pair{settled} {asked}.",
            "Questions came with passages from the analyst's documents."
            if any(s.get("documents") for s in self.sources)
            else "",
            f"The scores of {len(self.sources)} sources were averaged." if len(self.sources) > 1 else "",
        )

    def settings(self) -> Settings:
        """What is needed to ask again. The server's address is left out, since it may be private."""

        def each(key: str) -> str:
            return ", ".join(dict.fromkeys(str(s[key]) for s in self.sources if s.get(key) is not None))

        reasoning = any(source.get("reason") for source in self.sources)
        return {
            "Model": self.models,
            "Asked on": each("date"),
            "Protocol": each("protocol") + (", with reasoning before each answer" if reasoning else ""),
            "Context": each("context"),
            "Wordings": [str(wording) for wording in self.facts.get("wordings") or ()],
            "Weights of the sources": ", ".join(map(str, self.facts.get("weights") or ())),
            "Seed for asking": each("seed"),
            "Asked with": each("version") and f"causalorder {each('version')}",
        }

    def descriptions(self) -> Table:
        """What the model was told about each variable."""
        told = self.sources[0].get("descriptions") or {}
        rows = [(name, str(told[name])) for name in self.scores.names if name in told]
        note = first_of(_MOST_DESCRIPTIONS, len(rows), "descriptions", "the scores' provenance")
        return Table("What the model was told", ["Variable", "Description"], "tt", rows[:_MOST_DESCRIPTIONS], note)

    def _figure(self) -> Figure:
        return figures.heat_map.draw(self.scores.to_frame().loc[self.order, self.order], "Score for row causes column")

    def _summary(self) -> str:
        count = len(self.order)
        asked = int((~np.isnan(self.scores.values)).sum()) - count
        source = f", from {listed(self.models)}" if self.models else ""
        return f"Scores for {asked:,} of the {count * (count - 1):,} ordered pairs of {count:,} variables{source}."
