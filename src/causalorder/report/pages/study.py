"""The main job's report, put together from whichever of the orders, the graph and the effect there are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from causalorder.report.blocks import Block, Bullets, Page, Section
from causalorder.report.pages.view import Drawings, View, methods_section

if TYPE_CHECKING:
    from causalorder.report.pages.effects import EffectView
    from causalorder.report.pages.learners import LearnerView
    from causalorder.report.pages.orders import OrdersView
    from causalorder.study import Study


def composed(
    orders: OrdersView | None, graph: LearnerView | None, effect: EffectView | None, notes: Sequence[str]
) -> Page:
    """The page. It leads with the effect if there is one, and otherwise with the order."""
    parts = [part for part in (orders, graph, effect) if part is not None]
    sections = orders.sections() if orders else []
    if graph:
        sections.append(Section("The graph", [graph.learner.summary(), *graph.blocks()]))
    checks: list[Block] = [effect.checks()] if effect else []
    if notes := [*notes, *(f"For the graph: {note}" for note in (graph.learner.notes_ if graph else ()))]:
        checks.append(Bullets(notes))
    if effect:
        title, lead, questions = effect.title, effect.effect.headline, effect.questions()
        sections.append(effect.section())
    else:
        assert orders is not None
        title, lead, questions = orders.title, orders.lead(), orders.doubtful_pairs()
    sections += [
        Section("What to check next", questions),
        Section("Checks", [*checks, *(orders.checks() if orders else ())]),
        methods_section(
            (sentence for part in parts for sentence in part.methods()),
            {label: value for part in parts for label, value in part.settings().items()},
            orders.scores.descriptions() if orders else "",
            packages=["highspy"] * bool(orders) + ["scikit-learn"] * bool(graph or effect),
        ),
    ]
    cautions = [caution for part in reversed(parts) for caution in part.cautions()]
    return Page(title, lead, sections, cautions, orders.scores.models if orders else ())


class StudyView(View):
    """A study."""

    def __init__(self, study: Study) -> None:
        from causalorder.report.pages.effects import EffectView
        from causalorder.report.pages.orders import OrdersView

        self.notes = study.notes
        self.effect = None if study.effect is None else EffectView(study.effect)
        self.orders = (self.effect and self.effect.orders) or OrdersView(study.orders)
        self.graph = None
        if study.graph is not None:
            from causalorder.report.pages.learners import LearnerView

            self.graph = LearnerView(study.graph, self.effect.roles if self.effect else None)

    def page(self) -> Page:
        return composed(self.orders, self.graph, self.effect, self.notes)

    def brief(self) -> Page:
        return (self.effect or self.orders).brief()

    def drawings(self) -> Drawings:
        return (self.effect or self.orders).drawings() | (self.graph.drawings() if self.graph else {})
