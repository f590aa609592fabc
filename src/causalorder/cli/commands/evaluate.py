"""`causalorder evaluate`."""

from pathlib import Path
from typing import Annotated, cast

import typer

from causalorder.cli import options, terminal
from causalorder.cli.model_options import Asking, with_model_options

_LEGEND = """
- MATS is the best orders, Plausible the plausible orders, and Joint is `discover --scores`.
- D_top counts true edges that are not placed cause first. SHD counts edges to add or remove, so a reversal is 2.
- Error is the absolute error of the total effect, and coverage the share of 95% intervals that hold the truth.
  Effects come from linear regression, which cannot follow non-linear data whatever the order.
- ± is the spread within a class of orders or graphs.
- The MPDAG's error is a mean over only the runs in which it identified the effect.
- The row All sums D_top and SHD, and averages the rest."""


@with_model_options()
def evaluate(
    graphs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[GRAPH]...",
            help="Published graphs by name, or folders with variables and graph files. Default: the paper's 11.",
        ),
    ] = None,
    recorded: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Use these score files; ask nothing.")] = None,
    match: Annotated[str, typer.Option(metavar="PATTERN", help="Use only the recorded runs with such a name.")] = "*",
    triplets: Annotated[
        bool | None, typer.Option("--triplets/--no-triplets", help="Also ask by triplets. Default: with --model.")
    ] = None,
    data: Annotated[bool, typer.Option(help="Also join the answers with simulated linear and non-linear data.")] = True,
    rows: Annotated[int, typer.Option(metavar="N", min=20, help="Rows in each simulated table.")] = 1000,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, help="Simulated tables of each kind.")] = 5,
    as_json: options.Json = False,
    *,
    asking: Asking,
) -> None:
    """Score a model, or recorded answers, on graphs that are known. This is how to choose a model."""
    from causalorder.ask import AskingOptions
    from causalorder.evaluate import evaluate_model

    result = evaluate_model(
        graphs or None,
        recorded=recorded,
        match=match,
        asking=cast(AskingOptions, asking),
        triplets=bool(asking["model"]) if triplets is None else triplets,
        mechanisms=("linear", "nonlinear") if data else (),
        n_rows=rows,
        n_seeds=seeds,
        random_state=asking["seed"],
    )
    if as_json:
        terminal.say_json(result.to_dict())
        return
    spreads = result.tables("spread")
    for title, table in result.tables().items():
        terminal.heading(title)
        terminal.table(
            ["Graph", *table.columns],
            (
                [graph, *(_cell(label, value, spreads[title].at[graph, label]) for label, value in row.items())]
                for graph, row in table.iterrows()
            ),
        )
    terminal.say("\n".join([_LEGEND, "", *result.notes, "", result.summary()]))


def _cell(label: str, value: float, spread: float) -> str:
    if value != value:
        return "-"
    if label.endswith(("coverage", "identified")):
        return f"{value:.0%}"
    digits = 1 if label.endswith(("D_top", "SHD")) else 3
    return f"{value:.{digits}f}" + (f" ± {spread:.{digits}f}" if round(spread, digits) else "")
