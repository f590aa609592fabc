"""`causalorder effect`: the effect of a treatment on an outcome."""

from pathlib import Path
from typing import Annotated, Any

import typer

from causalorder.cli import options, terminal
from causalorder.cli.effect_options import Outcome, Treatment, with_estimator_options


@with_estimator_options
def effect(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table with one row for each observation.")],
    treatment: Treatment,
    outcome: Outcome,
    scores: options.ScoresFile = None,
    knowledge: options.KnowledgeFile = None,
    graph: Annotated[
        Path | None, typer.Option("--graph", metavar="FILE", help="A causal graph, such as `discover` writes.")
    ] = None,
    time_limit: options.TimeLimit = 60,
    seed: options.Seed = 0,
    report: options.ReportFile = None,
    as_json: options.Json = False,
    *,
    estimation: dict[str, Any],
) -> None:
    """Estimate an effect, allowing for doubt about the causal order. Give scores, knowledge, a graph or --adjust."""
    from causalorder import io
    from causalorder.cli.rendering import show
    from causalorder.effects import Method, analyse_effect
    from causalorder.io.files import check_outputs
    from causalorder.io.tables import read_schema

    check_outputs([report], [data, scores, knowledge, graph])
    answers, known = None if scores is None else io.read_scores(scores), options.knowledge_from(knowledge)
    drawn = None if graph is None else io.read_graph(graph)
    used = [str(treatment), str(outcome), *Method(**estimation).named_columns]
    used += [
        *(answers.names if answers else ()),
        *((*known.names, *known.free) if known is not None else ()),
        *(drawn.nodes if drawn else ()),
    ]
    analysis = analyse_effect(
        read_schema(data, used),
        treatment=str(treatment),
        outcome=str(outcome),
        scores=answers,
        knowledge=known,
        graph=drawn,
        time_limit=time_limit,
        random_state=seed,
        **estimation,
    )
    if as_json:
        terminal.say_json(analysis.to_dict())
    else:
        show(analysis)
    if report is not None:
        analysis.report(report)
