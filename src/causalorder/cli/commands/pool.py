"""`causalorder pool`: several score files as one."""

from pathlib import Path
from typing import Annotated

import typer

from causalorder.cli import options


def pool(
    scores: Annotated[list[Path], typer.Argument(help="Score files over the same variables.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the mean.")] = None,
    weight: Annotated[
        list[float] | None, typer.Option(metavar="W", help="Give once for each file. Default: all the same.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Average the scores of several models, runs or people."""
    from causalorder import io
    from causalorder.ask import pool_scores
    from causalorder.cli.replacing import check_replaceable
    from causalorder.cli.score_files import deliver_scores
    from causalorder.io.files import check_outputs
    from causalorder.io.scores import check_scores_name

    check_outputs([output], scores)
    check_scores_name(output)
    check_replaceable(output, "scores")
    deliver_scores(pool_scores(map(io.read_scores, scores), weights=weight or None), output, as_json=as_json)
