"""`causalorder answers`: the questions and replies behind a score."""

from typing import Annotated

import typer

from causalorder.cli import options, terminal
from causalorder.cli.model_options import StoreFile


def answers(
    first: Annotated[str, typer.Argument(metavar="A", help="A variable's name.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another variable's name.")],
    scores: options.ScoresFile = None,
    store: StoreFile = None,
    as_json: options.Json = False,
) -> None:
    """Show the questions and replies behind the scores of A and B, from the store or a JSON score file."""
    from dataclasses import asdict

    from causalorder import io
    from causalorder.ask import answers_in, stored_answers
    from causalorder.cli.rendering import show_sections
    from causalorder.report.pages.replies import record_section

    if scores is None:
        records = stored_answers(first, second, store=store)
    else:
        records = answers_in(io.read_scores(scores), first, second)
    if as_json:
        terminal.say_json({"answers": [asdict(record) for record in records]})
    else:
        show_sections(map(record_section, records))
