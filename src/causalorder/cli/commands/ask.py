"""`causalorder ask`: pair scores from a language model."""

from pathlib import Path
from typing import Annotated

import typer

from causalorder.cli import options, terminal
from causalorder.cli.model_options import Asking, DryRun, with_model_options


@with_model_options()
def ask(
    variables: Annotated[Path, typer.Argument(help="A table with name, description and optionally tier.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the scores; .json keeps replies and provenance."),
    ] = None,
    knowledge: options.KnowledgeFile = None,
    dry_run: DryRun = False,
    as_json: options.Json = False,
    *,
    asking: Asking,
) -> None:
    """Ask a language model which variable causes which, and score every ordered pair."""
    from causalorder import io
    from causalorder.ask import ask_pairs, plan_asking, store_path
    from causalorder.cli.replacing import check_replaceable
    from causalorder.cli.score_files import deliver_scores
    from causalorder.io.files import check_outputs
    from causalorder.io.scores import check_scores_name

    check_outputs([output], [variables, knowledge, store_path(asking["store"])])
    check_scores_name(output)
    check_replaceable(output, "scores")
    described, known = io.read_variables(variables), options.knowledge_from(knowledge)
    if dry_run:
        terminal.deliver(plan_asking(described, knowledge=known, **asking), as_json=as_json)
        return
    scores = ask_pairs(described, knowledge=known, **asking)
    deliver_scores(scores, output, as_json=as_json, knowledge_file=knowledge or variables)
