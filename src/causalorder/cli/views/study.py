"""Printing the main job: who was asked, the orders, the graph and the effect."""

from typing import TYPE_CHECKING

from causalorder.cli import terminal
from causalorder.cli.views.discovery import show_graph
from causalorder.cli.views.effects import show_analysis
from causalorder.cli.views.orders import show_orders

if TYPE_CHECKING:
    from causalorder.study import Study


def show_study(study: "Study") -> None:
    """Print each part, and end on the answer."""
    from causalorder.cli.views.asking import show_asking

    show_asking(study.scores)
    terminal.heading("Causal order")
    show_orders(study.orders)
    if study.graph is not None:
        show_graph(study.graph)
    for note in study.notes:
        terminal.say(f"\n{note}")
    if study.effect is not None:
        show_analysis(study.effect)
        terminal.heading("Answer")
        terminal.say(study.effect.headline.headline)
