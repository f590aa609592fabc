"""The main job's report, put together from whichever of the orders, the graph and the effect there are."""

from __future__ import annotations

from typing import TYPE_CHECKING

from causalorder.report.blocks import Page, Section
from causalorder.report.pages.composed import composed
from causalorder.report.pages.effects import EffectView
from causalorder.report.pages.orders import OrdersView
from causalorder.report.pages.view import Drawings, View

if TYPE_CHECKING:
    from causalorder.study import Study


class StudyView(View):
    """A study."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.effect = None if study.effect is None else EffectView(study.effect)
        self.orders = (self.effect and self.effect.orders) or OrdersView(study.orders)
        self.graph = None
        if study.graph is not None:
            from causalorder.report.pages.learners import LearnerView  # only now, as it loads scikit-learn

            self.graph = LearnerView(study.graph, self.effect.roles if self.effect else None)

    def page(self) -> Page:
        parts = [view for view in (self.graph, self.effect) if view is not None]
        return composed(
            [self.orders.part(leading=self.effect is None), *(view.part() for view in parts)], self.study.notes
        )

    def text(self) -> list[Section]:
        """Each part, ending on the answer."""
        sections = [Section("", self.orders.scores.asking()), *self.orders.text(title="Causal order")]
        sections += [] if self.graph is None else self.graph.text()
        sections.append(Section("", self.study.notes))
        if self.effect is not None:
            sections += [*self.effect.text(), Section("Answer", [self.effect.effect.headline])]
        return sections

    def brief(self) -> Page:
        return (self.effect or self.orders).brief()

    def drawings(self) -> Drawings:
        return (self.effect or self.orders).drawings() | (self.graph.drawings() if self.graph else {})
