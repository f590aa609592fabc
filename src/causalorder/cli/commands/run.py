"""`causalorder run`: the main job."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from causalorder.cli import options, terminal
from causalorder.cli.effect_options import Outcome, Treatment, with_estimator_options
from causalorder.cli.model_options import Asking, DryRun, with_model_options


@with_estimator_options
@with_model_options()
def run(
    variables: Annotated[
        Path,
        typer.Argument(
            metavar="VARIABLES",
            help="A table with name, description and optionally tier; a code book; or a Stata, SPSS or SAS file.",
        ),
    ],
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The data table. A Stata, SPSS or SAS VARIABLES is its own.")
    ] = None,
    treatment: Treatment = None,
    outcome: Outcome = None,
    columns: options.Columns = None,
    knowledge: options.KnowledgeFile = None,
    scores: options.ScoresFile = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write the scores.")
    ] = None,
    graph: Annotated[bool, typer.Option(help="Learn a graph from the data and the answers together.")] = True,
    time_limit: options.TimeLimit = 60,
    report: options.ReportFile = None,
    dry_run: DryRun = False,
    as_json: options.Json = False,
    *,
    asking: Asking,
    estimation: dict[str, Any],
) -> None:
    """Ask a model which variable causes which, find the best causal orders, and estimate an effect."""
    from causalorder import io
    from causalorder.ask import AskingOptions, plan_asking, store_path
    from causalorder.cli.rendering import show
    from causalorder.cli.replacing import check_replaceable
    from causalorder.effects import EstimationOptions, Method
    from causalorder.io import labelled
    from causalorder.io.files import check_outputs
    from causalorder.io.scores import check_scores_name
    from causalorder.io.tables import read_schema
    from causalorder.study import check_study, run_study

    check_outputs([output, report], [variables, data, knowledge, scores, store_path(asking["store"])])
    check_scores_name(output)
    check_replaceable(output, "scores")
    described = io.read_variables(variables, options.names_from(columns) or None)
    known = options.knowledge_from(knowledge)
    if data is None and variables.suffix.lower() in labelled.FORMATS:
        data = variables
    method = Method(**estimation)
    schema = None if data is None else read_schema(data, [*described.names, *method.named_columns])
    answers = None if scores is None else io.read_scores(scores)
    if dry_run:
        check_study(described, schema, treatment, outcome, known, answers, method, time_limit)
        terminal.deliver(plan_asking(described, knowledge=known, **asking), as_json=as_json)
        return
    study = run_study(
        described,
        schema,
        treatment=treatment,
        outcome=outcome,
        knowledge=known,
        scores=answers,
        asking=cast("AskingOptions", asking),
        estimation=cast("EstimationOptions", estimation),
        learn_graph=graph,
        time_limit=time_limit,
        random_state=asking["seed"],
    )
    if output is not None:
        io.write_scores(study.scores, output)
    if as_json:
        terminal.say_json(study.to_dict())
    else:
        show(study)
    if report is not None:
        study.report(report)
