"""Printing best orders, and what they say about the answers."""

from collections.abc import Sequence
from itertools import combinations, islice
from typing import TYPE_CHECKING

from causalorder.cli import terminal
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from causalorder.graphs.graph import CausalGraph
    from causalorder.orders import BestOrders

_SHOWN = 5
_TIES = {
    "unrelated": "No both ways, so unrelated",
    "feedback or confusion": "Yes both ways, so feedback or confusion",
    "undecided": "Even odds both ways",
}


def chain(order: Sequence[str]) -> str:
    """An order on one line. The sign means "comes before", not "causes"."""
    return " > ".join(order)


def show_orders(best: "BestOrders", *, in_detail: bool = True) -> None:
    """The first few best orders, then the cycles, overruled answers and ties behind them."""
    terminal.say(best.summary())
    first = list(islice(best, _SHOWN + 1))
    terminal.say(f"\nCauses come first{f' (the first {_SHOWN} orders)' if len(first) > _SHOWN else ''}:")
    for order in first[:_SHOWN]:
        terminal.say(f"  {chain(order)}")
    if in_detail:
        _show_contradictions(best)
        _show_ties(best)


def _show_contradictions(best: "BestOrders") -> None:
    from causalorder.orders import find_cycles

    cycles = find_cycles(best.scores, best.knowledge, most=_SHOWN + 1)
    if cycles:
        terminal.say("\nThe answers contradict themselves in these cycles, each variable said to cause the next:")
        _bullets([" -> ".join([*cycle, cycle[0]]) for cycle in cycles], "and others")
    overruled = best.overruled() if cycles or best.knowledge else []
    for by, title in (("knowledge", "your knowledge overrules"), ("other answers", "the best orders overrule")):
        lines = [
            f"{answer.cause} before {answer.effect} (margin {answer.margin:.2g}"
            + (")" if answer.share == 1 else f"; overruled in {answer.share:.0%} of the orders)")
            for answer in overruled
            if answer.by == by
        ]
        if lines:
            terminal.say(f"\nAnswers that {title}:")
            _bullets(lines, f"and {len(lines) - _SHOWN:,} more")


def _show_ties(best: "BestOrders") -> None:
    from causalorder.orders import find_ties, order_invariant

    if ties := find_ties(best.scores, best.knowledge):
        terminal.say("\nPairs on which the answers give no direction:")
    for reading, label in _TIES.items():
        if pairs := [f"{tie.first} ~ {tie.second}" for tie in ties if tie.reading == reading]:
            terminal.say(f"  - {label}: {listed(pairs, _SHOWN)}")
    if ties and (anywhere := order_invariant(best.scores, best.knowledge)):
        terminal.say(f"  - Tied with everything, so free to stand anywhere (order-invariant): {listed(anywhere)}")


def _bullets(lines: Sequence[str], rest: str) -> None:
    for line in [*lines[:_SHOWN], *([rest] if len(lines) > _SHOWN else [])]:
        terminal.say(f"  - {line}")


def abstractions(best: "BestOrders") -> dict[str, "CausalGraph"]:
    """The three graphs that join every pair, from the raw answers to the tightest."""
    from causalorder.orders import dense_mpdag, semi_complete_graph

    return {
        "semi_complete_graph": semi_complete_graph(best.scores, best.knowledge),
        "mpdag": dense_mpdag(best.scores, best.knowledge),
        "agreed_graph": best.agreed_graph(),
    }


def show_pairs(best: "BestOrders") -> None:
    """A row for each pair: its scores, its edge in each abstraction, and its share of the best orders."""
    graphs = [graph.matrix() for graph in abstractions(best).values()]
    scores, shares = best.scores.values, best.precedence().to_numpy()
    terminal.heading("Every pair")
    terminal.table(
        ["A", "B", "A causes B", "B causes A", "Semi-complete", "MPDAG", "All best orders", "A first"],
        (
            [
                best.names[a],
                best.names[b],
                *(f"{score:.3g}".replace("nan", "not asked") for score in (scores[a, b], scores[b, a])),
                *("--" if graph[a, b] == graph[b, a] else "->" if graph[a, b] else "<-" for graph in graphs),
                f"{shares[a, b]:.0%}",
            ]
            for a, b in combinations(range(len(best.names)), 2)
        ),
    )
    if best.sampling_error:
        terminal.say(f"\nThe shares are sampled, with a standard error of at most {best.sampling_error:.3f}.")
