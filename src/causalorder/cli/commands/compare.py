"""`causalorder compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from causalorder.cli import options, terminal
from causalorder.errors import InputError

if TYPE_CHECKING:
    from causalorder.graphs.graph import CausalGraph


def compare(
    learned: Annotated[Path, typer.Argument(metavar="LEARNED", help="The learned graph; with --orders, pair scores.")],
    true: Annotated[Path, typer.Argument(metavar="TRUE", help="The true graph.")],
    orders: Annotated[bool, typer.Option("--orders", help="LEARNED holds scores: judge their best orders.")] = False,
    knowledge: options.KnowledgeFile = None,
    as_json: options.Json = False,
) -> None:
    """Measure a learned graph against the true one: SHD, D_top, precision and recall."""
    from causalorder import io, metrics
    from causalorder.orders import optimal_orders

    if knowledge and not orders:
        raise InputError("--knowledge binds orders, not a finished graph; add --orders or leave it out.")
    truth = io.read_graph(true)
    found = optimal_orders(io.read_scores(learned), options.knowledge_from(knowledge)) if orders else _graph(learned)
    spreads = {
        "shd": ("SHD (edges to add, remove or reverse)", metrics.shd(found, truth)),
        "d_top": ("D_top (true edges not placed cause first)", metrics.d_top(found, truth)),
        "d_top_ancestors": ("D_top over ancestor pairs", metrics.d_top(found, truth, pairs="ancestors")),
    }
    figures: dict[str, tuple[str, float]] = {}
    if not orders:
        edges, adjacencies = (metrics.precision_recall(found, truth, directed=directed) for directed in (True, False))
        figures = {
            "shd_as_drawn": ("SHD with an undirected edge as an error", metrics.edit_distance(found, truth)),
            "skeleton_shd": ("SHD ignoring direction", metrics.edit_distance(found, truth, directed=False)),
            "precision": ("Precision of edges", edges.precision),
            "recall": ("Recall of edges", edges.recall),
            "skeleton_precision": ("Precision ignoring direction", adjacencies.precision),
            "skeleton_recall": ("Recall ignoring direction", adjacencies.recall),
        }
    exact = all(spread.exact for _, spread in spreads.values())
    if as_json:
        means = {key: spread.mean for key, (_, spread) in spreads.items()}
        sds = {f"{key}_sd": spread.sd for key, (_, spread) in spreads.items()}
        terminal.say_json(means | sds | {key: value for key, (_, value) in figures.items()} | {"exact": exact})
        return
    shown = [(label, "none" if value != value else f"{round(value, 2):g}") for label, value in figures.values()]
    terminal.table(["Measure", "Value"], [*spreads.values(), *shown])
    if any(spread.sd for _, spread in spreads.values()):
        members = "best orders" if orders else "DAGs that the undirected edges allow"
        terminal.say(f"\nMean ± standard deviation over {'all' if exact else 'a sample of'} the {members}.")


def _graph(path: Path) -> CausalGraph:
    from causalorder import io

    try:
        return io.read_graph(path)
    except InputError as error:
        try:
            io.read_scores(path)
        except InputError:
            raise error from None
        raise InputError(f"{path} holds scores, not a graph; add --orders to judge their best orders.") from None
