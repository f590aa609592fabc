"""`causalorder order`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from causalorder.cli import options, terminal

if TYPE_CHECKING:
    from causalorder.orders import BestOrders

Pair = tuple[str, str] | None

_MOST_VARIABLES_IN_DETAIL = 100  # beyond this, finding what the orders overrule can take longer than the orders


def order(
    scores: Annotated[Path, typer.Argument(metavar="SCORES", help="Pair scores in which row causes column.")],
    knowledge: options.KnowledgeFile = None,
    time_limit: options.TimeLimit = 60,
    explain: Annotated[
        bool, typer.Option("--explain", help="Also show every pair: precedence, the semi-complete graph and the MPDAG.")
    ] = False,
    reverse: Annotated[Pair, typer.Option(metavar="A B", help="Show the score lost by putting B before A.")] = None,
    identify: Annotated[
        Pair, typer.Option(metavar="T Y", help="Test whether the MPDAG identifies T's effect on Y.")
    ] = None,
    consistent_with: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Test whether the scores are consistent with this order.")
    ] = None,
    sample: Annotated[int, typer.Option(metavar="N", min=0, max=100_000, help="Draw N best orders uniformly.")] = 0,
    seed: options.Seed = 0,
    report: options.ReportFile = None,
    as_json: options.Json = False,
) -> None:
    """Find every causal order that best fits a table of pair scores."""
    from causalorder import io, orders
    from causalorder.cli.rendering import chain, show_sections
    from causalorder.io.files import check_outputs
    from causalorder.report.pages.orders import OrdersView

    check_outputs([report], [scores, knowledge])
    best = orders.optimal_orders(
        io.read_scores(scores), options.knowledge_from(knowledge), time_limit, quick_start=True
    )
    asked: dict[str, tuple[Any, str]] = {}
    if reverse:
        cost = best.reversal_cost(*reverse)
        price = "is ruled out by the knowledge" if cost == float("inf") else f"costs {cost:.6g} of the score"
        asked["reversal_cost"] = cost, f"Putting {reverse[1]} before {reverse[0]} {price}."
    if identify:
        test = orders.identify(orders.dense_mpdag(best.scores, best.knowledge), *identify)
        verdict = "Not identified: " if test.status == "unidentified" else "Identified: "
        asked["identification"] = test.to_dict(), verdict + test.reason
    if consistent_with:
        given = options.split_names(consistent_with)
        loose, strict = (orders.is_consistent(best.scores, given, strictly=strictly) for strictly in (False, True))
        verdict = "strictly consistent" if strict else "consistent, but not strictly," if loose else "not consistent"
        asked["consistency"] = {"consistent": loose, "strictly": strict}, f"The scores are {verdict} with that order."
    if sample:
        drawn = best.sample(sample, seed)
        asked["sample"] = drawn, "\n".join(["Drawn uniformly:", *(f"  {chain(one)}" for one in drawn)])
    if as_json:
        details = _details(best) if explain or len(best.names) <= _MOST_VARIABLES_IN_DETAIL else {}
        pairs = _pairs(best) if explain else {}
        terminal.say_json(best.to_dict() | {key: value for key, (value, _) in asked.items()} | details | pairs)
    else:
        view = OrdersView(best)
        sections = view.text(in_detail=explain or len(best.names) <= _MOST_VARIABLES_IN_DETAIL)
        show_sections([*sections, view.every_pair()] if explain else sections)
        for _, sentence in asked.values():
            terminal.say(f"\n{sentence}")
    if report:
        best.report(report)


def _details(best: BestOrders) -> dict[str, Any]:
    from causalorder import orders

    return {
        "cycles": orders.find_cycles(best.scores, best.knowledge),
        "ties": [asdict(tie) for tie in orders.find_ties(best.scores, best.knowledge)],
        "order_invariant": orders.order_invariant(best.scores, best.knowledge),
    }


def _pairs(best: BestOrders) -> dict[str, Any]:
    from causalorder.report.pages.orders import OrdersView

    abstractions = OrdersView(best).abstractions()
    graphs = {key: [edge.to_dict() for edge in graph.edges] for key, graph in abstractions.items()}
    return graphs | {
        "overruled": [asdict(answer) for answer in best.overruled()],
        "precedence": best.precedence().to_dict("index"),
        "sampling_error": best.sampling_error,
    }
