"""A learned graph on the terminal."""

from typing import TYPE_CHECKING, Any

from causalorder.cli import terminal
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from causalorder.discovery.bootstrap import EdgeFrequencies
    from causalorder.discovery.learner import Learner
    from causalorder.graphs.graph import Edge

_MOST_EDGES = 200
_MOST_GRAPHS = 8
_MOST_NAMES = 30
_NOTABLE_SHARE = 0.2


def show_graph(learner: "Learner") -> None:
    """Print what a fitted learner found, how it read the columns, and its notes."""
    graph = learner.causal_graph_
    terminal.heading("Graph from the data")
    terminal.say(learner.summary())
    for kind in ("continuous", "discrete"):
        if names := sorted(name for name, its_kind in learner.column_types_.items() if its_kind == kind):
            terminal.say(f"Read as {kind}: {listed(names, _MOST_NAMES)}.")
    if graph.edges:
        terminal.say()
        rows = [_cells(edge, learner.bootstrap_) for edge in graph.edges[:_MOST_EDGES]]
        headers = [header for header in rows[0] if any(row[header] for row in rows)]
        terminal.table(headers, ([row[header] for header in headers] for row in rows))
        terminal.say()
    if len(graph.edges) > _MOST_EDGES:
        terminal.say(f"These are the first {_MOST_EDGES} edges; -o FILE or --json gives them all.")
    if not all(edge.directed for edge in graph.edges):
        terminal.say("A -- B is an edge whose direction was not settled.")
    if alone := sorted(set(graph.nodes).difference(*((edge.cause, edge.effect) for edge in graph.edges))):
        terminal.say(f"Without any edge: {listed(alone, _MOST_NAMES)}.")
    if learner.method == "ordered-pc":
        _show_graphs(learner.to_dict()["graphs"])
    if learner.bootstrap_ is not None:
        _show_other_edges(learner, learner.bootstrap_)
    if learner.notes_:
        terminal.heading("Notes")
        for note in learner.notes_:
            terminal.say(f"- {note}")


def _cells(edge: "Edge", shares: "EdgeFrequencies | None") -> dict[str, str]:
    cells = {"Edge": str(edge), "Weight": "" if edge.weight is None else f"{edge.weight:+.3g}"}
    if shares is not None:
        cells["Adjacent"] = f"{shares.adjacency.at[edge.cause, edge.effect]:.0%}"
        cells["As ->"] = f"{shares.direction.at[edge.cause, edge.effect]:.0%}"
        cells["As <-"] = f"{shares.direction.at[edge.effect, edge.cause]:.0%}"
    return cells | {"Note": edge.note or ""}


def _show_graphs(graphs: list[dict[str, Any]]) -> None:
    if len(graphs) > 1:
        terminal.say()
        terminal.table(
            ["Share of orders", "Most common ways to direct the rest"],
            (
                [f"{100 * graph['share']:.3g}%", listed((f"{a} -> {b}" for a, b in graph["arrows"]), _MOST_NAMES)]
                for graph in graphs[:_MOST_GRAPHS]
            ),
        )
        terminal.say()


def _show_other_edges(learner: "Learner", shares: "EdgeFrequencies") -> None:
    terminal.say(f"Shares are of {shares.n_resamples:,} resamples of the rows.")
    drawn = {frozenset((edge.cause, edge.effect)) for edge in learner.causal_graph_.edges}
    others = [
        f"{a} -- {b} ({share:.0%})"
        for a, b, share in shares.to_frame()[["a", "b", "adjacent"]].to_numpy().tolist()
        if share >= _NOTABLE_SHARE and frozenset((a, b)) not in drawn
    ]
    if others:
        terminal.say(f"Not in the graph, but often in a resample's: {listed(others, _MOST_NAMES)}.")
